import { logit } from '../learning/forest.js';
import { SCORE_FLOOR } from '../matching/scorer.js';
import type { CandidateGraph, Cookie, Edge } from './graph.js';

/** Edges this strong are followed a second step, to cookies that share nothing with the first. */
const BRIDGE = 0.15;
/** Only a cookie's best edges are read, which bounds the work around a hub. */
const MOST_EDGES = 64;
const MOST_BRIDGES = 12;
const FLOOR_LOG_ODDS = logit(SCORE_FLOOR);

/** Each column's name, and whether it can only raise the probability (1), only lower it (-1), or either. */
export const LOGIN_COLUMNS = {
  best: 1,
  second: 1,
  meanLogOdds: 1,
  meanScore: 1,
  sumScores: 1,
  cookies: 0,
  bridgeBest: 1,
  bridgeSum: 1,
  shareOfMeans: 1,
  marginOfMeans: 1,
  marginOfBest: 1,
  bestOtherLogin: -1,
  sumOtherLogins: -1,
  bridgeOtherLogin: -1,
  bestAnonymous: 0,
  sumAnonymous: 0,
  theirBestRival: 0,
  theirSumRivals: 0,
  theirCohesion: 0,
  events: 0,
};

export const ANONYMOUS_COLUMNS = {
  score: 1,
  betterRank: 0,
  worseRank: 0,
  lesserRival: 0,
  greaterRival: 0,
  lesserSumRivals: 0,
  greaterSumRivals: 0,
  bridgeBest: 1,
  bridgeSum: 1,
  overlap: 1,
  sameLogin: 1,
  differentLogins: -1,
  greaterLoginChance: 0,
  fewerEvents: 0,
};

/** The chance that an anonymous cookie belongs to each login. */
export type LoginChances = ReadonlyMap<string, number>;

/** What one cookie's edges say of one login. */
interface Support {
  /** Best first. */
  edges: Edge[];
  cookies: number;
  meanLogOdds: number;
  bridgeBest: number;
  bridgeSum: number;
}

function sum(edges: readonly Edge[]): number {
  return edges.reduce((total, { score }) => total + score, 0);
}

function bestEdges(graph: CandidateGraph, cookie: Cookie): Edge[] {
  const edges = graph.edges(cookie);
  return edges.length > MOST_EDGES ? edges.slice(0, MOST_EDGES) : edges;
}

function supportByLogin(graph: CandidateGraph, cookie: Cookie): Map<string, Support> {
  const supports = new Map<string, Support>();
  const supportOf = (login: string): Support => {
    let support = supports.get(login);
    if (support === undefined) {
      const cookies = graph.withLogin(login).size;
      supports.set(login, (support = { edges: [], cookies, meanLogOdds: 0, bridgeBest: 0, bridgeSum: 0 }));
    }
    return support;
  };
  for (const edge of bestEdges(graph, cookie)) {
    const login = graph.knownLogin(edge.other);
    if (login !== undefined) {
      const support = supportOf(login);
      support.edges.push(edge);
      support.meanLogOdds += (logit(edge.score) - FLOOR_LOG_ODDS) / support.cookies;
    } else if (edge.score >= BRIDGE) {
      for (const onward of bestEdges(graph, edge.other)) {
        if (onward.score < BRIDGE) break;
        const reached = graph.knownLogin(onward.other);
        if (reached === undefined) continue;
        const support = supportOf(reached);
        support.bridgeBest = Math.max(support.bridgeBest, edge.score * onward.score);
        support.bridgeSum += (edge.score * onward.score) / support.cookies;
      }
    }
  }
  return supports;
}

/** A row for each login that an anonymous cookie may belong to, in the order of `LOGIN_COLUMNS`. */
export function loginRows(graph: CandidateGraph, cookie: Cookie): { login: string; row: Float32Array }[] {
  const supports = [...supportByLogin(graph, cookie)];
  if (supports.length === 0) return [];
  const anonymous = bestEdges(graph, cookie).filter(({ other }) => graph.knownLogin(other) === undefined);
  const best = (support: Support): number => support.edges[0]?.score ?? 0;
  const mean = (support: Support): number => sum(support.edges) / support.cookies;

  return supports.map(([login, support]) => {
    const others = supports.flatMap(([, other]) => (other === support ? [] : [other]));
    const most = (measure: (other: Support) => number): number => Math.max(0, ...others.map(measure));
    const total = (measure: (other: Support) => number): number =>
      others.reduce((all, other) => all + measure(other), 0);
    const nearest = support.edges[0]?.other;
    const theirs = nearest ? bestEdges(graph, nearest).filter(({ other }) => other !== cookie) : [];
    const theirRivals = theirs.filter(({ other }) => other.login !== login);
    const row = Float32Array.of(
      best(support),
      support.edges[1]?.score ?? 0,
      support.meanLogOdds,
      mean(support),
      sum(support.edges),
      support.cookies,
      support.bridgeBest,
      support.bridgeSum,
      mean(support) / (mean(support) + total(mean) + SCORE_FLOOR),
      support.meanLogOdds - most(({ meanLogOdds }) => meanLogOdds),
      logit(best(support) + SCORE_FLOOR) - logit(most(best) + SCORE_FLOOR),
      most(best),
      total(best),
      most(({ bridgeSum }) => bridgeSum),
      anonymous[0]?.score ?? 0,
      sum(anonymous),
      theirRivals[0]?.score ?? 0,
      sum(theirRivals),
      (sum(theirs) - sum(theirRivals)) / (support.cookies - 1),
      cookie.shortlist?.events ?? 0,
    );
    return { login, row };
  });
}

/** The anonymous cookies that an anonymous cookie may share a person with. The relation is symmetric. */
export function anonymousRivals(graph: CandidateGraph, cookie: Cookie): Set<Cookie> {
  const rivals = new Set<Cookie>();
  const bridges = (from: Cookie): Edge[] =>
    graph
      .edges(from)
      .slice(0, MOST_BRIDGES)
      .filter(({ score }) => score >= BRIDGE);
  for (const { other, score } of graph.edges(cookie)) {
    if (graph.knownLogin(other) !== undefined) continue;
    rivals.add(other);
    if (score < BRIDGE) continue;
    const onward = bridges(other);
    if (!onward.some((edge) => edge.other === cookie)) continue;
    for (const edge of onward) if (graph.knownLogin(edge.other) === undefined) rivals.add(edge.other);
  }
  rivals.delete(cookie);
  return rivals;
}

/** The chance that two cookies belong to one and the same login. */
export function sameLoginChance(first: LoginChances, second: LoginChances): number {
  let chance = 0;
  first.forEach((own, login) => (chance += own * (second.get(login) ?? 0)));
  return chance;
}

/** The row of two anonymous cookies, in the order of `ANONYMOUS_COLUMNS`. It is the same from either side. */
export function anonymousRow(
  graph: CandidateGraph,
  pair: [Cookie, Cookie],
  chances: [LoginChances, LoginChances],
): Float32Array {
  const [first, second] = pair.map((cookie, side) => {
    const edges = bestEdges(graph, cookie);
    const at = edges.findIndex(({ other }) => other === pair[1 - side]);
    const rivals = at < 0 ? edges : edges.toSpliced(at, 1);
    let loginChance = 0;
    for (const chance of chances[side].values()) loginChance += chance;
    return {
      score: edges[at]?.score ?? 0,
      rank: at < 0 ? MOST_EDGES : at,
      rivals,
      sum: sum(rivals),
      loginChance,
    };
  });
  let bridgeBest = 0;
  let bridgeSum = 0;
  let overlap = 0;
  for (const edge of first.rivals) {
    const onward = second.rivals.find(({ other }) => other === edge.other)?.score ?? 0;
    bridgeBest = Math.max(bridgeBest, edge.score * onward);
    bridgeSum += edge.score * onward;
    overlap += Math.min(edge.score, onward);
  }
  const rivals = [first.rivals[0]?.score ?? 0, second.rivals[0]?.score ?? 0];
  const sameLogin = sameLoginChance(...chances);
  return Float32Array.of(
    Math.max(first.score, second.score),
    Math.min(first.rank, second.rank),
    Math.max(first.rank, second.rank),
    Math.min(...rivals),
    Math.max(...rivals),
    Math.min(first.sum, second.sum),
    Math.max(first.sum, second.sum),
    bridgeBest,
    bridgeSum,
    overlap / (first.sum + second.sum - overlap + 0.1),
    sameLogin,
    first.loginChance * second.loginChance - sameLogin,
    Math.max(first.loginChance, second.loginChance),
    Math.min(pair[0].shortlist?.events ?? 0, pair[1].shortlist?.events ?? 0),
  );
}
