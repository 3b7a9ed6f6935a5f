import { expect, test } from 'vitest';
import { sigmoid } from '../../src/support/ml/forest.js';
import { CompiledLinear, trainLinear } from '../../src/support/ml/linear.js';
import { TableBuilder } from '../../src/support/ml/table.js';
import { seededRandom } from '../../src/support/random.js';

const random = seededRandom(1);
const rows = new TableBuilder(3);
for (let at = 0; at < 20_000; at++) {
  const row = Float32Array.of(random(), random(), random() < 0.2 ? NaN : 20 * random());
  rows.add(row, random() < sigmoid(-4 + 3 * row[0] - 2 * row[1] + 2 * (row[2] / (row[2] + 5) || 0)), at);
}
const options = { monotone: [0, 0, 0], halfway: [0, 0, 5], lambda: 1 };

test('recovers the weights behind rare positives', () => {
  const { bias, weights } = trainLinear(rows.table(), options);
  [bias, ...weights].forEach((value, at) => expect(Math.abs(value - [-4, 3, -2, 2][at])).toBeLessThan(0.3));
});

test('holds a weight at zero rather than give it the forbidden sign', () => {
  expect(trainLinear(rows.table(), { ...options, monotone: [1, 1, 0] }).weights[1]).toBe(0);
});

test('contributions add up to the score', () => {
  const model = new CompiledLinear(trainLinear(rows.table(), options));
  const { baseline, byFeature } = model.contributions(rows.row(0));
  expect(byFeature.reduce((sum, part) => sum + part, baseline)).toBeCloseTo(model.logOdds(rows.row(0)), 6);
});
