import type { Profile } from '../../profiles/profile.js';
import { type Random, shuffle } from '../../support/random.js';
import { LEAST_HOLDERS } from '../../index/background.js';
import { type Entry, EntryPacker } from '../../index/entry.js';
import type { Pool } from './pool.js';
import type { Comparer } from './comparer.js';
import type { Tokens, TruePair } from './contrastive.js';
import { eachToken, sliceKey, TIME_SLICES } from '../../scoring/siamese/encoder.js';
import { KeyTable } from '../../index/key-table.js';
import { evenSample } from './choose-views.js';
import { halvesOf } from './halves.js';
import { learnViewWeights } from './search-stage.js';

const MOST_KEYS = 4096;
const LEAST_TIME_WEIGHT = 0.03;
/** About the weight of a fairly rare key. */
const TIME_WEIGHT = 3;
const VOCABULARY_COOKIES = 4000;
const LABELLED_COOKIES = 9000;
/** The share of a cookie's keys that is dropped each time it is shown. */
const DROPOUT = 0.2;
const BATCH_PAIRS = 128;

export interface Vocabulary {
  keys: number[];
  /** By key. */
  views: number[];
  weights: number[];
  /** So many of the first are real keys, whose rows are learnt. The rest are slices of time. */
  learnt: number;
}

/** The commonest keys, and then the slices of those timed views that true pairs often share. */
export function vocabularyOf(pool: Pool, viewWeights: readonly number[]): Vocabulary {
  const { views } = pool;
  const viewOf = new Map<number, number>();
  for (const { data } of evenSample(pool.all(), VOCABULARY_COOKIES)) {
    for (let view = 0, at = 2 * views.length; view < views.length; view++) {
      for (; at < data[view]; at++)
        if (!views[view].timed && !views[view].mostHolders && pool.holders(data[at]) >= LEAST_HOLDERS)
          viewOf.set(data[at], view);
    }
  }
  const keys = Array.from(viewOf.keys(), (key) => ({ key, held: pool.holders(key) }))
    .sort((a, b) => b.held - a.held || a.key - b.key)
    .slice(0, MOST_KEYS)
    .map(({ key }) => key);
  const timed = [...views.keys()].filter(
    (view) => views[view].timed && !('parts' in views[view]) && viewWeights[view] >= LEAST_TIME_WEIGHT,
  );
  const slices = timed.flatMap((view) =>
    Array.from({ length: TIME_SLICES }, (_, slice) => ({ view, key: sliceKey(view, slice) })),
  );
  return {
    keys: [...keys, ...slices.map(({ key }) => key)],
    views: [...keys.map((key) => viewOf.get(key) ?? 0), ...slices.map(({ view }) => view)],
    weights: [...keys.map((key) => pool.idf(key) ** 0.75), ...slices.map(() => TIME_WEIGHT)],
    learnt: keys.length,
  };
}

/** A cookie of the pool, with two or more cookies of its person. A pair is the first of those and any other. */
export interface Lesson {
  entry: Entry;
  person: number;
  cookies: Entry[];
  /** By view: the chance that one side of the pair may keep it. */
  shown?: number[];
}

/**
 * Two halves of one cookie are a true pair that needs no login. They share a device and much else that two cookies
 * seldom do, so each view is hidden as often as it takes to make it as telling as `viewWeights` say it really is.
 */
export function halfLessons(
  pool: Pool,
  profiles: readonly Profile[],
  viewWeights: readonly number[],
): Lesson[] {
  // Halves never share their time, which says nothing of real pairs.
  const packer = new EntryPacker(pool.views, ({ timed }) => !timed);
  const lessons = profiles.flatMap((profile, person) => {
    const entry = pool.get(profile.cookieId) as Entry;
    const halves = entry.setAside === undefined ? halvesOf(profile) : undefined;
    return halves ? [{ entry, person, cookies: halves.map((half) => packer.pack(half)) }] : [];
  });
  const ofHalves = learnViewWeights(
    pool,
    evenSample(lessons, 1000).map(({ cookies }) => cookies),
  );
  const shown = viewWeights.map((weight, view) => weight / ofHalves[view]);
  return lessons.map((lesson) => ({ ...lesson, shown }));
}

export function loginLessons(pool: Pool, labelled: readonly Entry[]): Lesson[] {
  const withPartners = labelled.filter(({ login = '' }) => pool.withLogin(login).size > 1);
  return evenSample(withPartners, LABELLED_COOKIES).map((entry) => ({
    entry,
    person: entry.person,
    cookies: [entry, ...[...pool.withLogin(entry.login ?? '')].filter((other) => other !== entry)],
  }));
}

/** Draws batches of true pairs. Each pair brings one of its look-alikes in the index along, as a hard negative. */
export class Batches {
  private readonly rows: KeyTable;
  private readonly lookAlikes = new Map<Entry, Entry[]>();
  private readonly tokens = new Map<Entry, Tokens>();

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly pool: Pool,
    private readonly comparer: Comparer,
    private readonly random: Random,
  ) {
    this.rows = new KeyTable(vocabulary.keys);
  }

  /** About `epochs` passes over the lessons, in at most `most` batches. */
  *of(lessons: readonly Lesson[], epochs: number, most: number): Generator<TruePair[]> {
    const byEntry = new Map(lessons.map((lesson) => [lesson.entry, lesson]));
    const size = Math.min(BATCH_PAIRS, lessons.length);
    for (let left = Math.min(most, Math.ceil((epochs * lessons.length) / size)); left > 0; left--) {
      const batch: Lesson[] = [];
      while (batch.length < size) {
        const lesson = this.pick(lessons);
        const alike = this.lookAlikesOf(lesson.entry).filter((other) => byEntry.has(other));
        batch.push(lesson, byEntry.get(this.pick(alike)) ?? this.pick(lessons));
      }
      yield batch.map((lesson) => this.pairOf(lesson));
    }
  }

  private lookAlikesOf(entry: Entry): Entry[] {
    const found = this.lookAlikes.get(entry) ?? this.comparer.candidates(entry);
    this.lookAlikes.set(entry, found);
    return found;
  }

  private pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.random() * items.length)];
  }

  private pairOf({ person, cookies, shown }: Lesson): TruePair {
    const [left, right] = shuffle([cookies[0], this.pick(cookies.slice(1))], this.random);
    return {
      person,
      sides: [
        this.thinned(left),
        this.thinned(
          right,
          shown?.map((chance) => this.random() < chance),
        ),
      ],
    };
  }

  private thinned(entry: Entry, shown?: boolean[]): Tokens {
    const all = this.tokensOf(entry);
    const [rows, values]: number[][] = [[], []];
    for (let at = 0; at < all.rows.length; at++) {
      if (shown?.[this.vocabulary.views[all.rows[at]]] === false || this.random() < DROPOUT) continue;
      rows.push(all.rows[at]);
      values.push(all.values[at]);
    }
    return { rows, values };
  }

  /** In order of row, so that a model does not depend on the order of tokens in bags. */
  private tokensOf(entry: Entry): Tokens {
    let tokens = this.tokens.get(entry);
    if (tokens === undefined) {
      const values = new Map<number, number>();
      eachToken(entry, this.pool.views, this.rows, (row, value) =>
        values.set(row, (values.get(row) ?? 0) + value),
      );
      const rows = new Int32Array(values.keys()).sort();
      tokens = {
        rows,
        values: Array.from(rows, (row) => (values.get(row) ?? 0) * this.vocabulary.weights[row]),
      };
      this.tokens.set(entry, tokens);
    }
    return tokens;
  }
}
