// A training step and a search of the Siamese encoder, on the native back ends and on their fallbacks.
// usage: node bench/encoder.mjs
import { execFileSync } from 'node:child_process';
import { configureNativeLibraries, loadFaiss, loadTensorFlow } from '../dist/index/vectors/backends.js';
import { Cell } from '../dist/index/vectors/cell.js';
import { Learner } from '../dist/training/pairs/contrastive.js';
import { TopList } from '../dist/index/vectors/top-list.js';
import { seededRandom } from '../dist/support/random.js';

const KEYS = 4096;
/** As the trainer has them: each member's width, the cells that a search visits, and the neighbours it keeps. */
const SIZES = { narrow: [32, 2, 6], wide: [128, 8, 48] };
const random = seededRandom(1);
const many = (length, make) => Array.from({ length }, (_, at) => make(at));

/** The median of several runs, in milliseconds of CPU. */
function cost(work) {
  const runs = many(15, () => {
    const began = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(began);
    return (user + system) / 1000;
  });
  return runs.toSorted((a, b) => a - b)[7];
}

function stepCost(tf, width) {
  const table = new Float32Array(KEYS * width).map(() => random() - 0.5);
  const learner = new Learner(
    tf,
    many(KEYS, () => 0),
    { table, gains: Float32Array.of(1) },
  );
  const tokens = () => ({ rows: many(50, () => Math.floor(random() * KEYS)), values: many(50, random) });
  const batch = many(128, (person) => ({ person, sides: many(2, tokens) }));
  return cost(() => learner.step(batch, 'rows'));
}

/** For one cookie, in cells of 256 that `together` cookies visit at once. */
function searchCost([width, probes, neighbours], together) {
  const vector = () => new Int8Array(width).map(() => 60 * (random() - 0.5));
  const cell = new Cell(width, loadFaiss(), Int8Array);
  for (let id = 0; id < 256; id++) cell.add(id, vector());
  const queries = many(together, vector);
  const visit = () =>
    cell.search(
      queries,
      neighbours,
      many(together, () => new TopList(neighbours)),
    );
  return cost(() => many((probes * 64) / together, visit)) / 64;
}

if (process.argv[2] === 'measure') {
  configureNativeLibraries();
  const tf = await loadTensorFlow();
  const costs = Object.entries(SIZES).flatMap(([name, size]) => [
    [`${name}: a step of 128 pairs`, stepCost(tf, size[0])],
    [`${name}: one cookie's search`, searchCost(size, 1)],
    [`${name}: one cookie's search, among 64`, searchCost(size, 64)],
  ]);
  console.log(JSON.stringify({ backend: tf.getBackend(), faiss: loadFaiss() !== undefined, costs }));
} else {
  const [native, fallback] = ['true', 'false'].map((setting) => {
    const options = {
      env: { ...process.env, TRIPSTITCH_NATIVE: setting },
      stdio: ['ignore', 'pipe', 'ignore'],
    };
    return JSON.parse(execFileSync(process.execPath, [import.meta.filename, 'measure'], options));
  });
  if (native.backend !== 'tensorflow' || !native.faiss)
    throw new Error('the native back ends are missing: run npm run setup');
  native.costs.forEach(([name, ms], at) => {
    const other = fallback.costs[at][1];
    console.log(
      `${name}: ${ms.toPrecision(2)} ms native, ${other.toPrecision(2)} ms without, ${(other / ms).toFixed(1)} times`,
    );
  });
}
