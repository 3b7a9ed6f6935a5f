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
  nearest: Cookie | undefined;
  best: number;
  second: number;
  sum: number;
  cookies: number;
  meanLogOdds: number;
  bridgeBest: number;
  bridgeSum: number;
}

const loginRow = new Float32Array(Object.keys(LOGIN_COLUMNS).length);

function totalScore(edges: readonly Edge[]): number {
  return edges.reduce((total, { score }) => total + score, 0);
}

function bestEdges(graph: CandidateGraph, cookie: Cookie): Edge[] {
  const edges = graph.edges(cookie);
  return edges.length > MOST_EDGES ? edges.slice(0, MOST_EDGES) : edges;
}

function supportByLogin(graph: CandidateGraph, cookie: Cookie): Map<string, Support> {
  const supports = new Map<string, Support>();
  const supportOf = (login: string, { siblings }: Cookie): Support => {
    let support = supports.get(login);
    if (support === undefined) {
      const cookies = siblings?.size ?? 1;
      supports.set(
        login,
        (support = {
          nearest: undefined,
          best: 0,
          second: 0,
          sum: 0,
          cookies,
          meanLogOdds: 0,
          bridgeBest: 0,
          bridgeSum: 0,
        }),
      );
    }
    return support;
  };
  for (const edge of bestEdges(graph, cookie)) {
    const login = graph.knownLogin(edge.other);
    if (login !== undefined) {
      const support = supportOf(login, edge.other);
      if (support.nearest === undefined) support.best = edge.score;
      else support.second ||= edge.score;
      support.nearest ??= edge.other;
      support.sum += edge.score;
      support.meanLogOdds += (logit(edge.score) - FLOOR_LOG_ODDS) / support.cookies;
    } else if (edge.score >= BRIDGE) {
      for (const onward of bestEdges(graph, edge.other)) {
        if (onward.score < BRIDGE) break;
        const reached = graph.knownLogin(onward.other);
        if (reached === undefined) continue;
        const support = supportOf(reached, onward.other);
        support.bridgeBest = Math.max(support.bridgeBest, edge.score * onward.score);
        support.bridgeSum += (edge.score * onward.score) / support.cookies;
      }
    }
  }
  return supports;
}

/** The greatest of some values, and their total, with one of them left out. */
class Others {
  private first: number = 0;
  private second: number = 0;
  private total: number = 0;

  add(value: number): void {
    this.total += value;
    this.second = Math.max(this.second, Math.min(this.first, value));
    this.first = Math.max(this.first, value);
  }

  bestBut(own: number): number {
    return own === this.first ? this.second : this.first;
  }

  totalBut(own: number): number {
    return this.total - own;
  }
}

/** Visits each login that an anonymous cookie may belong to, with a row in the order of `LOGIN_COLUMNS`. It is reused. */
export function eachLoginRow(
  graph: CandidateGraph,
  cookie: Cookie,
  visit: (login: string, row: Float32Array) => void,
): void {
  const supports = supportByLogin(graph, cookie);
  const [bests, means, logOdds, bridges, anonymous] = [
    new Others(),
    new Others(),
    new Others(),
    new Others(),
    new Others(),
  ];
  for (const { best, sum, cookies, meanLogOdds, bridgeSum } of supports.values()) {
    bests.add(best);
    means.add(sum / cookies);
    logOdds.add(meanLogOdds);
    bridges.add(bridgeSum);
  }
  for (const { other, score } of bestEdges(graph, cookie))
    if (graph.knownLogin(other) === undefined) anonymous.add(score);

  supports.forEach(({ nearest, best, second, sum, cookies, meanLogOdds, bridgeBest, bridgeSum }, login) => {
    const theirRivals = new Others();
    let cohesion = 0;
    for (const { other, score } of nearest ? bestEdges(graph, nearest) : []) {
      if (other.login === login) cohesion += score;
      else if (other !== cookie) theirRivals.add(score);
    }
    const mean = sum / cookies;
    loginRow.set([
      best,
      second,
      meanLogOdds,
      mean,
      sum,
      cookies,
      bridgeBest,
      bridgeSum,
      mean / (means.totalBut(0) + SCORE_FLOOR),
      meanLogOdds - logOdds.bestBut(meanLogOdds),
      logit(Math.max(best, SCORE_FLOOR)) - logit(Math.max(bests.bestBut(best), SCORE_FLOOR)),
      bests.bestBut(best),
      bests.totalBut(best),
      bridges.bestBut(bridgeSum),
      anonymous.bestBut(0),
      anonymous.totalBut(0),
      theirRivals.bestBut(0),
      theirRivals.totalBut(0),
      cohesion / (cookies - 1),
      cookie.shortlist?.events ?? 0,
    ]);
    visit(login, loginRow);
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
      sum: totalScore(rivals),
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
