import type { Candidate } from '../../scoring/scorer.js';
import type { Cookie, Group } from '../cookies.js';
import type { CandidateGraph } from '../graph.js';
import type { Judge } from './judge.js';

/** Faint candidates are weighed only to make up this many travellers. The rest follow in the scorer's order. */
const LEAST_WEIGHED = 6;

export interface Ranked {
  cookieId: string;
  probability: number;
}

export interface Surroundings {
  graph: CandidateGraph;
  judge: Judge;
  travellerOf(this: void, cookie: Cookie): Group;
}

/**
 * A cookie's links, and its candidates by the chance that their traveller and its own are one, best first.
 * A candidate brings the rest of its traveller. Equals keep the scorer's order.
 */
export function rank(
  cookie: Cookie,
  links: readonly { other: Cookie; probability: number }[],
  candidates: readonly Candidate[],
  { graph, judge, travellerOf }: Surroundings,
): Ranked[] {
  const { cookies, screen } = graph;
  const own = travellerOf(cookie);
  const ranked: Ranked[] = [];
  const placed = new Set<Cookie>();
  const place = (other: Cookie, probability: number, cookieId?: string): void => {
    if (placed.has(other)) return;
    placed.add(other);
    ranked.push({ cookieId: cookieId ?? cookies.idOf(other), probability });
  };
  for (const { other, probability } of links) place(other, probability);
  // By each traveller's oldest cookie.
  const chances = new Map<Cookie, number>();
  const weigh = (other: Cookie, score: number, cookieId?: string): void => {
    const group = placed.has(other) ? own : travellerOf(other);
    if (group[0] === own[0]) return;
    // A crowd's scores say nothing.
    const faint = (screen.crowdOf(cookie) ?? screen.crowdOf(other)) ? 0 : score / (own.length * group.length);
    if (!chances.has(group[0])) chances.set(group[0], judge.probability(own, group, faint));
    place(other, chances.get(group[0]) ?? 0, cookieId);
  };
  for (const { other, score } of graph.edges(cookie)) weigh(other, score);
  let at = 0;
  for (; at < candidates.length && chances.size < LEAST_WEIGHED; at++) {
    const other = cookies.find(candidates[at].cookieId);
    if (cookies.isKnown(other)) weigh(other, candidates[at].score, candidates[at].cookieId);
  }
  chances.forEach((chance, oldest) => {
    for (const other of travellerOf(oldest)) place(other, chance);
  });
  const least = Math.min(...chances.values());
  ranked.sort((a, b) => b.probability - a.probability);
  const named = new Set(ranked.map(({ cookieId }) => cookieId));
  for (; at < candidates.length; at++) {
    const { cookieId, score } = candidates[at];
    if (!named.has(cookieId)) ranked.push({ cookieId, probability: Math.min(score, least) });
  }
  return ranked;
}
