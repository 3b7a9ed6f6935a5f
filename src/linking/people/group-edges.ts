import type { Cookie, Group } from '../cookies.js';
import type { CandidateGraph } from '../graph.js';

/** What the edges of a group say of one cookie outside it. Each figure is a mean over the group's cookies. */
export interface GroupEdge {
  other: Cookie;
  hasLogin: boolean;
  score: number;
  odds: number;
  rootOdds: number;
}

/** A group's edges, summed by the cookie at their other end. */
export interface GroupEdges {
  hasLogin: boolean;
  byCookie: ReadonlyMap<Cookie, GroupEdge>;
  /** The few that can matter most, best first. */
  strongest: readonly GroupEdge[];
  /** The summed odds of the anonymous cookies, and of those with a login. */
  anonymousOdds: number;
  loginOdds: number;
}

const MOST_STRONGEST = 32;
const MOST_ODDS = 10_000;

export function oddsOf(score: number): number {
  return Math.min(MOST_ODDS, score / (1 - score));
}

export function edgesOf(group: Group, graph: CandidateGraph): GroupEdges {
  const hasLogin = group.some((cookie) => graph.knownLogin(cookie) !== 0);
  const byCookie = new Map<Cookie, GroupEdge>();
  for (const cookie of group) {
    for (const { other, score } of graph.edges(cookie)) {
      let edge = byCookie.get(other);
      if (edge === undefined) {
        edge = { other, hasLogin: graph.knownLogin(other) !== 0, score: 0, odds: 0, rootOdds: 0 };
        // Two logins are two people, however alike.
        if (hasLogin && edge.hasLogin) continue;
        byCookie.set(other, edge);
      }
      const odds = oddsOf(score);
      edge.score += score / group.length;
      edge.odds += odds / group.length;
      edge.rootOdds += Math.sqrt(odds) / group.length;
    }
  }
  for (const cookie of group) byCookie.delete(cookie);
  const all = [...byCookie.values()];
  let [anonymousOdds, loginOdds] = [0, 0];
  for (const edge of all) {
    if (edge.hasLogin) loginOdds += edge.odds;
    else anonymousOdds += edge.odds;
  }
  // A lone cookie's edges are in order already.
  if (group.length > 1) all.sort((a, b) => b.odds - a.odds);
  return { hasLogin, byCookie, strongest: all.slice(0, MOST_STRONGEST), anonymousOdds, loginOdds };
}
