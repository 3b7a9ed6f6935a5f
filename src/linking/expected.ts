// What may be promised of a threshold. A figure that was measured for another case is no promise.
import type { CurvePoint } from '../support/ml/quality.js';
import { type Intervals, intervalsAt } from './intervals.js';
import { DEFAULT_THRESHOLD } from './operating-point.js';
import type { LinkingModel } from './part.js';

/**
 * `below_curve`: the threshold is lower than any that was measured. `labelled_only`: the model was checked among
 * cookies with logins, and most cookies have none.
 */
export type Unmeasured = 'below_curve' | 'labelled_only';

export type Expected = Intervals &
  (
    | (CurvePoint & { unmeasured?: undefined })
    | { threshold: number; precision: null; recall: null; unmeasured: Unmeasured }
  );

/** With this share of cookies labelled, those without a login add few look-alikes. */
const NEARLY_ALL = 0.9;

type Measured = Pick<LinkingModel, 'verified' | 'trainedOn' | 'prior' | 'loginShare' | 'curve'>;

export function whyUnmeasured(
  { threshold, recall }: CurvePoint,
  { verified, loginShare, trainedOn, curve }: Measured,
): Unmeasured | undefined {
  if (threshold < Math.min(DEFAULT_THRESHOLD, curve.at(-1)?.threshold ?? 1)) return 'below_curve';
  const isSparse = trainedOn.labelledCookies < NEARLY_ALL * trainedOn.cookies;
  return verified && !loginShare && isSparse && recall > 0 ? 'labelled_only' : undefined;
}

export function expectedAt(point: CurvePoint, model: Measured): Expected {
  const unmeasured = whyUnmeasured(point, model);
  if (unmeasured === undefined) return { ...point, ...intervalsAt(point, model) };
  const [precisionInterval, recallInterval] = [0, 1].map(() => ({ low: 0, high: 1 }));
  return {
    threshold: point.threshold,
    precision: null,
    recall: null,
    unmeasured,
    precisionInterval,
    recallInterval,
  };
}
