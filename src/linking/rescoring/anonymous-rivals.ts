import { sigmoid } from '../../support/ml/forest.js';
import type { Claims, LoginChances } from './claims.js';
import type { CandidateGraph, Cookie, Edge } from '../graph.js';
import {
  bestEdges,
  type Column,
  EITHER,
  FLOOR_LOG_ODDS,
  logOddsOf,
  LOWERS,
  MOST_EDGES,
  RAISES,
  STRONG,
} from './rivals.js';

/** Two anonymous cookies are compared without an edge if both are this likely to belong to one login. */
export const CLAIM = 0.25;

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

const [BRIDGE_COLUMN, SAME_LOGIN_COLUMN] = ['bridgeBest', 'sameLogin'].map((name) =>
  Object.keys(ANONYMOUS_COLUMNS).indexOf(name),
);

/** What one cookie's edges say, of the other of a pair and of the rest. */
interface Side {
  score: number;
  rank: number;
  bestRival: number;
  sumRivals: number;
  loginChance: number;
}

const anonymousValues = new Float32Array(Object.keys(ANONYMOUS_COLUMNS).length);

function sideOf(edges: readonly Edge[], other: Cookie, chances: LoginChances): Side {
  const side = { score: 0, rank: MOST_EDGES, bestRival: 0, sumRivals: 0, loginChance: 0 };
  for (let at = 0; at < edges.length; at++) {
    const { score } = edges[at];
    if (edges[at].other === other) {
      side.score = score;
      side.rank = at;
    } else {
      side.bestRival ||= score;
      side.sumRivals += score;
    }
  }
  for (const chance of chances.values()) side.loginChance += chance;
  return side;
}

/** The anonymous cookies that an anonymous cookie may share a person with. The relation is symmetric. */
export function anonymousRivals(
  graph: CandidateGraph,
  cookie: Cookie,
  claims: Claims,
  leastScore: number = 0,
): Set<Cookie> {
  const rivals = new Set<Cookie>();
  claims.of(cookie).forEach((chance, login) => {
    if (chance >= CLAIM) for (const other of claims.on(login, CLAIM)) rivals.add(other);
  });
  for (const { other, score } of graph.edges(cookie)) {
    if (score < leastScore) break;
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

/** The row of two anonymous cookies, in the order of `ANONYMOUS_COLUMNS`. It is the same from either side, and is reused. */
export function anonymousRow(
  graph: CandidateGraph,
  pair: [Cookie, Cookie],
  chances: [LoginChances, LoginChances],
): Float32Array {
  const edges = bestEdges(graph, pair[0]);
  const first = sideOf(edges, pair[1], chances[0]);
  const second = sideOf(bestEdges(graph, pair[1]), pair[0], chances[1]);
  const onward = graph.edges(pair[1]);
  for (const { other, score } of onward) other.mark = score;
  let bridgeBest = 0;
  let bridgeSum = 0;
  let overlap = 0;
  for (const { other, score } of edges) {
    bridgeBest = Math.max(bridgeBest, score * other.mark);
    bridgeSum += score * other.mark;
    overlap += Math.min(score, other.mark);
  }
  for (const { other } of onward) other.mark = 0;
  const sameLogin = sameLoginChance(chances[0], chances[1]);
  anonymousValues.set([
    logOddsOf(Math.max(first.score, second.score)),
    Math.min(first.rank, second.rank),
    Math.max(first.rank, second.rank),
    Math.min(first.bestRival, second.bestRival),
    Math.max(first.bestRival, second.bestRival),
    Math.min(first.sumRivals, second.sumRivals),
    Math.max(first.sumRivals, second.sumRivals),
    bridgeBest,
    bridgeSum,
    overlap / (first.sumRivals + second.sumRivals - overlap + 0.1),
    sameLogin,
    first.loginChance * second.loginChance - sameLogin,
    Math.max(first.loginChance, second.loginChance),
    Math.min(pair[0].shortlist?.events ?? 0, pair[1].shortlist?.events ?? 0),
  ]);
  return anonymousValues;
}
