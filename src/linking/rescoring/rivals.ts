import { logit } from '../../support/ml/forest.js';
import { SCORE_FLOOR } from '../../scoring/scorer.js';
import type { CandidateGraph, Cookie, Edge } from '../graph.js';

/** Edges this strong are followed a second step, to cookies that share nothing with the first. */
export const BRIDGE = 0.15;
/** Only a cookie's best edges are read, which bounds the work around a hub. */
export const MOST_EDGES = 64;
/** Two anonymous cookies are compared without an edge if both have one this strong to a third. */
export const STRONG = 0.4;
export const FLOOR_LOG_ODDS = logit(SCORE_FLOOR);

export interface Column {
  /** 1 if it can only raise the probability, -1 if only lower it, 0 if either. */
  direction: number;
  /** See `Linear`. */
  halfway?: number;
}

export const RAISES = { direction: 1 };
export const LOWERS = { direction: -1 };
export const EITHER = { direction: 0 };

/** Counted from the floor, so that no edge is 0. */
export function logOddsOf(score: number): number {
  return score > SCORE_FLOOR ? logit(score) - FLOOR_LOG_ODDS : 0;
}

export function bestEdges(graph: CandidateGraph, cookie: Cookie): Edge[] {
  const edges = graph.edges(cookie);
  return edges.length > MOST_EDGES ? edges.slice(0, MOST_EDGES) : edges;
}

/** Whether a candidate already has company, by a login or a strong edge. Most people have few cookies. */
export function isTaken(graph: CandidateGraph, candidate: Cookie): boolean {
  return (candidate.siblings?.size ?? 0) > 1 || (graph.edges(candidate)[0]?.score ?? 0) >= STRONG;
}
