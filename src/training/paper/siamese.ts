import { setImmediate } from 'node:timers/promises';
import type { Tensor, Tensor2D } from '@tensorflow/tfjs';
import { type Random, seededRandom } from '../../support/random.js';
import { loadTensorFlow, type Tf } from '../../index/vectors/backends.js';
import { Embedder, type SiameseWeights, type SparseVector } from '../../scoring/siamese/weights.js';

export interface SiameseOptions {
  /** The dimension of the input vectors. */
  inputs: number;
  width: number;
  steps: number;
  seed: number;
  /** Draws a pair of one person (`same`) or of two. Each batch holds as many of either. */
  samplePair(same: boolean, random: Random): readonly [SparseVector, SparseVector];
  /** Training ends after this long, loading TensorFlow aside. Weights repeat only if `steps` ends it first. */
  budgetMs?: number;
  batchPairs?: number;
  learningRate?: number;
  /** The squared distance beyond which a false pair costs nothing. */
  margin?: number;
  /** The best weights by `score` are kept, and training ends after `patience` checks without a new best. */
  earlyStopping?: { everySteps: number; patience: number; score(embedder: Embedder): number };
  onStep?(step: number): void;
}

export interface SiameseResult {
  weights: SiameseWeights;
  steps: number;
  stoppedBy: 'steps' | 'budget' | 'no_gain';
  /** The early-stopping score of `weights`. */
  score?: number;
  backend: 'tfjs-node' | 'wasm';
}

const INITIAL_DEVIATION = 0.05;

/** A batch as a dense matrix: left sides, then right sides. A last column of ones carries the biases. */
function fillBatch(options: SiameseOptions, pairs: number, random: Random, batch: Float32Array): void {
  const columns = options.inputs + 1;
  batch.fill(0);
  for (let pair = 0; pair < pairs; pair++) {
    options.samplePair(pair < pairs / 2, random).forEach(({ indices, values }, side) => {
      const row = (side * pairs + pair) * columns;
      for (let at = 0; at < indices.length; at++) batch[row + indices[at]] = values[at];
      batch[row + columns - 1] = 1;
    });
  }
}

/** The mean of ½‖d‖² over true pairs and ½·max(0, margin − ‖d‖²) over false ones, from the layer's sums. */
export function contrastiveLoss(tf: Tf, sums: Tensor, same: Tensor, margin: number): Tensor {
  const [left, right] = tf.split(tf.relu(sums), 2);
  const distance = tf.sum(tf.square(tf.sub(left, right)), 1);
  const apart = tf.mul(tf.sub(1, same), tf.relu(tf.sub(margin, distance)));
  return tf.mul(0.5, tf.mean(tf.add(tf.mul(same, distance), apart)));
}

/** Trains one dense layer with ReLU, by Adam. It yields to the event loop after each step. */
export async function trainSiamese(options: SiameseOptions): Promise<SiameseResult> {
  const { inputs, width, earlyStopping, batchPairs = 512, margin = 3, budgetMs = Infinity } = options;
  const tf = await loadTensorFlow();
  const backend = tf.getBackend() === 'wasm' ? 'wasm' : 'tfjs-node';
  const deadline = performance.now() + budgetMs;
  const random = seededRandom(options.seed);
  const reach = INITIAL_DEVIATION * Math.sqrt(3);
  const initial = Float32Array.from({ length: (inputs + 1) * width }, () => (2 * random() - 1) * reach);
  const batch = new Float32Array(2 * batchPairs * (inputs + 1));

  const matrix = tf.tidy(() => tf.variable(tf.tensor2d(initial, [inputs + 1, width])));
  const same = tf.tensor1d(Float32Array.from({ length: batchPairs }, (_, at) => +(at < batchPairs / 2)));
  const adam = tf.train.adam(options.learningRate ?? 0.001, 0.9, 0.999, 1e-8);
  const slopeOf = tf.grad((sums) => contrastiveLoss(tf, sums, same, margin));

  const learn = (): void => {
    const rows = tf.tensor2d(batch, [2 * batchPairs, inputs + 1]);
    const slope = slopeOf(tf.matMul(rows, matrix)) as Tensor2D;
    // WebAssembly has a fast kernel only for products without the transpose flag.
    const gradient = backend === 'wasm' ? tf.matMul(tf.transpose(rows), slope) : tf.matMul(rows, slope, true);
    adam.applyGradients([{ name: matrix.name, tensor: gradient }]);
  };
  const snapshot = (): Embedder =>
    new Embedder({ inputs, width, values: Float32Array.from(matrix.dataSync()) });

  try {
    let best: { embedder: Embedder; score: number; step: number } | undefined;
    let stoppedBy: SiameseResult['stoppedBy'] | undefined = options.steps > 0 ? undefined : 'steps';
    let step = 0;
    while (stoppedBy === undefined) {
      fillBatch(options, batchPairs, random, batch);
      tf.tidy(learn);
      step++;
      options.onStep?.(step);
      if (step >= options.steps) stoppedBy = 'steps';
      else if (performance.now() >= deadline) stoppedBy = 'budget';
      if (earlyStopping && (stoppedBy || step % earlyStopping.everySteps === 0)) {
        const embedder = snapshot();
        const score = earlyStopping.score(embedder);
        if (best === undefined || score > best.score) best = { embedder, score, step };
        if (step - best.step >= earlyStopping.patience * earlyStopping.everySteps) stoppedBy ??= 'no_gain';
      }
      await setImmediate();
    }
    const weights = (best?.embedder ?? snapshot()).toJSON();
    return { weights, steps: step, stoppedBy, score: best?.score, backend };
  } finally {
    adam.dispose();
    tf.dispose([matrix, same]);
  }
}
