import { z } from 'zod';
import { logit, sigmoid } from './forest.js';
import { expected, type Label } from './table.js';

/** A rising map of probabilities: a straight line in log-odds. */
export const calibrationSchema = z.object({ slope: z.number().positive(), shift: z.number() });
export type Calibration = z.infer<typeof calibrationSchema>;

export const AS_IT_IS: Calibration = { slope: 1, shift: 0 };

export interface Claim {
  probability: number;
  label: Label;
  weight: number;
  /** Claims of one group tend to come true or fail together. */
  group: number;
}

/** How firmly the slope is held at 1 and the shift at 0, as one over a variance. */
const PRIOR = { slope: 20, shift: 4 };
const SLOPES = [0.2, 1.5];
const STEPS = 60;

/** Certainty stays certainty. */
export function calibrated({ slope, shift }: Calibration, probability: number): number {
  if (probability <= 0 || probability >= 1 || (slope === 1 && shift === 0)) return probability;
  return sigmoid(slope * logit(probability) + shift);
}

export function uncalibrated({ slope, shift }: Calibration, probability: number): number {
  return calibrated({ slope: 1 / slope, shift: -shift / slope }, probability);
}

/** How many of the claims tell as much as one independent claim would. */
function redundancyOf(claims: readonly Claim[], calibration: Calibration): number {
  const misses = new Map<number, number>();
  let information = 1;
  for (const { probability, label, weight, group } of claims) {
    const chance = calibrated(calibration, probability);
    const outcome = expected(label, logit(chance));
    misses.set(group, (misses.get(group) ?? 0) + weight * (outcome - chance));
    information += weight * (chance * (1 - chance) - outcome * (1 - outcome));
  }
  const spread = [...misses.values()].reduce((sum, miss) => sum + miss * miss, 0);
  return Math.max(1, spread / Math.max(information, 1));
}

/** The map under which the claims come true as often as they say. Few claims leave it near `AS_IT_IS`. */
export function fitCalibration(claims: readonly Claim[]): { calibration: Calibration; redundancy: number } {
  const redundancy = redundancyOf(claims, fitLine(claims));
  const calibration = fitLine(claims.map((claim) => ({ ...claim, weight: claim.weight / redundancy })));
  return { calibration, redundancy };
}

function fitLine(claims: readonly Claim[]): Calibration {
  let { slope, shift } = AS_IT_IS;
  const inputs = claims.map(({ probability }) => logit(probability));
  for (let step = 0; step < STEPS; step++) {
    let [bySlope, byShift] = [PRIOR.slope * (slope - 1), PRIOR.shift * shift];
    let [slopes, both, shifts] = [PRIOR.slope, 0, PRIOR.shift];
    claims.forEach(({ label, weight }, at) => {
      const logOdds = slope * inputs[at] + shift;
      const probability = sigmoid(logOdds);
      const miss = weight * (probability - expected(label, logOdds));
      const curvature = Math.max(weight * probability * (1 - probability), 0.2 * Math.abs(miss));
      bySlope += miss * inputs[at];
      byShift += miss;
      slopes += curvature * inputs[at] ** 2;
      both += curvature * inputs[at];
      shifts += curvature;
    });
    const free = slope - (shifts * bySlope - both * byShift) / (slopes * shifts - both * both);
    const move = Math.min(SLOPES[1], Math.max(SLOPES[0], free)) - slope;
    const shiftMove = -(byShift + both * move) / shifts;
    slope += move;
    shift += shiftMove;
    if (Math.abs(move) + Math.abs(shiftMove) < 1e-4) break;
  }
  return { slope: Number(slope.toFixed(3)), shift: Number(shift.toFixed(3)) + 0 };
}
