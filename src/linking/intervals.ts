import { logit, sigmoid } from '../support/ml/forest.js';
import type { CurvePoint } from '../support/ml/quality.js';
import { errorOf, Z_90 } from './login-share.js';
import type { LinkingModel } from './part.js';

/** The truth lies within it about nine times in ten. */
export interface Interval {
  low: number;
  high: number;
}

export interface Intervals {
  precisionInterval: Interval;
  recallInterval: Interval;
}

/** Anonymous cookies are not quite like hidden ones, so no number of logins takes the error in log-odds below this. */
export const LEAST_ERROR = 0.25;
const UNKNOWN: Interval = { low: 0, high: 1 };

/** Two imagined trials, one of each outcome, keep the interval of a share near 0 or 1 from vanishing. */
function around(share: number, trials: number, otherError: number): Interval {
  const steady = (share * trials + 1) / (trials + 2);
  const error = Math.hypot(((trials + 2) * steady * (1 - steady)) ** -0.5, otherError, LEAST_ERROR);
  const [low, high] = [-Z_90, Z_90].map((z) => Number(sigmoid(logit(steady) + z * error).toFixed(4)));
  return { low: Math.min(low, share), high: Math.max(high, share) };
}

/** How far the truth may lie from a point of a model's curve, given how few people it was measured on. */
export function intervalsAt(
  { threshold, precision, recall }: CurvePoint,
  model: Pick<LinkingModel, 'verified' | 'trainedOn' | 'prior' | 'loginShare'>,
): Intervals {
  if (threshold >= 1) return { precisionInterval: { low: 0, high: 0 }, recallInterval: { low: 0, high: 0 } };
  if (!model.verified) return { precisionInterval: UNKNOWN, recallInterval: UNKNOWN };
  const { labelledCookies, people } = model.trainedOn;
  // Each further cookie of a login is a trial, but one person's tend to be found or missed together.
  const trials = (labelledCookies - people) / (1 + (model.prior?.partners ?? 0) / 2);
  return {
    precisionInterval:
      recall === 0 ? UNKNOWN : around(precision, (trials * recall) / precision, errorOf(model.loginShare)),
    recallInterval: around(recall, trials, 0),
  };
}
