import { AS_IT_IS, type Calibration, calibrated } from '../../support/ml/calibration.js';
import type { Pair } from '../decisions.js';
import { byAge, type CandidateGraph, type Cookie } from '../graph.js';
import type { Group } from './grouping.js';
import type { Rulings } from './rulings.js';

/** In a larger traveller a cookie is paired with this many, the oldest, since all its pairs grow with the square. */
export const MOST_PAIRED = 100;

/** A merge of two groups. Its strength is the mean probability across them, or the certainty of the identifier. */
export interface Merge {
  first: Group;
  second: Group;
  basis: 'identifier' | 'behaviour';
  strength: number;
}

interface Context {
  graph: CandidateGraph;
  calibration: Calibration | undefined;
}

/** Two groups are one person or two, so every pair across them has the calibrated strength of their merge. */
function probabilityOf(merge: Merge | undefined, calibration: Calibration = AS_IT_IS): number {
  if (merge?.basis !== 'behaviour') return merge?.strength ?? 1;
  // Behaviour is never certain.
  return Math.min(0.9999, calibrated(calibration, merge.strength));
}

/** Two cookies of one traveller, with their probability and the reason why they are one. */
export function pairBetween(
  a: Cookie,
  b: Cookie,
  merges: readonly Merge[],
  { graph, calibration }: Context,
  rulings: Rulings,
): Pair {
  const [older, newer] = [a, b].sort(byAge);
  const ids = { cookieId: newer.id, matchedCookieId: older.id };
  if (rulings.between(a.id, b.id) === 'link')
    return { ...ids, probability: 1, source: 'manual', basis: 'ruling' };
  const login = graph.knownLogin(a);
  if (login !== undefined && login === b.login)
    return { ...ids, probability: 1, source: 'login', basis: 'login' };
  const merge = merges.find(
    ({ first, second }) =>
      (second.includes(a) && first.includes(b)) || (second.includes(b) && first.includes(a)),
  );
  const basis = merge?.basis ?? 'ruling';
  const isScored = basis === 'behaviour' && graph.edges(newer).some(({ other }) => other === older);
  const probability = Math.round(probabilityOf(merge, calibration) * 1e4) / 1e4;
  return { ...ids, probability, source: isScored ? 'model' : 'traveller', basis };
}

export function pairsWithin(
  group: Group,
  merges: readonly Merge[],
  context: Context,
  rulings: Rulings,
): Pair[] {
  return group.flatMap((newer, at) => {
    const own = merges.filter(({ first, second }) => first.includes(newer) || second.includes(newer));
    const olders = group.slice(0, Math.min(at, MOST_PAIRED));
    return olders.map((older) => pairBetween(newer, older, own, context, rulings));
  });
}
