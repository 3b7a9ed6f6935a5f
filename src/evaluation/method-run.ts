import { DEFAULT_THRESHOLD } from '../linking/operating-point.js';
import { type Judged, precisionRecallCurve, thinCurve } from '../support/ml/quality.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { TrainingSettings } from '../settings/groups/training.js';
import {
  areaUnderCurve,
  calibrate,
  judge,
  linkMeasures,
  mean,
  type Measured,
  rowOf,
  type ScoredPair,
  standingIn,
  topN,
} from './measures.js';
import type { MethodRow } from './results.js';
import type { Trial } from './trial.js';

/** How many candidates of each cookie are ranked. */
export const RANKED = 50;
/** Below this a pair adds nothing visible to a curve. */
const LEAST_PROBABILITY = 0.002;
const CURVE_POINTS = 100;

export type MethodSettings = Omit<TrainingSettings, 'method'> & LinkingSettings;

/** The one threshold at which all methods are compared. */
export function comparedAt({ threshold }: { threshold?: number }): number {
  return threshold ?? DEFAULT_THRESHOLD;
}

/** What a method makes of a trial's pool. */
export interface Answer {
  linked: ScoredPair[];
  /** Every pair with a probability, linked or not. */
  scored: ScoredPair[];
  /** Each query's candidates, best first. */
  ranked: Map<string, string[]>;
}

export interface MethodRun extends Measured {
  judged: Judged[];
  truePairs: number;
  importance: Record<string, number>;
}

export function assess(
  { truth, queries }: Trial,
  answer: Answer,
): Pick<MethodRun, 'measures' | 'judged' | 'truePairs'> {
  const plausible = answer.scored.filter(({ probability }) => probability >= LEAST_PROBABILITY);
  const judged = judge(plausible, truth).map(({ probability, right }) => ({ probability, right }));
  const standings = queries.map((query) =>
    truth.matchesOf(query).map((match) => standingIn(answer.ranked.get(query) ?? [], match)),
  );
  const linked = judge(answer.linked, truth);
  const measures = {
    // No links have no precision.
    ...(linked.length > 0 ? linkMeasures(linked, truth.pairs) : { recall: 0, f1: 0 }),
    aucpr: areaUnderCurve(judged, truth.pairs),
    ...topN(standings),
  };
  return { measures, judged, truePairs: truth.pairs };
}

/** One method over all its runs. */
export function methodRowOf(runs: readonly MethodRun[]): MethodRow {
  const judged = runs.flatMap((run) => run.judged);
  const truePairs = runs.reduce((sum, run) => sum + run.truePairs, 0);
  const features = new Set(runs.flatMap(({ importance }) => Object.keys(importance)));
  return {
    ...rowOf(runs),
    curve: thinCurve(precisionRecallCurve(judged, truePairs), CURVE_POINTS),
    calibration: calibrate(judged),
    importance: [...features]
      .map((feature) => ({ feature, share: mean(runs.map(({ importance }) => importance[feature] ?? 0)) }))
      .sort((a, b) => b.share - a.share),
  };
}
