import { logit, sigmoid } from '../learning/forest.js';
import { SCORE_FLOOR } from '../matching/scorer.js';
import type { Claims, LoginChances } from './claims.js';
import type { CandidateGraph, Cookie, Edge } from './graph.js';

/** Edges this strong are followed a second step, to cookies that share nothing with the first. */
export const BRIDGE = 0.15;
/** Only a cookie's best edges are read, which bounds the work around a hub. */
const MOST_EDGES = 64;
/** Two anonymous cookies are compared without an edge if both have one this strong to a third. */
const STRONG = 0.4;
/** They are also compared if both are this likely to belong to one login. */
const CLAIM = 0.25;
const FLOOR_LOG_ODDS = logit(SCORE_FLOOR);

export interface Column {
  /** 1 if it can only raise the probability, -1 if only lower it, 0 if either. */
  direction: number;
  /** See `Linear`. */
  halfway?: number;
}

const RAISES = { direction: 1 };
const LOWERS = { direction: -1 };
const EITHER = { direction: 0 };

export const LOGIN_COLUMNS: Record<string, Column> = {
  best: RAISES,
  second: RAISES,
  meanLogOdds: RAISES,
  meanScore: RAISES,
  sumScores: { direction: 1, halfway: 1 },
  cookies: { direction: 0, halfway: 4 },
  bridgeBest: RAISES,
  bridgeSum: { direction: 1, halfway: 1 },
  shareOfMeans: RAISES,
  marginOfMeans: RAISES,
  marginOfBest: RAISES,
  bestOtherLogin: LOWERS,
  sumOtherLogins: { direction: -1, halfway: 1 },
  bridgeOtherLogin: { direction: -1, halfway: 1 },
  bestAnonymous: EITHER,
  sumAnonymous: { direction: 0, halfway: 1 },
  events: { direction: 0, halfway: 20 },
};

export const ANONYMOUS_COLUMNS: Record<string, Column> = {
  logOdds: RAISES,
  betterRank: { direction: 0, halfway: 2 },
  worseRank: { direction: 0, halfway: 2 },
  lesserRival: EITHER,
  greaterRival: EITHER,
  lesserSumRivals: { direction: 0, halfway: 1 },
  greaterSumRivals: { direction: 0, halfway: 1 },
  bridgeBest: RAISES,
  bridgeSum: { direction: 1, halfway: 1 },
  overlap: RAISES,
  sameLogin: RAISES,
  differentLogins: LOWERS,
  greaterLoginChance: EITHER,
  fewerEvents: { direction: 0, halfway: 20 },
};

/** What one cookie's edges say of one login. */
interface Support {
  best: number;
  second: number;
  sum: number;
  cookies: number;
  meanLogOdds: number;
  bridgeBest: number;
  bridgeSum: number;
}

const [BRIDGE_COLUMN, SAME_LOGIN_COLUMN] = ['bridgeBest', 'sameLogin'].map((name) =>
  Object.keys(ANONYMOUS_COLUMNS).indexOf(name),
);
const loginRow = new Float32Array(Object.keys(LOGIN_COLUMNS).length);

/** Counted from the floor, so that no edge is 0. */
function logOddsOf(score: number): number {
  return score > SCORE_FLOOR ? logit(score) - FLOOR_LOG_ODDS : 0;
}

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
      if (support.best === 0) support.best = edge.score;
      else support.second ||= edge.score;
      support.sum += edge.score;
      support.meanLogOdds += logOddsOf(edge.score) / support.cookies;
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
  visit: (login: string, row: Float32Array, support: number) => void,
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

  supports.forEach(({ best, second, sum, cookies, meanLogOdds, bridgeBest, bridgeSum }, login) => {
    const mean = sum / cookies;
    // A login that many others outdo by far is not worth the trees' time.
    if (best < BRIDGE && bridgeBest < BRIDGE && mean < 0.05 * means.bestBut(0)) return;
    loginRow.set([
      logOddsOf(best),
      logOddsOf(second),
      meanLogOdds,
      mean,
      sum,
      cookies,
      bridgeBest,
      bridgeSum,
      mean / (means.totalBut(0) + SCORE_FLOOR),
      meanLogOdds - logOdds.bestBut(meanLogOdds),
      logOddsOf(best) - logOddsOf(bests.bestBut(best)),
      bests.bestBut(best),
      bests.totalBut(best),
      bridges.bestBut(bridgeSum),
      anonymous.bestBut(0),
      anonymous.totalBut(0),
      cookie.shortlist?.events ?? 0,
    ]);
    visit(login, loginRow, Math.max(sum, bridgeBest));
  });
}

/** The anonymous cookies that an anonymous cookie may share a person with. The relation is symmetric. */
export function anonymousRivals(graph: CandidateGraph, cookie: Cookie, claims: Claims): Set<Cookie> {
  const rivals = new Set<Cookie>();
  claims.of(cookie).forEach((chance, login) => {
    if (chance >= CLAIM) for (const other of claims.on(login, CLAIM)) rivals.add(other);
  });
  for (const { other, score } of graph.edges(cookie)) {
    if (graph.knownLogin(other) !== undefined) continue;
    rivals.add(other);
    if (score < STRONG) continue;
    for (const edge of graph.edges(other)) {
      if (edge.score < STRONG) break;
      if (graph.knownLogin(edge.other) === undefined) rivals.add(edge.other);
    }
  }
  rivals.delete(cookie);
  return rivals;
}

/** Whether a candidate already has company, by a login or a strong edge. Most people have few cookies. */
export function isTaken(graph: CandidateGraph, candidate: Cookie): boolean {
  return (candidate.siblings?.size ?? 0) > 1 || (graph.edges(candidate)[0]?.score ?? 0) >= STRONG;
}

/** The chance that two cookies belong to one and the same login. */
export function sameLoginChance(first: LoginChances, second: LoginChances): number {
  let chance = 0;
  first.forEach((own, login) => (chance += own * (second.get(login) ?? 0)));
  return chance;
}

/** The most that a row of `anonymousRow` says for its pair directly: by its own score, a bridge or a login. */
export function anonymousSupport(row: Float32Array): number {
  return Math.max(
    row[0] > 0 ? sigmoid(row[0] + FLOOR_LOG_ODDS) : 0,
    row[BRIDGE_COLUMN],
    row[SAME_LOGIN_COLUMN],
  );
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
    const onward = graph.score(pair[1], edge.other);
    bridgeBest = Math.max(bridgeBest, edge.score * onward);
    bridgeSum += edge.score * onward;
    overlap += Math.min(edge.score, onward);
  }
  const rivals = [first.rivals[0]?.score ?? 0, second.rivals[0]?.score ?? 0];
  const sameLogin = sameLoginChance(...chances);
  return Float32Array.of(
    logOddsOf(Math.max(first.score, second.score)),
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
