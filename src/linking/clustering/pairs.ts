import { type Calibration, calibrated } from '../../ml/calibration.js';
import type { Pair } from '../decisions.js';
import type { CandidateGraph, Cookie } from '../graph.js';
import type { Beliefs } from '../rescoring/beliefs.js';
import type { Group } from './grouping.js';
import type { Rulings } from './rulings.js';

/** The probability of each pair of a traveller's cookies, by their places in it. */
export type Chances = (from: number, to: number) => number;

/** A merge of two groups by behaviour, and the mean probability across them. */
export interface Merge {
  first: Group;
  second: Group;
  strength: number;
}

/** Two groups are one person or two, so every pair across them has the calibrated strength of their merge. */
export function chancesByMerge(group: Group, merges: readonly Merge[], calibration: Calibration): Chances {
  const chances = group.map(() => group.map(() => 1));
  for (const { first, second, strength } of merges) {
    // Behaviour is never certain.
    const chance = Math.min(0.9999, calibrated(calibration, strength));
    for (const from of first.map((cookie) => group.indexOf(cookie))) {
      for (const to of second.map((cookie) => group.indexOf(cookie)))
        chances[from][to] = chances[to][from] = chance;
    }
  }
  return (from, to) => chances[from][to];
}

/**
 * For a model with no calibration, each pair keeps its own probability. A gap is filled with the product of the
 * probabilities along the best path, and certain paths outrank the model.
 */
export function chancesByPair(group: Group, beliefs: Beliefs, rulings: Rulings): Chances {
  const chances = group.map((a) =>
    group.map((b) => (a === b || rulings.between(a.id, b.id) === 'link' ? 1 : beliefs.probability(a, b))),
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
export function pairsWithin(group: Group, chances: Chances, graph: CandidateGraph, rulings: Rulings): Pair[] {
  const sourceOf = (newer: Cookie, older: Cookie, chance: number): Pair['source'] => {
    if (rulings.between(newer.id, older.id) === 'link') return 'manual';
    const login = graph.knownLogin(newer);
    if (login !== undefined && login === older.login) return 'login';
    return chance < 1 && graph.edges(newer).some(({ other }) => other === older) ? 'model' : 'traveller';
  };
  return group.flatMap((newer, from) =>
    group.slice(0, from).map((older, to): Pair => ({
      cookieId: newer.id,
      matchedCookieId: older.id,
      probability: Math.round(chances(from, to) * 1e4) / 1e4,
      source: sourceOf(newer, older, chances(from, to)),
    })),
  );
}
