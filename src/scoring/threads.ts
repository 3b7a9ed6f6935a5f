import { countsIn, type ProfileList } from '../profiles/packed.js';
import type { Headway } from '../support/headway.js';
import { type Entry, EntryPacker } from '../index/entry.js';
import type { HitMemo } from '../index/hit-memo.js';
import type { SearchOptions } from '../index/plan.js';
import type { Shard } from '../index/shard.js';
import { chunksOf } from '../support/chunks.js';
import { type BoostOptions, trainForest } from '../support/ml/boosting.js';
import type { Forest } from '../support/ml/forest.js';
import type { Table } from '../support/ml/table.js';
import { BulkShortlist } from './bulk-shortlist.js';
import { type PairSample, PairSampler, type Sampling } from './pair-sampler.js';
import type { Scorer, Shortlist } from './scorer.js';
import type { Finders } from './search.js';
import type { Siamese } from './siamese/siamese.js';

export const BATCH = 256;

export interface Batch {
  cookieIds: string[];
  atLeast: number;
}

export type OnCookies = (headway: Headway) => void;

export function cookiesOf(done: number, total: number): Headway {
  return { done, total, unit: 'cookie' };
}

export function cookiesIn(batches: readonly Batch[]): number {
  return batches.reduce((sum, { cookieIds }) => sum + cookieIds.length, 0);
}

/** Does the long steps of a batch, with whatever threads it has. Any number of threads gives the same results. */
export interface Threads {
  readonly count: number;
  /** Adds the profiles to the shard, in order. */
  fill(shard: Shard, profiles: ProfileList, onProgress?: OnCookies): Promise<void>;
  /** While this thread does `work`, the others may fill in the memo for these entries, so the shard must not change. */
  rankMeanwhile<Result>(
    shard: Shard,
    memo: HitMemo,
    options: SearchOptions,
    entries: readonly Entry[],
    work: () => Promise<Result>,
  ): Promise<Result>;
  /** A sample of the pairs of each batch of these slots, in order. */
  sample(
    shard: Shard,
    sampling: Sampling,
    finders: Finders,
    slots: readonly number[],
  ): Iterable<PairSample> | AsyncIterable<PairSample>;
  fit(table: Table, options: Partial<BoostOptions>): Promise<Forest>;
  /** Adds the whole shard to an empty index. */
  encode(shard: Shard, siamese: Siamese): Promise<void>;
  /** Scores batches of cookies, and returns their shortlists in order. */
  shortlist(scorer: Scorer, batches: Batch[], onProgress?: OnCookies): Promise<Shortlist[]>;
  /** Gives back the memory of the other threads, which start afresh if there is more to do. */
  rest(): Promise<void>;
}

/** Anonymous cookies come first, and get at least `atLeast` candidates where so many can be found. */
export function batchesOf(
  cookies: readonly { cookieId: string; login: string | undefined }[],
  atLeast: number,
): Batch[] {
  return [true, false].flatMap((anonymous) => {
    const ids = cookies
      .filter(({ login }) => (login === undefined) === anonymous)
      .map(({ cookieId }) => cookieId);
    return Array.from({ length: Math.ceil(ids.length / BATCH) }, (_, at) => ({
      cookieIds: ids.slice(at * BATCH, (at + 1) * BATCH),
      atLeast: anonymous ? atLeast : 0,
    }));
  });
}

export const ONE_THREAD: Threads = {
  count: 1,
  async fill(shard, profiles, onProgress) {
    const packer = new EntryPacker(shard.views);
    for (const profile of countsIn(profiles)) {
      shard.insert(packer.pack(profile));
      if (shard.size % BATCH === 0) onProgress?.(cookiesOf(shard.size, profiles.length));
    }
  },
  rankMeanwhile: (_shard, _memo, _options, _entries, work) => work(),
  *sample(shard, sampling, finders, slots) {
    const sampler = new PairSampler(shard, sampling, finders);
    for (const batch of chunksOf(slots, BATCH)) yield sampler.sample(batch);
  },
  fit: async (table, options) => trainForest(table, options),
  async encode(shard, siamese) {
    for (const entry of shard.entries()) siamese.add(entry);
  },
  async shortlist(scorer, batches, onProgress) {
    const shortlists: Shortlist[] = [];
    const total = cookiesIn(batches);
    for (const { cookieIds, atLeast } of batches) {
      shortlists.push(...BulkShortlist.of(scorer.shortlist(cookieIds, atLeast)));
      onProgress?.(cookiesOf(shortlists.length, total));
    }
    return shortlists;
  },
  async rest() {},
};
