export interface Judged {
  probability: number;
  /** Whether it is, or the chance that it is. */
  right: boolean | number;
  /** How many pairs this one stands for. One by default. */
  weight?: number;
}

export interface CurvePoint {
  threshold: number;
  precision: number;
  recall: number;
  f1: number;
  /** The mean probability of the pairs at or above the threshold. */
  claimed?: number;
  /** The precision that so many pairs make sure of: see `lowerBound`. */
  surePrecision?: number;
}

/**
 * Precision and recall at every distinct probability, from the highest down.
 * `truePairs` counts all true pairs, also those that were never scored.
 */
export function precisionRecallCurve(judged: readonly Judged[], truePairs: number): CurvePoint[] {
  const sorted = judged.toSorted((a, b) => b.probability - a.probability);
  const curve: CurvePoint[] = [];
  let said = 0;
  let found = 0;
  sorted.forEach(({ probability, right, weight = 1 }, at) => {
    said += weight;
    found += Number(right) * weight;
    if (sorted[at + 1]?.probability === probability) return;
    const recall = truePairs > 0 ? found / truePairs : 0;
    curve.push({
      threshold: probability,
      precision: found / said,
      recall,
      f1: (2 * found) / (said + truePairs),
    });
  });
  return curve;
}

/** Wilson's bound on a share seen in so many independent trials. At the usual `z`, the true share is higher nine times in ten. */
export function lowerBound(share: number, trials: number, z: number = 1.28): number {
  const pull = z ** 2 / trials;
  const spread = Math.sqrt(pull * Math.max(0, share * (1 - share)) + pull ** 2 / 4);
  return Math.max(0, (share + pull / 2 - spread) / (1 + pull));
}

/** The area under a precision-recall curve (AUCPR), by steps. */
export function averagePrecision(curve: readonly CurvePoint[]): number {
  return curve.reduce(
    (area, point, at) => area + point.precision * (point.recall - (curve[at - 1]?.recall ?? 0)),
    0,
  );
}

/** The point with the best F1. An empty curve links nothing. */
export function bestPoint(curve: readonly CurvePoint[]): CurvePoint {
  const nothing = { threshold: 1, precision: 0, recall: 0, f1: 0 };
  return curve.reduce((best, point) => (point.f1 > best.f1 ? point : best), nothing);
}

/** What a threshold achieves. */
export function pointAt(curve: readonly CurvePoint[], threshold: number): CurvePoint {
  return {
    precision: 0,
    recall: 0,
    f1: 0,
    ...curve.findLast((point) => point.threshold >= threshold),
    threshold,
  };
}

/** A stretch of wrong links adds no recall, so a fall in precision of this much keeps a point too. */
const NOTABLE_FALL = 0.02;

/** About `points` points of a curve, evenly spread over its recall. */
export function thinCurve(curve: readonly CurvePoint[], points: number): CurvePoint[] {
  const step = (curve.at(-1)?.recall ?? 0) / points;
  let [next, floor] = [step, 0];
  return curve.filter(({ recall, precision }) => {
    if ((recall < next && precision >= floor) || recall === 0) return false;
    [next, floor] = [recall + step, precision - NOTABLE_FALL];
    return true;
  });
}
