import type { Cookie, Group } from '../cookies.js';
import type { CandidateGraph } from '../graph.js';
import type { Link } from '../pair-table.js';
import type { Guards, Merge } from './grouping.js';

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
export function linkBetween(
  a: Cookie,
  b: Cookie,
  merges: readonly Merge[],
  graph: CandidateGraph,
  guards: Guards,
): Link {
  const [older, newer] = graph.cookies.byAge(a, b) < 0 ? [a, b] : [b, a];
  if (guards.ruled(a, 'link').includes(b))
    return { newer, older, probability: 1, source: 'manual', basis: 'ruling' };
  const login = graph.knownLogin(a);
  if (login !== 0 && login === graph.knownLogin(b))
    return { newer, older, probability: 1, source: 'login', basis: 'login' };
  const merge = mergeOf(a, b, merges);
  const basis = merge?.basis ?? 'ruling';
  const isScored = basis === 'behaviour' && graph.edges(newer).some(({ other }) => other === older);
  const probability = Math.round((merge?.probability ?? 1) * 1e4) / 1e4;
  return { newer, older, probability, source: isScored ? 'model' : 'traveller', basis };
}

/** `merges` are those that formed the group. */
export function* linksWithin(
  group: Group,
  merges: readonly Merge[],
  graph: CandidateGraph,
  guards: Guards,
): Generator<Link> {
  for (let at = 1; at < group.length; at++) {
    const newer = group[at];
    const own = merges.filter(({ first, second }) => first.includes(newer) || second.includes(newer));
    for (const older of group.slice(0, Math.min(at, MOST_PAIRED)))
      yield linkBetween(newer, older, own, graph, guards);
  }
}
