import type { Headway } from '../../support/headway.js';
import { setImmediate } from 'node:timers/promises';
import { type Range, within } from '../../support/ml/committee.js';
import type { ProfileList } from '../../profiles/packed.js';
import { seededRandom } from '../../support/random.js';
import { LEAST_HOLDERS } from '../../index/background.js';
import type { Entry } from '../../index/entry.js';
import type { Pool } from './pool.js';
import type { Comparer } from './comparer.js';
import { loadTensorFlow } from '../../index/vectors/backends.js';
import { centreOf, cluster } from '../../index/vectors/clusters.js';
import { Learner, type Moved, type TruePair, type Weights } from './contrastive.js';
import { Encoder, type EncoderPart, toBase64, UNIT } from '../../scoring/siamese/encoder.js';
import { evenSample } from './choose-views.js';
import {
  Batches,
  halfLessons,
  type Lesson,
  loginLessons,
  type Vocabulary,
  vocabularyOf,
} from './encoder-lessons.js';
import { HELD_OUT, LARGE_POOL } from './folds.js';
import { missesOf, shareOf, shareRegained } from './misses.js';

const DEFAULT_BUDGET_MS = 60_000;
const STAGE = 'Training the Siamese network';
const CELL_COOKIES = 256;
const MOST_CELLS = 2048;
/** Each centre is the mean of at least half as many cookies, so it holds nothing of any one. */
const COOKIES_A_CENTRE = 2 * LEAST_HOLDERS;
/** Where the inverted index misses this share of true pairs, the encoder is worth more time and memory. */
const MUCH_MISSED = 0.25;
/** A large pool does without neighbours unless they bring back this share of all true pairs. The encoder then only compares. */
const WORTH_A_SEARCH = 0.02;
const CHECKED_BATCHES = 3;
const HALVES_SHARE = 0.6;
/** A round on logins is kept if it gains this share as much on people whom it never saw. Rows can hold more by heart. */
const CARRIED_OVER = { rows: 0.6, lengths: 0.3 };
const NOBODY: Range = [0, 0];

interface Effort {
  size: Pick<EncoderPart, 'memberWidth' | 'probes' | 'neighbours'>;
  /** How many cookies are looked at for halves, and the most steps that are taken on them. */
  halvedCookies: number;
  halfSteps: number;
  /** On logins: the most steps in a round, and the most rounds. */
  roundSteps: number;
  rounds: number;
}

const WIDE: Effort = {
  size: { memberWidth: 128, probes: 8, neighbours: 48 },
  halvedCookies: 8000,
  halfSteps: 200,
  roundSteps: 16,
  rounds: 6,
};
const NARROW: Effort = {
  size: { memberWidth: 32, probes: 2, neighbours: 6 },
  halvedCookies: 1500,
  halfSteps: 20,
  roundSteps: 8,
  rounds: 1,
};

export interface EncoderOptions {
  seed: number;
  siameseBudgetMs?: number;
  onProgress(this: void, stage: string, headway?: Headway): void;
}

export interface EncoderData {
  pool: Pool;
  /** Those that the pool holds. */
  profiles: ProfileList;
  labelled: readonly Entry[];
  viewWeights: readonly number[];
  /** Searches the inverted index. */
  comparer: Comparer;
}

/**
 * Learns from halves, and then from logins only as far as that holds for other people too. So it knows nobody by heart,
 * and the classifier can be trained on the same logins.
 */
async function trainWeights(
  { pool, profiles, viewWeights, comparer }: EncoderData,
  vocabulary: Vocabulary,
  lessons: Lesson[],
  { size, halvedCookies, halfSteps, roundSteps, rounds }: Effort,
  { seed, siameseBudgetMs = DEFAULT_BUDGET_MS, onProgress }: EncoderOptions,
): Promise<Weights> {
  const tf = await loadTensorFlow();
  const began = performance.now();
  const random = seededRandom(seed);
  const batches = new Batches(vocabulary, pool, comparer, random);
  let steps = 0;
  const learn = async (learner: Learner, source: Iterable<TruePair[]>, moved: Moved): Promise<void> => {
    for (const batch of source) {
      if (performance.now() - began > (moved === 'rows' ? HALVES_SHARE : 1) * siameseBudgetMs) return;
      learner.step(batch, moved);
      onProgress(STAGE, { done: ++steps, unit: 'step' });
      await setImmediate();
    }
  };

  // Random rows make a start at which the cosine is roughly that of TF-IDF.
  const start = {
    table: new Float32Array(vocabulary.keys.length * size.memberWidth).map(() => 0.3 * (random() - 0.5)),
    gains: Float32Array.from(viewWeights, (weight) => Math.sqrt(weight + 0.05)),
  };
  const halves = halfLessons(pool, evenSample(profiles, halvedCookies), viewWeights);
  const onHalves = new Learner(tf, vocabulary.views, start);
  await learn(onHalves, batches.of(halves, 12, halfSteps), 'rows');
  const onGains = new Learner(tf, vocabulary.views, onHalves.weights);
  await learn(onGains, batches.of(lessons, 3, roundSteps), 'gains');

  const [seen, unseen] = [false, true].map((isHeld) =>
    lessons.filter(({ person }) => within(person, HELD_OUT) === isHeld),
  );
  const checks = [seen, unseen].map((some) => [...batches.of(some, 4, CHECKED_BATCHES)]);
  const lossesOf = (learner: Learner): number[] =>
    checks.map((some) => some.reduce((sum, batch) => sum + learner.loss(batch) / some.length, 0));
  let kept = onGains.weights;
  for (const moved of ['rows', 'lengths'] as const) {
    const learner = new Learner(tf, vocabulary.views, kept);
    let before = lossesOf(learner);
    for (let round = 0; round < rounds; round++) {
      await learn(learner, batches.of(seen, 1.5, roundSteps), moved);
      const after = lossesOf(learner);
      const [onSeen, onUnseen] = [before[0] - after[0], before[1] - after[1]];
      if (onUnseen <= CARRIED_OVER[moved] * Math.max(0, onSeen)) break;
      [kept, before] = [structuredClone(learner.weights), after];
    }
  }
  return kept;
}

/** Folds the keys' weights and the views' gains into the rows, and rounds each row to bytes and a scale. */
function packRows(
  learnt: Weights,
  { keys, views, weights }: Vocabulary,
  width: number,
): Pick<EncoderPart, 'scales' | 'table'> {
  const table = new Int8Array(keys.length * width);
  const peaks = keys.map((_, row) => {
    const values = learnt.table.subarray(row * width, (row + 1) * width);
    const peak = Math.max(1e-9, ...values.map(Math.abs));
    values.forEach((value, at) => (table[row * width + at] = Math.round((UNIT * value) / peak)));
    return peak * learnt.gains[views[row]] * weights[row];
  });
  const highest = Math.max(...peaks);
  return { scales: peaks.map((peak) => Math.round((9999 * peak) / highest)), table: toBase64(table) };
}

function centresOf(pool: Pool, encoder: Encoder): string {
  const cells = Math.min(MOST_CELLS, Math.ceil(pool.size / CELL_COOKIES));
  const sample = evenSample(pool.all(), COOKIES_A_CENTRE * Math.max(cells, 100));
  const vectors = sample.map((entry) => new Float32Array(encoder.encode(entry)));
  const groups = cluster(vectors, Math.max(COOKIES_A_CENTRE, Math.ceil(vectors.length / cells)));
  return toBase64(
    Int8Array.from(
      groups.flatMap((group) => [...centreOf(vectors, group)]),
      (value) => Math.round(UNIT * value),
    ),
  );
}

/** Undefined if it is switched off, or if no key is common enough to enter a model. */
export async function trainEncoder(
  data: EncoderData,
  options: EncoderOptions,
): Promise<EncoderPart | undefined> {
  if (options.siameseBudgetMs === 0) return undefined;
  const { pool, labelled, comparer } = data;
  const vocabulary = vocabularyOf(pool, data.viewWeights);
  if (vocabulary.learnt === 0) return undefined;
  options.onProgress(STAGE);
  const lessons = loginLessons(pool, labelled);
  const misses = missesOf(lessons, comparer);
  const effort = shareOf(misses) >= MUCH_MISSED ? WIDE : NARROW;
  const { size } = effort;
  const weights = await trainWeights(data, vocabulary, lessons, effort, options);
  const network = {
    heldOut: [NOBODY],
    ...size,
    keys: vocabulary.keys,
    ...packRows(weights, vocabulary, size.memberWidth),
  };
  const encoder = new Encoder(network, pool.views);
  const isIdle =
    pool.size > LARGE_POOL && shareRegained(misses, pool, encoder, size.neighbours) < WORTH_A_SEARCH;
  return isIdle
    ? { ...network, probes: 0, neighbours: 0, centres: '' }
    : { ...network, centres: centresOf(pool, encoder) };
}
