import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { backendStatus, loadTensorFlow } from '../../src/index/vectors/backends.js';
import { dot } from '../../src/index/vectors/cell.js';
import { contrastiveLoss, trainSiamese } from '../../src/training/paper/siamese.js';
import { Embedder, siameseWeightsSchema } from '../../src/scoring/siamese/weights.js';
import { seededRandom } from '../../src/support/random.js';
import { ROOT, run } from '../support/cli.js';

/** One quiet input names the person, and one loud input is noise. */
function visit(person, random) {
  return { indices: [person, 10 + Math.floor(4 * random())], values: [0.3, 0.95] };
}

function samplePair(same, random) {
  const person = Math.floor(10 * random());
  return [visit(person, random), visit(same ? person : (person + 1 + Math.floor(9 * random())) % 10, random)];
}

/** The share of trials in which a true pair is nearer than a false one. */
function accuracy(embedder) {
  const random = seededRandom(9);
  const cosine = ([a, b]) => dot(embedder.embed(a), embedder.embed(b));
  const trials = Array.from(
    { length: 300 },
    () => cosine(samplePair(true, random)) > cosine(samplePair(false, random)),
  );
  return trials.filter(Boolean).length / trials.length;
}

const options = {
  inputs: 14,
  width: 16,
  steps: 120,
  seed: 1,
  batchPairs: 64,
  learningRate: 0.03,
  samplePair,
};

describe.each(['true', 'false'])('with TRIPSTITCH_NATIVE=%s', (native) => {
  beforeEach(() => void vi.stubEnv('TRIPSTITCH_NATIVE', native));
  afterEach(() => void vi.unstubAllEnvs());

  test('learns to ignore noise, and leaves no tensor behind', async () => {
    const tf = await loadTensorFlow();
    const before = tf.memory().numTensors;
    const untrained = await trainSiamese({ ...options, steps: 0 });
    const trained = await trainSiamese(options);
    expect(trained.backend).toBe(backendStatus()[0].native ? 'tfjs-node' : 'wasm');
    expect(accuracy(new Embedder(untrained.weights))).toBeLessThan(0.8);
    expect(accuracy(new Embedder(trained.weights))).toBeGreaterThan(0.97);
    const broken = () => {
      throw new Error('no pairs');
    };
    await expect(trainSiamese({ ...options, samplePair: broken })).rejects.toThrow('no pairs');
    expect(tf.memory().numTensors).toBe(before);
  });

  test('repeats itself from a seed', async () => {
    const [first, again, other] = await Promise.all(
      [1, 1, 2].map((seed) => trainSiamese({ ...options, steps: 5, seed })),
    );
    expect(again.weights).toEqual(first.weights);
    expect(other.weights).not.toEqual(first.weights);
  });
});

test("the loss is the paper's", async () => {
  const tf = await loadTensorFlow();
  // Squared distances after ReLU: 4 (a true pair), 1 (a false pair) and 9 (a false pair past the margin).
  const loss = tf.tidy(() =>
    contrastiveLoss(tf, tf.tensor([[2], [1], [3], [-5], [0], [0]]), tf.tensor([1, 0, 0]), 3).arraySync(),
  );
  expect(loss).toBeCloseTo((4 / 2 + (3 - 1) / 2 + 0) / 3);
});

test('stops early and keeps the best weights', async () => {
  const scores = [1, 3, 2, 2, 9];
  const earlyStopping = { everySteps: 2, patience: 2, score: () => scores.shift() };
  const result = await trainSiamese({ ...options, earlyStopping });
  expect(result).toMatchObject({ steps: 8, stoppedBy: 'no_gain', score: 3 });
  expect(result.weights).toEqual((await trainSiamese({ ...options, steps: 4 })).weights);
});

test('stops when its time is up', async () => {
  expect(await trainSiamese({ ...options, budgetMs: 0 })).toMatchObject({ steps: 1, stoppedBy: 'budget' });
});

test('embeds as a dense layer with ReLU does, before and after saving', () => {
  const values = Float32Array.from([1, 0, 1, 0, 0, 0, 1, 1, 1, 0, 1, -9, 0, 0, 0, -1, 0, 0]);
  const embedder = new Embedder({ inputs: 5, width: 3, values });
  const saved = siameseWeightsSchema.parse(JSON.parse(JSON.stringify(embedder)));
  const vector = { indices: [0, 1, 2, 3, 4], values: [2, 1, 2, 2, 1] };
  expect(embedder.embed(vector)).toEqual(Float32Array.from([0.6, 0.8, 0]));
  expect(new Embedder(saved).embed(vector)).toEqual(embedder.embed(vector));
  expect(embedder.embed({ indices: [], values: [] })).toEqual(new Float32Array(3));
  expect(siameseWeightsSchema.safeParse({ ...saved, width: 4 }).success).toBe(false);
});

test.each(['true', 'false'])(
  'trains and searches in threads, with no noise (TRIPSTITCH_NATIVE=%s)',
  async (native) => {
    const module = (name) => JSON.stringify(pathToFileURL(join(ROOT, `dist/${name}.js`)));
    const job = `(async () => {
    const { NeighbourIndex } = await import(${module('index/vectors/neighbour-index')});
    const { trainSiamese } = await import(${module('training/paper/siamese')});
    const index = new NeighbourIndex(1);
    for (let id = 0; id < 200; id++) index.set(id, Float32Array.of(id / 200));
    const side = { indices: [0], values: [1] };
    const { steps } = await trainSiamese({ inputs: 1, width: 2, steps: 3, seed: 1, samplePair: () => [side, side] });
    console.log(steps, index.search([Float32Array.of(1)], 1)[0][0].id);
  })()`;
    const main = `import(${module('index/vectors/backends')}).then(({ configureNativeLibraries }) => {
    configureNativeLibraries();
    const { Worker } = require('node:worker_threads');
    const start = () => new Worker(${JSON.stringify(job)}, { eval: true });
    start().on('exit', start);
  })`;
    const env = { TRIPSTITCH_NATIVE: native, TF_CPP_MIN_LOG_LEVEL: undefined };
    const { code, stdout, stderr } = await run(process.execPath, ['-e', main], { env });
    expect({ code, stdout }).toEqual({ code: 0, stdout: '3 199\n3 199\n' });
    vi.stubEnv('TRIPSTITCH_NATIVE', native);
    const notices = backendStatus().flatMap((status) =>
      status.native ? [] : `notice: ${status.name} is ${status.detail}`,
    );
    vi.unstubAllEnvs();
    expect(stderr.split('\n').filter(Boolean).sort()).toEqual([...notices, ...notices].sort());
  },
);
