import { type Calibration, calibrated } from '../../support/ml/calibration.js';
import type { Pair } from '../decisions.js';
import type { CandidateGraph } from '../graph.js';
import type { Beliefs } from '../rescoring/beliefs.js';
import type { Group } from './grouping.js';
import type { Rulings } from './rulings.js';

/** The probability of each pair of a traveller's cookies, by their places in it. */
export type Chances = (from: number, to: number) => number;

/** A merge of two groups. Its strength is the mean probability across them, or the certainty of the identifier. */
export interface Merge {
  first: Group;
  second: Group;
  basis: 'identifier' | 'behaviour';
  strength: number;
}

/** The merge that brought each pair together, by their places in the traveller. Logins and rulings have none. */
export type Merges = (from: number, to: number) => Merge | undefined;

export function mergesWithin(group: Group, all: readonly Merge[]): Merges {
  const merges = group.map((): Merge[] => []);
  for (const merge of all.filter(({ first }) => group.includes(first[0]))) {
    for (const from of merge.first.map((cookie) => group.indexOf(cookie))) {
      for (const to of merge.second.map((cookie) => group.indexOf(cookie)))
        merges[from][to] = merges[to][from] = merge;
    }
  }
  return (from, to) => merges[from][to];
}

/** Two groups are one person or two, so every pair across them has the calibrated strength of their merge. */
export function chancesByMerge(merges: Merges, calibration: Calibration): Chances {
  return (from, to) => {
    const merge = merges(from, to);
    if (merge?.basis !== 'behaviour') return merge?.strength ?? 1;
    // Behaviour is never certain.
    return Math.min(0.9999, calibrated(calibration, merge.strength));
  };
}

/**
 * For a model with no calibration, each pair keeps its own probability. A gap is filled with the product of the
 * probabilities along the best path, and certain paths outrank the model.
 */
export function chancesByPair(group: Group, merges: Merges, beliefs: Beliefs, rulings: Rulings): Chances {
  const chances = group.map((a, from) =>
    group.map((b, to) => {
      const merge = merges(from, to);
      if (merge?.basis === 'identifier') return merge.strength;
      return a === b || rulings.between(a.id, b.id) === 'link' ? 1 : beliefs.probability(a, b);
    }),
  );
  const paths = chances.map((row) => row.map((chance) => chance ?? 0));
  for (const [via, onward] of paths.entries()) {
    for (const row of paths) {
      for (let to = 0; to < row.length; to++) row[to] = Math.max(row[to], row[via] * onward[to]);
    }
  }
  return (from, to) => (paths[from][to] === 1 ? 1 : (chances[from][to] ?? paths[from][to]));
}

/** Every pair in a traveller, with its probability and the reason why it holds. */
export function pairsWithin(
  group: Group,
  merges: Merges,
  chances: Chances,
  graph: CandidateGraph,
  rulings: Rulings,
): Pair[] {
  const reasonOf = (from: number, to: number): Pick<Pair, 'source' | 'basis'> => {
    const [newer, older] = [group[from], group[to]];
    if (rulings.between(newer.id, older.id) === 'link') return { source: 'manual', basis: 'ruling' };
    const login = graph.knownLogin(newer);
    if (login !== undefined && login === older.login) return { source: 'login', basis: 'login' };
    const basis = merges(from, to)?.basis ?? 'ruling';
    const isScored =
      basis === 'behaviour' &&
      chances(from, to) < 1 &&
      graph.edges(newer).some(({ other }) => other === older);
    return { source: isScored ? 'model' : 'traveller', basis };
  };
  return group.flatMap((newer, from) =>
    group.slice(0, from).map((older, to): Pair => ({
      cookieId: newer.id,
      matchedCookieId: older.id,
      probability: Math.round(chances(from, to) * 1e4) / 1e4,
      ...reasonOf(from, to),
    })),
  );
}
