import { TripstitchError } from '../support/errors.js';
import { type CurvePoint, pointAt } from '../support/ml/quality.js';
import type { LinkingModel } from './part.js';
import type { LinkingSettings } from '../settings/groups/linking.js';

export function requireOneAim({ threshold, precision }: Partial<LinkingSettings>): void {
  if (threshold !== undefined && precision !== undefined) {
    throw new TripstitchError('TRIPSTITCH_SETTINGS', 'give --threshold or --precision, not both');
  }
}

/** Below this a link is likelier wrong than right, so only `--threshold` goes lower. */
export const DEFAULT_THRESHOLD = 0.5;

/** Links nothing by behaviour, and so has no right links. */
const NOTHING: CurvePoint = { threshold: 1, precision: 0, recall: 0, f1: 0 };

/** The lowest threshold that gave a precision, on enough pairs that chance alone could not have flattered it much. */
export function pointFor(curve: readonly CurvePoint[], precision: number): CurvePoint {
  const tolerated = precision - Math.min(0.04, 0.6 * (1 - precision));
  const holds = ({ precision: found, claimed = 1, surePrecision = 1 }: CurvePoint): boolean =>
    Math.min(found, claimed) >= precision && surePrecision >= tolerated;
  return curve.findLast((point) => point.threshold >= DEFAULT_THRESHOLD && holds(point)) ?? NOTHING;
}

/** A model that was trained without logins may be wrong nearly every time, so it links by behaviour only on request. */
export function isWithheld(model: Partial<LinkingModel>, settings: Partial<LinkingSettings>): boolean {
  return model.verified === false && !settings.publishUnverified;
}

/** The threshold that the settings ask for, with the precision and recall that it had on held-out people. */
export function operatingPoint(
  model: Pick<LinkingModel, 'threshold' | 'quality' | 'curve'> & Partial<LinkingModel>,
  settings: Partial<LinkingSettings>,
): CurvePoint {
  const { threshold, precision } = settings;
  requireOneAim(settings);
  if (isWithheld(model, settings)) return NOTHING;
  if (precision !== undefined) return pointFor(model.curve, precision);
  if (threshold !== undefined) return pointAt(model.curve, threshold);
  // The paper's methods and earlier releases store the threshold with the best F1.
  if (model.threshold < DEFAULT_THRESHOLD) return pointAt(model.curve, DEFAULT_THRESHOLD);
  return { ...model.quality, threshold: model.threshold };
}
