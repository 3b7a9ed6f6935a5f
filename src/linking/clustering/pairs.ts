import type { Pair } from '../decisions.js';
import { byAge, type CandidateGraph, type Cookie, type Group } from '../graph.js';
import type { Merge } from './grouping.js';
import type { Rulings } from './rulings.js';

/** In a larger traveller a cookie is paired with this many, the oldest, since all its pairs grow with the square. */
export const MOST_PAIRED = 100;

/** The merge that brought two cookies together. Logins and rulings have none. */
export function mergeOf(a: Cookie, b: Cookie, merges: readonly Merge[]): Merge | undefined {
  return merges.find(
    ({ first, second }) =>
      (second.includes(a) && first.includes(b)) || (second.includes(b) && first.includes(a)),
  );
}

/** Two cookies of one traveller, and why. Two groups are one person or two, so every pair across them has the probability of their merge. */
export function pairBetween(
  a: Cookie,
  b: Cookie,
  merges: readonly Merge[],
  graph: CandidateGraph,
  rulings: Rulings,
): Pair {
  const [older, newer] = [a, b].sort(byAge);
  const ids = { cookieId: newer.id, matchedCookieId: older.id };
  if (rulings.between(a.id, b.id) === 'link')
    return { ...ids, probability: 1, source: 'manual', basis: 'ruling' };
  const login = graph.knownLogin(a);
  if (login !== undefined && login === b.login)
    return { ...ids, probability: 1, source: 'login', basis: 'login' };
  const merge = mergeOf(a, b, merges);
  const basis = merge?.basis ?? 'ruling';
  const isScored = basis === 'behaviour' && graph.edges(newer).some(({ other }) => other === older);
  const probability = Math.round((merge?.probability ?? 1) * 1e4) / 1e4;
  return { ...ids, probability, source: isScored ? 'model' : 'traveller', basis };
}

export function pairsWithin(
  group: Group,
  merges: readonly Merge[],
  graph: CandidateGraph,
  rulings: Rulings,
): Pair[] {
  const cookies = new Set(group);
  const within = merges.filter(({ first }) => cookies.has(first[0]));
  return group.flatMap((newer, at) => {
    const own = within.filter(({ first, second }) => first.includes(newer) || second.includes(newer));
    const olders = group.slice(0, Math.min(at, MOST_PAIRED));
    return olders.map((older) => pairBetween(newer, older, own, graph, rulings));
  });
}
