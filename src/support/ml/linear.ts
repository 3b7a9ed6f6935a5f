import { z } from 'zod';
import { logit, sigmoid } from './forest.js';
import { curvatureAt, expected, labelAt, type Table } from './table.js';

/** Logistic regression. A column with a `halfway` above 0 is first squeezed into (-1, 1), and is 0.5 there. */
export const linearSchema = z
  .object({
    bias: z.number(),
    weights: z.array(z.number()),
    halfway: z.array(z.number().min(0)),
    typical: z.array(z.number()),
  })
  .refine(
    ({ weights, halfway, typical }) => weights.length === halfway.length && weights.length === typical.length,
  );

export type Linear = z.infer<typeof linearSchema>;

export interface LinearOptions {
  /** Per column: 1 if its weight can't be negative, -1 if it can't be positive, 0 if free. */
  monotone: readonly number[];
  halfway: readonly number[];
  /** L2 penalty, on columns scaled to a deviation of one. */
  lambda: number;
  /** A model of much the same rows. Starting from it saves most of the steps, and ends at the same place. */
  start?: Linear;
}

/** Only squeezed columns may have missing values. */
function input(value: number, halfway: number): number {
  return halfway === 0 ? value : value / (Math.abs(value) + halfway) || 0;
}

export class CompiledLinear {
  /** The columns whose weight is not 0, the squeezed ones last. About half are 0, held there by their sign. */
  private readonly columns: Int32Array;
  private readonly plain: number;
  private readonly weights: Float64Array;
  private readonly halfway: Float64Array;

  constructor(private readonly linear: Linear) {
    const { weights, halfway } = linear;
    const used = [...weights.keys()].filter((column) => weights[column] !== 0);
    this.columns = Int32Array.from(used.sort((a, b) => halfway[a] - halfway[b]));
    this.plain = used.filter((column) => halfway[column] === 0).length;
    this.weights = Float64Array.from(used, (column) => weights[column]);
    this.halfway = Float64Array.from(used, (column) => halfway[column]);
  }

  logOdds(row: Float32Array, offset: number = 0): number {
    const { columns, plain, weights, halfway } = this;
    let sum = this.linear.bias;
    for (let at = 0; at < plain; at++) sum += weights[at] * row[offset + columns[at]];
    for (let at = plain; at < columns.length; at++) {
      const value = row[offset + columns[at]];
      if (!Number.isNaN(value)) sum += (weights[at] * value) / (Math.abs(value) + halfway[at]);
    }
    return sum;
  }

  /** Each column's part, measured from its typical value. The parts add up to `logOdds`. */
  contributions(row: Float32Array): { baseline: number; byFeature: Float64Array } {
    const { bias, weights, typical, halfway } = this.linear;
    const byFeature = new Float64Array(weights.length);
    let baseline = bias;
    for (let column = 0; column < weights.length; column++) {
      baseline += weights[column] * typical[column];
      byFeature[column] = weights[column] * (input(row[column], halfway[column]) - typical[column]);
    }
    return { baseline, byFeature };
  }
}

export function meanLinear(models: readonly Linear[]): Linear {
  const mean = (pick: (model: Linear) => number): number =>
    models.reduce((sum, model) => sum + pick(model), 0) / models.length;
  return {
    bias: mean(({ bias }) => bias),
    weights: models[0].weights.map((_, column) => mean(({ weights }) => weights[column])),
    halfway: models[0].halfway,
    typical: models[0].typical.map((_, column) => mean(({ typical }) => typical[column])),
  };
}

/** The columns squeezed and centred, with a last one of ones for the bias. */
function design(
  { rows, width, labels, weights }: Table,
  given: readonly number[],
): { inputs: Float32Array; means: number[]; variances: number[] } {
  const size = width + 1;
  const halfway = Float64Array.from(given);
  const inputs = new Float32Array(labels.length * size);
  const sums = new Float64Array(width);
  const squares = new Float64Array(width);
  let total = 1e-9;
  for (let row = 0; row < labels.length; row++) {
    const weight = weights?.[row] ?? 1;
    total += weight;
    for (let column = 0; column < width; column++) {
      const value = (inputs[row * size + column] = input(rows[row * width + column], halfway[column]));
      sums[column] += weight * value;
      squares[column] += weight * value * value;
    }
  }
  const means = sums.map((sum) => sum / total);
  for (let start = 0; start < inputs.length; start += size) {
    for (let column = 0; column < width; column++) inputs[start + column] -= means[column];
    inputs[start + width] = 1;
  }
  const variances = Array.from(means, (mean, column) => squares[column] / total - mean * mean);
  return { inputs, means: [...means], variances };
}

/** The share of each of Newton's steps that is taken. Early ones would overshoot. */
const PACES = [0.3, 0.45, 0.6, 0.75, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8];
const PACES_FROM_A_START = [0.8, 0.8, 0.8, 0.8];
const SWEEPS = 60;
/** Curvature is summed over about this many rows: it sets the pace, and the exact gradient sets the answer. */
const CURVATURE_ROWS = 3000;

/** The loss's gradient at `weights`, and each row's second derivative. */
function derivatives(
  table: Table,
  inputs: Float32Array,
  weights: Float64Array,
): { gradient: Float64Array; hessians: Float64Array } {
  const size = weights.length;
  const gradient = new Float64Array(size);
  const hessians = new Float64Array(table.labels.length);
  const used = Int32Array.from(weights.keys()).filter((column) => weights[column] !== 0);
  for (let row = 0, start = 0; row < hessians.length; row++, start += size) {
    let logOdds = 0;
    for (let at = 0; at < used.length; at++) logOdds += weights[used[at]] * inputs[(start + used[at]) | 0];
    const probability = sigmoid(logOdds);
    const label = expected(labelAt(table, row), logOdds);
    const weight = table.weights?.[row] ?? 1;
    // The floor keeps a step from overshooting where the model is sure and wrong.
    hessians[row] = weight * Math.max(curvatureAt(probability, label), 0.2 * Math.abs(probability - label));
    const miss = weight * (probability - label);
    for (let column = 0; column < size; column++) gradient[column] += miss * inputs[(start + column) | 0];
  }
  return { gradient, hessians };
}

/** The matrix of second derivatives. Rows are added four at a time, since writing to it is what takes long. */
function curvatureOf(inputs: Float32Array, hessians: Float64Array, size: number): Float64Array {
  const curvature = new Float64Array(size * size);
  const quantum = hessians.reduce((sum, hessian) => sum + hessian, 0) / CURVATURE_ROWS;
  const four = new Float64Array(4 * size);
  let [owed, held] = [0, 0];
  for (let row = 0; row < hessians.length; row++) {
    if ((owed += hessians[row]) < quantum) continue;
    const root = Math.sqrt(owed);
    for (let column = 0; column < size; column++)
      four[4 * column + held] = root * inputs[row * size + column];
    owed = 0;
    held = (held + 1) % 4;
    if (held === 0) moveProducts(four, curvature, size);
  }
  moveProducts(four, curvature, size);
  for (let a = 0; a < size; a++)
    for (let b = 0; b < a; b++) curvature[b * size + a] = curvature[a * size + b];
  return curvature;
}

/** Adds the products of four interleaved rows to the lower triangle, and clears them. */
function moveProducts(four: Float64Array, curvature: Float64Array, size: number): void {
  for (let a = 0; a < size; a++) {
    const p = four[4 * a];
    const q = four[4 * a + 1];
    const r = four[4 * a + 2];
    const s = four[4 * a + 3];
    for (let at = 0, cell = a * size; at <= 4 * a; at += 4, cell++)
      curvature[cell] += p * four[at] + q * four[at + 1] + r * four[at + 2] + s * four[at + 3];
  }
  four.fill(0);
}

/** Newton's method, each step solved column by column so that signs can be held. */
export function trainLinear(table: Table, { monotone, halfway, lambda, start }: LinearOptions): Linear {
  const { width, labels } = table;
  const size = width + 1;
  const { inputs, means, variances } = design(table, halfway);
  const penalties = [...variances.map((variance) => lambda * variance + 1e-3), 1e-3];
  const totals = [0.5, 0.5];
  labels.forEach((label, row) => (totals[label] += table.weights?.[row] ?? 1));
  const weights = new Float64Array(size);
  weights.set(start?.weights ?? []);
  weights[width] = start
    ? means.reduce((bias, mean, column) => bias + weights[column] * mean, start.bias)
    : logit(totals[1] / (totals[0] + totals[1]));

  const paces = start ? PACES_FROM_A_START : PACES;
  let curvature: Float64Array = new Float64Array(0);
  for (const [step, pace] of paces.entries()) {
    const { gradient, hessians } = derivatives(table, inputs, weights);
    // It hardly changes over the last steps.
    if (step < paces.length - 2) curvature = curvatureOf(inputs, hessians, size);
    const aim = weights.slice();
    for (let turn = 0; turn < SWEEPS * size; turn++) {
      const a = turn % size;
      const free = aim[a] - (gradient[a] + penalties[a] * aim[a]) / (curvature[a * size + a] + penalties[a]);
      const move = (free * (monotone[a] ?? 0) < 0 ? 0 : free) - aim[a];
      if (move === 0) continue;
      aim[a] += move;
      for (let b = 0; b < size; b++) gradient[b] += move * curvature[a * size + b];
    }
    // A weight that its sign holds at 0 goes all the way there at the end, so that scoring can skip it.
    for (let column = 0; column < size; column++)
      weights[column] +=
        (aim[column] === 0 && step >= paces.length - 3 ? 1 : pace) * (aim[column] - weights[column]);
  }
  const rounded = (value: number): number => Number(value.toPrecision(5)) + 0;
  return {
    bias: rounded(means.reduce((bias, mean, column) => bias - weights[column] * mean, weights[width])),
    weights: means.map((_, column) => rounded(weights[column])),
    halfway: [...halfway],
    typical: means.map(rounded),
  };
}
