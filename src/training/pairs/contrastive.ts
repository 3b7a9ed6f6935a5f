import type { Tensor } from '@tensorflow/tfjs';
import type { Tf } from '../../index/vectors/backends.js';

/** A cookie's inputs: for each of its keys in the vocabulary, the key's row and its weight. */
export interface Tokens {
  rows: ArrayLike<number>;
  values: ArrayLike<number>;
}

/** Two cookies of one person. Pairs of the same `person` are not each other's negatives. */
export interface TruePair {
  person: number;
  sides: readonly Tokens[];
}

/** Cosines are multiplied by this before the softmax. */
const SHARPNESS = 7;
const BARRED = 50;
const ROW_PACE = 0.05;
const GAIN_PACE = 0.15;
const LENGTH_PACE = 0.4;
/** Holds back the lengths of keys that few cookies have, which would otherwise learn their owners by heart. */
const STEADYING = 2;

/**
 * InfoNCE: each side must pick out its partner from all the other sides of the batch. `sums` holds the left sides
 * and then the right ones, and `barred` is taken off the logit of each left with each right.
 */
export function infoNce(tf: Tf, sums: Tensor, barred: Tensor): Tensor {
  const [left, right] = tf.split(tf.mul(sums, tf.rsqrt(tf.add(tf.sum(tf.square(sums), 1, true), 1e-6))), 2);
  const sharp = tf.mul(left, SHARPNESS);
  const odds = tf.exp(tf.sub(tf.matMul(sharp, right, false, true), barred));
  const rivals = tf.add(tf.log(tf.sum(odds, 0)), tf.log(tf.sum(odds, 1)));
  return tf.mean(tf.sub(tf.mul(0.5, rivals), tf.sum(tf.mul(sharp, right), 1)));
}

/** What a step changes besides the views' gains: nothing, the length of each row, or the rows. */
export type Moved = 'gains' | 'lengths' | 'rows';

export interface Weights {
  /** A row of `width` values for each key. */
  table: Float32Array;
  /** By view: a factor on all its rows. */
  gains: Float32Array;
}

/**
 * Trains an encoder that sums the rows of a cookie's keys, by Adagrad. TensorFlow differentiates the loss, which is
 * dense. The rows are summed and moved here, since a batch touches few of them and its optimisers would move all.
 */
export class Learner {
  readonly weights: Weights;
  private readonly width: number;
  private readonly slopes: Float32Array;
  private readonly squares: Float32Array;
  private readonly gainSquares: Float32Array;

  constructor(
    private readonly tf: Tf,
    private readonly viewOfRow: readonly number[],
    start: Weights,
  ) {
    this.weights = structuredClone(start);
    this.width = start.table.length / viewOfRow.length;
    this.slopes = new Float32Array(start.table.length);
    this.squares = new Float32Array(viewOfRow.length).fill(1e-12);
    this.gainSquares = new Float32Array(start.gains.length).fill(1e-12);
  }

  loss(pairs: readonly TruePair[]): number {
    return this.tf.tidy(() => infoNce(this.tf, ...this.forward(pairs)).dataSync()[0]);
  }

  step(pairs: readonly TruePair[], moved: Moved): void {
    const { tf, slopes, width } = this;
    const bySide = tf.tidy(() => {
      const [sums, barred] = this.forward(pairs);
      return tf
        .grad((input) => infoNce(tf, input, barred))(sums)
        .dataSync<'float32'>();
    });
    const touched = new Uint8Array(this.viewOfRow.length);
    sidesOf(pairs).forEach(({ rows, values }, side) => {
      for (let at = 0; at < rows.length; at++) {
        touched[rows[at]] = 1;
        addScaled(slopes, rows[at] * width, values[at], bySide, side * width, width);
      }
    });
    this.move(touched, moved);
  }

  private forward(pairs: readonly TruePair[]): [sums: Tensor, barred: Tensor] {
    const { tf, viewOfRow, width } = this;
    const { table, gains } = this.weights;
    const { length } = pairs;
    const sums = new Float32Array(2 * length * width);
    sidesOf(pairs).forEach(({ rows, values }, side) => {
      for (let at = 0; at < rows.length; at++)
        addScaled(
          sums,
          side * width,
          values[at] * gains[viewOfRow[rows[at]]],
          table,
          rows[at] * width,
          width,
        );
    });
    const barred = new Float32Array(length * length);
    for (let a = 0; a < length; a++)
      for (let b = 0; b < a; b++)
        if (pairs[a].person === pairs[b].person) barred[a * length + b] = barred[b * length + a] = BARRED;
    return [tf.tensor2d(sums, [2 * length, width]), tf.tensor2d(barred, [length, length])];
  }

  private move(touched: Uint8Array, moved: Moved): void {
    const { slopes, squares, gainSquares, viewOfRow, width } = this;
    const { table, gains } = this.weights;
    const lengthSlopes = new Float64Array(touched.length);
    const gainSlopes = new Float64Array(gains.length);
    for (let row = 0; row < touched.length; row++) {
      if (touched[row] === 0) continue;
      let square = 0;
      let along = 0;
      for (let cell = row * width; cell < (row + 1) * width; cell++) {
        square += slopes[cell] * slopes[cell];
        along += slopes[cell] * table[cell];
      }
      gainSlopes[viewOfRow[row]] += along * gains[viewOfRow[row]];
      if (moved === 'rows') {
        squares[row] += square / width;
        addScaled(table, row * width, -ROW_PACE / Math.sqrt(squares[row]), slopes, row * width, width);
      } else if (moved === 'lengths') {
        squares[row] += along * along;
        lengthSlopes[row] = along;
      }
    }
    slopes.fill(0);
    const usual = squares.reduce((sum, square) => sum + square, 0) / squares.length;
    lengthSlopes.forEach((slope, row) => {
      const factor = Math.exp((-LENGTH_PACE * slope) / Math.sqrt(squares[row] + STEADYING * usual));
      for (let cell = row * width; slope !== 0 && cell < (row + 1) * width; cell++) table[cell] *= factor;
    });
    gainSlopes.forEach((slope, view) => {
      gainSquares[view] += slope * slope;
      gains[view] *= Math.exp((-GAIN_PACE * slope) / Math.sqrt(gainSquares[view]));
    });
  }
}

function sidesOf(pairs: readonly TruePair[]): Tokens[] {
  return [0, 1].flatMap((side) => pairs.map(({ sides }) => sides[side]));
}

function addScaled(
  to: Float32Array,
  at: number,
  scale: number,
  from: Float32Array,
  start: number,
  width: number,
): void {
  for (let unit = 0; unit < width; unit++) to[at + unit] += scale * from[start + unit];
}
