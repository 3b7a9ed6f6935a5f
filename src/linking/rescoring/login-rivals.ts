import { SCORE_FLOOR } from '../../scoring/scorer.js';
import type { CandidateGraph, Cookie } from '../graph.js';
import { bestEdges, BRIDGE, type Column, EITHER, logOddsOf, LOWERS, RAISES } from './rivals.js';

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

const loginRow = new Float32Array(Object.keys(LOGIN_COLUMNS).length);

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
