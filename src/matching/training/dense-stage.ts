import { trainSiamese } from '../siamese/siamese.js';
import type { Embedder, SparseVector } from '../siamese/weights.js';
import { within } from '../../ml/committee.js';
import { LEAST_HOLDERS } from '../pool/background.js';
import type { Comparer } from '../scoring/comparer.js';
import { DenseIndex, NEIGHBOURS, Vocabulary } from '../siamese/dense.js';
import type { Entry } from '../pool/entry.js';
import type { Pool } from '../pool/pool.js';
import type { Random } from '../../random.js';
import { evenSample } from './choose-views.js';
import { HELD_OUT } from './folds.js';

const INPUTS = 1500;
const WIDTH = 64;
const STEPS = 300;
const DEFAULT_BUDGET_MS = 20_000;
const TRAINING_COOKIES = 5000;
const CHECKED_COOKIES = 200;
const CROWD = 1500;
/** Unless a budget is given, the network is tried only where the inverted index misses this share of true pairs. */
const WORTH_TRYING = 0.3;
/** It is kept only if its neighbours find this share of the true pairs beyond those of the index. */
const WORTH_KEEPING = 0.03;

export interface DenseOptions {
  seed: number;
  siameseBudgetMs?: number;
  onProgress(this: void, stage: string, detail?: string): void;
}

/** A labelled cookie, its person's other cookies, and what the inverted index finds for it. */
interface Example {
  entry: Entry;
  siblings: Entry[];
  found: Entry[];
}

function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)];
}

function similarity(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at] * b[at];
  return sum;
}

/** The share of true pairs that the index misses and the network would find, judged against a sample of the pool. */
function gainOf(
  embedder: Embedder,
  checks: Example[],
  pool: Pool,
  vectorOf: (entry: Entry) => SparseVector,
): number {
  const crowd = evenSample(pool.all(), CROWD).map((entry) => embedder.embed(vectorOf(entry)));
  const rank = Math.floor((NEIGHBOURS * crowd.length) / pool.size);
  let gain = 0;
  for (const { entry, siblings, found } of checks) {
    const missed = siblings.filter((other) => !found.includes(other));
    if (missed.length === 0) continue;
    const own = embedder.embed(vectorOf(entry));
    const bar =
      Float32Array.from(crowd, (other) => similarity(own, other))
        .sort()
        .at(-1 - rank) ?? 0;
    gain +=
      missed.filter((other) => similarity(own, embedder.embed(vectorOf(other))) > bar).length /
      siblings.length;
  }
  return gain / checks.length;
}

/** Trains the Siamese view, and indexes the pool by it, if held-out people show that it finds what the inverted index can't. */
export async function trainDenseStage(
  pool: Pool,
  labelled: readonly Entry[],
  comparer: Comparer,
  { seed, siameseBudgetMs, onProgress }: DenseOptions,
): Promise<DenseIndex | undefined> {
  const examples = (heldOut: boolean, most: number): Example[] => {
    const entries = labelled.filter(
      ({ person, login = '' }) => within(person, HELD_OUT) === heldOut && pool.withLogin(login).size > 1,
    );
    return evenSample(entries, most).map((entry) => ({
      entry,
      siblings: [...pool.withLogin(entry.login ?? '')].filter((other) => other !== entry),
      found: comparer.candidates(entry),
    }));
  };
  const checks = siameseBudgetMs === 0 ? [] : examples(true, CHECKED_COOKIES);
  const missed = checks.reduce(
    (sum, { siblings, found }) =>
      sum + siblings.filter((other) => !found.includes(other)).length / siblings.length,
    0,
  );
  if (missed <= (siameseBudgetMs === undefined ? WORTH_TRYING : WORTH_KEEPING) * checks.length)
    return undefined;

  const common = pool.postings
    .commonKeys(LEAST_HOLDERS)
    .sort((a, b) => b[1] - a[1] || a[0] - b[0])
    .slice(0, INPUTS);
  const lessons = examples(false, TRAINING_COOKIES);
  if (common.length < WIDTH || lessons.length === 0) return undefined;
  const inputs = {
    keys: common.map(([key]) => key),
    idf: common.map(([key, holders]) => pool.idf(key, holders)),
  };
  const vocabulary = new Vocabulary(inputs, pool.views.length);
  const vectors = new Map<Entry, SparseVector>();
  const vectorOf = (entry: Entry): SparseVector => {
    const vector = vectors.get(entry) ?? vocabulary.vectorOf(entry);
    vectors.set(entry, vector);
    return vector;
  };

  const stage = 'Training the Siamese network';
  onProgress(stage);
  const { weights, score = 0 } = await trainSiamese({
    inputs: common.length,
    width: WIDTH,
    steps: STEPS,
    batchPairs: 256,
    learningRate: 0.003,
    budgetMs: siameseBudgetMs ?? DEFAULT_BUDGET_MS,
    seed,
    samplePair(same, random) {
      const { entry, siblings, found } = pick(lessons, random);
      if (same) return [vectorOf(entry), vectorOf(pick(siblings, random))];
      // Half the negatives are look-alikes, and half are anybody.
      const alike = random() < 0.5 && found.length > 0 ? pick(found, random) : undefined;
      const stranger =
        alike?.login !== undefined && alike.login !== entry.login ? alike : pick(lessons, random).entry;
      return [vectorOf(entry), vectorOf(stranger)];
    },
    earlyStopping: {
      everySteps: 50,
      patience: 2,
      score: (embedder) => gainOf(embedder, checks, pool, vectorOf),
    },
    onStep: (step) => onProgress(stage, `step ${step}`),
  });
  return score >= WORTH_KEEPING ? new DenseIndex(pool, { ...inputs, siamese: weights }) : undefined;
}
