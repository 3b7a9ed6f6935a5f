import { describe, expect, test } from 'vitest';
import { trainForest } from '../../src/support/ml/boosting.js';
import { CompiledForest, forestSchema, sigmoid } from '../../src/support/ml/forest.js';
import { averagePrecision, bestPoint, precisionRecallCurve } from '../../src/support/ml/quality.js';
import { TableBuilder } from '../../src/support/ml/table.js';
import { seededRandom } from '../../src/support/random.js';

/** An interaction, a missing value that matters, and a column of noise. */
const trueChance = ([a, b, c]) => sigmoid(8 * (a - 0.5) * (b > 0.5 ? 1 : -1) + (Number.isNaN(c) ? -2 : 0));

function draw(rows, seed) {
  const random = seededRandom(seed);
  const builder = new TableBuilder(4);
  for (let at = 0; at < rows; at++) {
    const row = Float32Array.of(random(), random(), random() < 0.3 ? NaN : random(), random());
    builder.add(row, random() < trueChance(row), at);
  }
  return builder;
}

describe('boosted trees', () => {
  const training = draw(8000, 1).table();
  const fresh = draw(500, 2);
  const rows = fresh.tags.map((index) => fresh.row(index));
  const options = { trees: 120, leaves: 8, learningRate: 0.1, featureShare: 1 };
  const forest = trainForest(training, options);

  test.each([
    ['all rows', forest],
    ['a sample of the rows', trainForest(training, { ...options, sampleRows: 2500 })],
  ])('recover the true probabilities from %s', (_, trained) => {
    const compiled = new CompiledForest(trained);
    const errors = rows.map((row) => Math.abs(sigmoid(compiled.logOdds(row)) - trueChance(row)));
    expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThan(0.06);
  });

  test('split a score into contributions that add up to it', () => {
    const compiled = new CompiledForest(forest);
    for (const row of rows.slice(0, 20)) {
      const { baseline, byFeature } = compiled.contributions(row);
      expect(byFeature.reduce((sum, part) => sum + part, baseline)).toBeCloseTo(compiled.logOdds(row), 4);
    }
  });

  test('are the same for one seed, and after a trip through JSON', () => {
    expect(forestSchema.parse(JSON.parse(JSON.stringify(forest)))).toEqual(trainForest(training, options));
  });

  test('obey a monotone constraint that the data contradicts', () => {
    const compiled = new CompiledForest(trainForest(training, { ...options, monotone: [1, 0, 0, 0] }));
    const scores = Array.from({ length: 50 }, (_, at) =>
      compiled.logOdds(Float32Array.of(at / 50, 0.1, 0.5, 0.5)),
    );
    expect(scores).toEqual(scores.toSorted((a, b) => a - b));
  });

  test('stop early when the validation loss stops falling', () => {
    const small = draw(300, 3).table();
    expect(trainForest(small, { trees: 500, learningRate: 0.3 }, fresh.table()).trees.length).toBeLessThan(
      60,
    );
  });

  test('with a loop among their nodes are refused', () => {
    const tree = { feature: [0, 0, 0], threshold: [0, 0, 0], child: [1, 1, 0], value: [0, 0, 0] };
    expect(forestSchema.safeParse({ width: 1, baseline: 0, trees: [tree] }).success).toBe(false);
  });
});

test('the precision-recall curve groups ties and counts unscored true pairs as misses', () => {
  const judged = [0.9, 0.8, 0.8, 0.1].map((probability, at) => ({ probability, right: at < 2 }));
  const curve = precisionRecallCurve(judged, 4);
  expect(curve.map(({ precision }) => precision)).toEqual([1, 2 / 3, 0.5]);
  expect(averagePrecision(curve)).toBeCloseTo(0.25 + 0.25 * (2 / 3));
  expect(bestPoint(curve)).toMatchObject({ threshold: 0.8, recall: 0.5 });
});
