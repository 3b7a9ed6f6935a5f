import type { CandidateGraph, Cookie, Group } from '../graph.js';
import type { Judge } from './judge.js';

/** Faint candidates are weighed only to make up this many travellers. The rest follow in the scorer's order. */
const LEAST_WEIGHED = 6;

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
  const hopeful = graph.edges(cookie).length;
  const unweighed: Ranked[] = [];
  for (const [at, { other, score }] of candidates.entries()) {
    if (other?.shortlist === undefined || ranked.has(other.id)) continue;
    if (at >= hopeful && chances.size >= LEAST_WEIGHED) {
      unweighed.push({ cookieId: other.id, probability: score });
      continue;
    }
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
  const least = Math.min(...chances.values());
  for (const { cookieId, probability } of unweighed)
    if (!ranked.has(cookieId)) ranked.set(cookieId, Math.min(probability, least));
  return Array.from(ranked, ([cookieId, probability]) => ({ cookieId, probability })).sort(
    (a, b) => b.probability - a.probability,
  );
}
