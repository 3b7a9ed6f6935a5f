import type { Headway } from '../../support/headway.js';
import { setImmediate } from 'node:timers/promises';
import { within } from '../../support/ml/committee.js';
import type { ProfileList } from '../../profiles/packed.js';
import { seededRandom } from '../../support/random.js';
import { LEAST_HOLDERS } from '../../index/background.js';
import type { Entry } from '../../index/entry.js';
import type { Pool } from './pool.js';
import type { Comparer } from './comparer.js';
import { loadTensorFlow } from '../../index/vectors/backends.js';
import { centreOf, cluster } from '../../index/vectors/clusters.js';
import { Learner, type TruePair, type Weights } from './contrastive.js';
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
import { THIRDS } from './folds.js';

const DEFAULT_BUDGET_MS = 60_000;
const STAGE = 'Training the Siamese network';
const CELL_COOKIES = 256;
const MOST_CELLS = 2048;
/** Each centre is the mean of at least half as many cookies, so it holds nothing of any one. */
const COOKIES_A_CENTRE = 2 * LEAST_HOLDERS;
/** Where the inverted index misses this share of true pairs, the encoder is worth more time and memory. */
const MUCH_MISSED = 0.25;
const CHECKED_COOKIES = 400;

interface Effort {
  size: Pick<EncoderPart, 'memberWidth' | 'probes' | 'neighbours'>;
  /** How many cookies are looked at for halves, and the most steps that are taken on them. */
  halvedCookies: number;
  halfSteps: number;
  /** For each member: the most steps in a round on logins, and the most rounds. */
  roundSteps: number;
  rounds: number;
}

const WIDE: Effort = {
  size: { memberWidth: 64, probes: 8, neighbours: 48 },
  halvedCookies: 8000,
  halfSteps: 150,
  roundSteps: 16,
  rounds: 8,
};
const NARROW: Effort = {
  size: { memberWidth: 16, probes: 2, neighbours: 6 },
  halvedCookies: 1500,
  halfSteps: 20,
  roundSteps: 6,
  rounds: 2,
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

/** Pre-trains on halves, and then tunes one member for each third of the people on the logins of the others. */
async function trainMembers(
  { pool, profiles, viewWeights, comparer }: EncoderData,
  vocabulary: Vocabulary,
  lessons: Lesson[],
  { size, halvedCookies, halfSteps, roundSteps, rounds }: Effort,
  { seed, siameseBudgetMs = DEFAULT_BUDGET_MS, onProgress }: EncoderOptions,
): Promise<Weights[]> {
  const tf = await loadTensorFlow();
  const began = performance.now();
  const random = seededRandom(seed);
  const batches = new Batches(vocabulary, pool, comparer, random);
  let steps = 0;
  /** Each of the four parts of training has a quarter of the budget, and what those before it left. */
  const learn = async (
    learner: Learner,
    source: Iterable<TruePair[]>,
    moved: 'gains' | 'all',
    part: number,
  ): Promise<void> => {
    for (const batch of source) {
      if (performance.now() - began > (siameseBudgetMs * part) / (THIRDS.length + 1)) return;
      learner.step(batch, moved);
      onProgress(STAGE, { done: ++steps, unit: 'step' });
      await setImmediate();
    }
  };

  // Random rows make a start at which the cosine is roughly that of TF-IDF.
  const trunk = new Learner(tf, vocabulary.views, {
    table: new Float32Array(vocabulary.keys.length * size.memberWidth).map(() => 0.3 * (random() - 0.5)),
    gains: Float32Array.from(viewWeights, (weight) => Math.sqrt(weight + 0.05)),
  });
  const halves = halfLessons(pool, evenSample(profiles, halvedCookies), viewWeights);
  await learn(trunk, batches.of(halves, 5, halfSteps), 'all', 1);

  const members: Weights[] = [];
  for (const [member, range] of THIRDS.entries()) {
    const own = lessons.filter(({ person }) => !within(person, range));
    const checks = [
      ...batches.of(
        lessons.filter(({ person }) => within(person, range)),
        2,
        Math.ceil(roundSteps / 4),
      ),
    ];
    const learner = new Learner(tf, vocabulary.views, trunk.snapshot(), vocabulary.learnt);
    const measure = (): { loss: number; weights: Weights } => ({
      loss: checks.reduce((sum, batch) => sum + learner.loss(batch), 0),
      weights: learner.snapshot(),
    });
    // A few hundred logins can set the views' gains, but rows would only learn them by heart.
    await learn(learner, batches.of(own, 3, roundSteps), 'gains', member + 2);
    let best = measure();
    for (let round = 0; round < rounds; round++) {
      await learn(learner, batches.of(own, 1.5, roundSteps), 'all', member + 2);
      const next = measure();
      if (next.loss >= best.loss) break;
      best = next;
    }
    members.push(best.weights);
  }
  return members;
}

/** Folds the keys' weights and the views' gains into the rows, and rounds each row to bytes and a scale. */
function packRows(
  members: Weights[],
  { keys, views, weights }: Vocabulary,
  width: number,
): Pick<EncoderPart, 'scales' | 'table'> {
  const table = new Int8Array(keys.length * members.length * width);
  const values = new Float64Array(members.length * width);
  const peaks = keys.map((_, row) => {
    let peak = 1e-9;
    members.forEach((member, place) => {
      const factor = member.gains[views[row]] * weights[row];
      for (let unit = 0; unit < width; unit++) {
        const value = (values[place * width + unit] = member.table[row * width + unit] * factor);
        peak = Math.max(peak, Math.abs(value));
      }
    });
    values.forEach((value, at) => (table[row * values.length + at] = Math.round((UNIT * value) / peak)));
    return peak;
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

function shareMissed(lessons: Lesson[], comparer: Comparer): number {
  const checks = evenSample(lessons, CHECKED_COOKIES);
  const missed = checks.map(({ entry, cookies }) => {
    const found = comparer.candidates(entry);
    return cookies.slice(1).filter((other) => !found.includes(other)).length / (cookies.length - 1);
  });
  return missed.reduce((sum, share) => sum + share, 0) / checks.length;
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
  const effort = shareMissed(lessons, comparer) >= MUCH_MISSED ? WIDE : NARROW;
  const { size } = effort;
  const members = await trainMembers(data, vocabulary, lessons, effort, options);
  const network = {
    heldOut: THIRDS,
    ...size,
    keys: vocabulary.keys,
    ...packRows(members, vocabulary, size.memberWidth),
  };
  return { ...network, centres: centresOf(pool, new Encoder(network, pool.views)) };
}
