import type { CandidateGraph, Cookie, Group } from '../graph.js';
import type { Judge } from './judge.js';

export interface Ranked {
  cookieId: string;
  probability: number;
}

/**
 * A cookie's links, and its candidates by the chance that their traveller and its own are one, best first.
 * A candidate brings the rest of its traveller. Equals keep the scorer's order.
 */
export function rank(
  cookie: Cookie,
  links: readonly Ranked[],
  travellerOf: (cookie: Cookie) => Group,
  graph: CandidateGraph,
  judge: Judge,
): Ranked[] {
  const own = travellerOf(cookie);
  const chances = new Map<Group, number>();
  const ranked = new Map(links.map(({ cookieId, probability }) => [cookieId, probability]));
  const candidates = [
    ...graph.edges(cookie),
    ...(cookie.shortlist?.candidates ?? []).map(({ cookieId, score }) => ({
      other: graph.get(cookieId),
      score,
    })),
  ];
  for (const { other, score } of candidates) {
    if (other?.shortlist === undefined || ranked.has(other.id)) continue;
    const group = travellerOf(other);
    if (group === own) continue;
    // A crowd's scores say nothing.
    const faint = (cookie.crowd ?? other.crowd) ? 0 : score / (own.length * group.length);
    if (!chances.has(group)) chances.set(group, judge.probability(own, group, faint));
    ranked.set(other.id, chances.get(group) ?? 0);
  }
  chances.forEach((chance, group) => {
    for (const { id } of group) if (!ranked.has(id)) ranked.set(id, chance);
  });
  return Array.from(ranked, ([cookieId, probability]) => ({ cookieId, probability })).sort(
    (a, b) => b.probability - a.probability,
  );
}
