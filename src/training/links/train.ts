import type { Shortlist } from '../../scoring/scorer.js';
import type { Plan } from '../pairs/folds.js';
import { AS_IT_IS, type Calibration, calibrated } from '../../support/ml/calibration.js';
import {
  averagePrecision,
  bestPoint,
  type CurvePoint,
  pointAt,
  thinCurve,
} from '../../support/ml/quality.js';
import { DEFAULT_THRESHOLD, pointFor } from '../../linking/operating-point.js';
import type { LinkingModel, Quality, RivalsPart } from '../../linking/part.js';
import { rivalJudge } from '../../linking/rescoring/judge.js';
import { learnProofTypes } from './identifier-stage.js';
import { measureLinking } from './measure.js';
import { Rehearsal, type RehearsalOptions } from './rehearsal.js';
import { trainRivalStage } from './rival-stage.js';

export const CURVE_POINTS = 200;
/**
 * Where no threshold reaches this F1, a person's cookies share so little that links rest on coincidences, which
 * change with time. Such a model links only what it is sure of, and that is often nothing.
 */
export const LEAST_F1 = 0.15;
const SAFE_PRECISION = 0.8;
/** Without it, links claim much less than they deliver on the sets where training without labels works. */
const UNVERIFIED_LIFT = 2;

export function qualityOf(curve: readonly CurvePoint[], point: CurvePoint): Quality {
  return {
    precision: point.precision,
    recall: point.recall,
    f1: point.f1,
    averagePrecision: Math.min(1, averagePrecision(curve)),
  };
}

/** A measured curve, with its thresholds on the scale of a model's probabilities. */
export function onScale(curve: readonly CurvePoint[], calibration: Calibration = AS_IT_IS): CurvePoint[] {
  return curve.map((point) => ({ ...point, threshold: calibrated(calibration, point.threshold) }));
}

function defaultThreshold(curve: readonly CurvePoint[]): number {
  return bestPoint(curve).f1 < LEAST_F1 ? pointFor(curve, SAFE_PRECISION).threshold : DEFAULT_THRESHOLD;
}

/** Fits all that linking needs. `halvedShare` is given where the labels are halves of that share of the cookies. */
export function trainLinking(
  shortlists: Shortlist[],
  plan: Plan,
  options: RehearsalOptions & { seed: number },
  halvedShare?: number,
): Omit<LinkingModel, 'version' | 'verified' | 'trainedOn'> & { rivals: RivalsPart } {
  const verified = halvedShare === undefined;
  const rehearsal = new Rehearsal(shortlists, options, plan.rivalPeople);
  const rivals = trainRivalStage(rehearsal, plan, options.seed);
  // Every half has its other half, which real cookies may lack, and met only other halves as strangers.
  if (!verified) rivals.mostLift = UNVERIFIED_LIFT * halvedShare;
  const measured = measureLinking(rehearsal, rivalJudge(rivals), plan.judgedPeople);
  const calibration = verified ? measured.calibration : undefined;
  const curve = onScale(measured.curve, calibration);
  const point = pointAt(curve, verified ? defaultThreshold(curve) : DEFAULT_THRESHOLD);
  return {
    ...(verified && {
      loginShare: rehearsal.loginShare,
      calibration,
      proofTypes: learnProofTypes(rehearsal),
    }),
    threshold: point.threshold,
    quality: qualityOf(curve, point),
    curve: thinCurve(curve, CURVE_POINTS),
    rivals,
  };
}
