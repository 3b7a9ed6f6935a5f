import type { Shortlist } from '../../scoring/scorer.js';
import type { Plan } from '../pairs/folds.js';
import {
  averagePrecision,
  bestPoint,
  type CurvePoint,
  pointAt,
  thinCurve,
} from '../../support/ml/quality.js';
import { DEFAULT_THRESHOLD, pointFor } from '../../linking/operating-point.js';
import type { LinkingModel, Quality } from '../../linking/part.js';
import { type Calibration, PRIOR_WITHOUT_LOGINS, UNCALIBRATED } from '../../linking/people/prior.js';
import { LEAST_ERROR } from '../../linking/intervals.js';
import { errorOf } from '../../linking/login-share.js';
import { logOddsOf } from '../../linking/people/judge.js';
import { sigmoid } from '../../support/ml/forest.js';
import { fitCalibration, startFor } from './calibrate.js';
import { learnProofTypes } from './identifier-stage.js';
import { measureLinking, rehearseLinks } from './measure.js';
import { Rehearsal, type RehearsalOptions } from './rehearsal.js';

export const CURVE_POINTS = 200;
/**
 * Where no threshold reaches this F1, a person's cookies share so little that links rest on coincidences, which
 * change with time. Such a model links only what it is sure of, and that is often nothing.
 */
export const LEAST_F1 = 0.15;
const SAFE_PRECISION = 0.8;
/** Hidden cookies are older than new ones, and their owners better known, so as far as a rehearsal counts it flatters. */
const FLATTERY = 0.15;
const MOST_FITS = 3;
/** A fit is settled if it moves the links' probabilities by less than this, on average. */
const SETTLED = 0.1;

export function qualityOf(curve: readonly CurvePoint[], point: CurvePoint): Quality {
  return {
    precision: point.precision,
    recall: point.recall,
    f1: point.f1,
    averagePrecision: Math.min(1, averagePrecision(curve)),
  };
}

function defaultThreshold(curve: readonly CurvePoint[]): number {
  return bestPoint(curve).f1 < LEAST_F1 ? pointFor(curve, SAFE_PRECISION).threshold : DEFAULT_THRESHOLD;
}

/** Fits the weights to the merges of a rehearsal. Those depend on the weights, so a fit that moves them far is made again. */
function calibrate(rehearsal: Rehearsal, plan: Plan): Calibration {
  const { prior, loginShare } = rehearsal;
  let [calibration, error] = [startFor(loginShare.estimate), 0];
  for (let fits = 0, moved = Infinity; fits < MOST_FITS && moved > SETTLED; fits++) {
    const { links } = rehearseLinks(rehearsal, { prior, calibration }, plan.rehearsedPeople);
    const claims = links.flatMap(({ terms, ...link }) => (terms ? { ...link, terms } : []));
    ({ calibration, error } = fitCalibration(claims, loginShare.estimate));
    const moves = claims.map(({ terms, logOdds }) =>
      Math.abs(sigmoid(logOddsOf(terms, calibration)) - sigmoid(logOdds)),
    );
    moved = moves.reduce((sum, move) => sum + move, 0) / moves.length;
  }
  const doubt = Math.hypot(error, errorOf(loginShare), LEAST_ERROR);
  calibration.shift -= FLATTERY * loginShare.estimate;
  // When unsure, claim less.
  calibration.trust = 1 / (1 + doubt ** 2);
  const rounded = Object.entries(calibration).map(([name, weight]) => [name, Number(weight.toFixed(3)) + 0]);
  return Object.fromEntries(rounded) as Calibration;
}

/** Fits all that linking needs. `halvedShare` is given where the labels are halves of that share of the cookies. */
export function trainLinking(
  shortlists: Shortlist[],
  plan: Plan,
  options: RehearsalOptions,
  halvedShare?: number,
): Omit<LinkingModel, 'version' | 'verified' | 'trainedOn'> {
  const verified = halvedShare === undefined;
  const rehearsal = new Rehearsal(shortlists, options, plan.rehearsedPeople, plan.rehearsedPeople);
  // Halves say nothing of real people, and met only other halves as strangers.
  const people = verified
    ? { prior: rehearsal.prior, calibration: calibrate(rehearsal, plan) }
    : { prior: PRIOR_WITHOUT_LOGINS, calibration: { ...UNCALIBRATED, shift: Math.log(halvedShare) } };
  const curve = measureLinking(rehearsal, people, plan.rehearsedPeople);
  const point = pointAt(curve, verified ? defaultThreshold(curve) : DEFAULT_THRESHOLD);
  return {
    ...(verified && { loginShare: rehearsal.loginShare, proofTypes: learnProofTypes(rehearsal) }),
    ...people,
    threshold: point.threshold,
    quality: qualityOf(curve, point),
    curve: thinCurve(curve, CURVE_POINTS),
  };
}
