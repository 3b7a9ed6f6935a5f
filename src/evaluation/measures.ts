import { averagePrecision, type Judged, precisionRecallCurve } from '../support/ml/quality.js';
import type { Pair } from '../linking/decisions.js';
import { type CalibrationBin, type Measure, type Measures, RANKS, type Row, type Spread } from './results.js';
import type { Truth } from './trial.js';

export type ScoredPair = Pick<Pair, 'cookieId' | 'matchedCookieId' | 'probability'>;
export type JudgedPair = ScoredPair & Judged;

export function pairKey({ cookieId: a, matchedCookieId: b }: Omit<ScoredPair, 'probability'>): string {
  return JSON.stringify(a < b ? [a, b] : [b, a]);
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
}

/** Each unordered pair with a tested cookie once, at its highest probability. */
export function judge(pairs: Iterable<ScoredPair>, truth: Truth): JudgedPair[] {
  const judged = new Map<string, JudgedPair>();
  for (const pair of pairs) {
    const { cookieId, matchedCookieId, probability } = pair;
    if (!truth.tested.has(cookieId) && !truth.tested.has(matchedCookieId)) continue;
    if (probability <= (judged.get(pairKey(pair))?.probability ?? -1)) continue;
    judged.set(pairKey(pair), {
      cookieId,
      matchedCookieId,
      probability,
      right: truth.same(cookieId, matchedCookieId),
    });
  }
  return [...judged.values()];
}

/** Recall is over all true pairs, so one that was never a candidate is a miss. */
export function linkMeasures(
  linked: readonly Judged[],
  truePairs: number,
): Record<'precision' | 'recall' | 'f1' | 'claimedPrecision', number> {
  const right = linked.filter((pair) => pair.right).length;
  return {
    precision: right / (linked.length || 1),
    recall: right / (truePairs || 1),
    f1: (2 * right) / (linked.length + truePairs || 1),
    claimedPrecision: mean(linked.map(({ probability }) => probability)),
  };
}

export function areaUnderCurve(scored: readonly Judged[], truePairs: number): number {
  return averagePrecision(precisionRecallCurve(scored, truePairs));
}

/** Where a true match stands: below `ahead` cookies, and level with `level`, itself included. */
export interface Standing {
  ahead: number;
  level: number;
}

/** The mean share of each query's true matches among its N nearest. Ties count as if broken at random. */
export function topN(queries: readonly Standing[][]): Measures {
  const within = (rank: number, { ahead, level }: Standing): number =>
    Math.min(1, Math.max(0, (rank - ahead) / level));
  return Object.fromEntries(
    RANKS.map((rank) => [
      `top${rank}`,
      mean(queries.map((matches) => mean(matches.map((one) => within(rank, one))))),
    ]),
  );
}

export function standingIn(ranked: readonly string[], cookieId: string): Standing {
  const at = ranked.indexOf(cookieId);
  return { ahead: at < 0 ? Infinity : at, level: 1 };
}

export function spreadOf(runs: number[]): Spread {
  const centre = mean(runs);
  if (runs.length < 2) return { mean: centre, runs };
  const squares = runs.reduce((sum, value) => sum + (value - centre) ** 2, 0);
  return { mean: centre, deviation: Math.sqrt(squares / (runs.length - 1)), runs };
}

export interface Measured {
  id: string;
  label: string;
  measures: Measures;
}

/** The results with each id, in order of first appearance. */
export function byId<Result extends Measured>(results: readonly Result[]): Result[][] {
  return [...new Set(results.map(({ id }) => id))].map((id) => results.filter((result) => result.id === id));
}

export function rowOf(runs: readonly Measured[]): Row {
  const [{ id, label }] = runs;
  const names = [...new Set(runs.flatMap(({ measures }) => Object.keys(measures)))] as Measure[];
  const spreads = names.map((name) => [name, spreadOf(runs.flatMap((run) => run.measures[name] ?? []))]);
  return { id, label, measures: Object.fromEntries(spreads) };
}

const BINS = 10;

/** Claimed against observed precision, in bins of equal width. Empty bins are left out. */
export function calibrate(scored: readonly Judged[]): CalibrationBin[] {
  const bins = Array.from({ length: BINS }, (): Judged[] => []);
  for (const pair of scored) bins[Math.min(BINS - 1, Math.floor(BINS * pair.probability))].push(pair);
  return bins
    .filter((bin) => bin.length > 0)
    .map((bin) => ({
      claimed: mean(bin.map(({ probability }) => probability)),
      observed: mean(bin.map(({ right }) => Number(right))),
      pairs: bin.length,
    }));
}
