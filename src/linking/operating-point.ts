import { TripstitchError } from '../errors.js';
import { type CurvePoint, pointAt } from '../ml/quality.js';
import type { LinkingModel } from './part.js';
import type { LinkingSettings } from '../settings/groups/linking.js';

export function requireOneAim({ threshold, precision }: Partial<LinkingSettings>): void {
  if (threshold !== undefined && precision !== undefined) {
    throw new TripstitchError('TRIPSTITCH_SETTINGS', 'give --threshold or --precision, not both');
  }
}

/** The threshold that the settings ask for, with the precision and recall that it had on held-out people. */
export function operatingPoint(
  model: Pick<LinkingModel, 'threshold' | 'quality' | 'curve'>,
  { threshold, precision }: Partial<LinkingSettings>,
): CurvePoint {
  requireOneAim({ threshold, precision });
  const nothing = { threshold: 1, precision: 1, recall: 0, f1: 0 };
  if (precision !== undefined)
    return model.curve.findLast((point) => point.precision >= precision) ?? nothing;
  if (threshold === undefined) return { ...model.quality, threshold: model.threshold };
  return pointAt(model.curve, threshold);
}
