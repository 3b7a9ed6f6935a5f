import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { threadCount } from '../support/thread-count.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import { ThreadPool } from '../support/thread-pool.js';
import { PackedProfiles, type ProfileList } from '../profiles/packed.js';
import type { Entry } from '../index/entry.js';
import type { HitMemo } from '../index/hit-memo.js';
import type { SearchOptions } from '../index/plan.js';
import { RecordPage } from '../index/record.js';
import type { Records } from '../index/records.js';
import type { Shard } from '../index/shard.js';
import { configureNativeLibraries } from '../index/vectors/backends.js';
import { sharedInts } from '../index/shared-arrays.js';
import { BulkShortlist, type CandidateAt } from '../scoring/bulk-shortlist.js';
import type { PairSample, Sampling } from '../scoring/pair-sampler.js';
import type { Finders } from '../scoring/search.js';
import { chunksOf } from '../support/chunks.js';
import type { BoostOptions } from '../support/ml/boosting.js';
import type { Forest } from '../support/ml/forest.js';
import type { Table } from '../support/ml/table.js';
import { isSearched, MultiViewScorer } from '../scoring/multi-view-scorer.js';
import type { Scorer, Shortlist } from '../scoring/scorer.js';
import { EncoderIndex } from '../scoring/siamese/encoder-index.js';
import type { Siamese } from '../scoring/siamese/siamese.js';
import {
  BATCH,
  type Batch,
  cookiesIn,
  cookiesOf,
  ONE_THREAD,
  type OnCookies,
  type Threads,
} from '../scoring/threads.js';
import type { Listed, ScoringTasks, Stage } from './scoring-thread.js';

/** Below this many cookies, workers cost more than they save. */
const WORTH_WORKERS = 8000;
const TASK_COOKIES = 1000;
/** So many tasks are under way for each worker, so that none waits while this thread takes a result. */
const TASKS_AHEAD = 3;

/** Where each task's cookies start. */
function startsOf(cookies: number): number[] {
  return Array.from({ length: Math.ceil(cookies / TASK_COOKIES) }, (_, task) => task * TASK_COOKIES);
}

/** Turns slots into cookies as they are now. What it returns does not hold on to the records. */
function candidateReader(records: Records): (listed: Listed) => CandidateAt {
  const cookieIds: string[] = [];
  const events = new Int32Array(records.slots);
  for (let slot = 0; slot < records.slots; slot++) {
    cookieIds.push(records.has(slot) ? records.cookieId(slot) : '');
    if (records.has(slot)) events[slot] = records.events(slot);
  }
  return ({ others, scores }) =>
    (at) => ({ cookieId: cookieIds[others[at]], events: events[others[at]], score: scores[at] });
}

/** Does the long steps on a pool of workers. Call `stop` at the end. */
export class WorkerThreads implements Threads {
  private pool: ThreadPool<ScoringTasks> | undefined;
  private stages = 0;
  /** What the workers hold from the last stage: see `Stage.contents`. */
  private held: { contents: number; shard: Shard; changes: number; siamese?: Siamese } | undefined;

  constructor(readonly count: number) {
    configureNativeLibraries();
    // They load their code while this thread prepares their work.
    this.pool = this.workers;
  }

  private get workers(): ThreadPool<ScoringTasks> {
    return (this.pool ??= new ThreadPool(new URL('scoring-thread.js', import.meta.url), this.count));
  }

  async fill(shard: Shard, profiles: ProfileList, onProgress?: OnCookies): Promise<void> {
    if (!(profiles instanceof PackedProfiles)) return ONE_THREAD.fill(shard, profiles, onProgress);
    const views = shard.views.map(({ name }) => name);
    const pack = (start: number): Promise<Int32Array> =>
      this.workers.run('pack', { views, slice: profiles.slice(start, start + TASK_COOKIES) });
    for await (const ints of this.inOrder(startsOf(profiles.length), pack)) {
      for (const entry of new RecordPage(ints).entries()) shard.insert(entry);
      onProgress?.(cookiesOf(shard.size, profiles.length));
    }
  }

  async rankMeanwhile<Result>(
    shard: Shard,
    memo: HitMemo,
    options: SearchOptions,
    entries: readonly Entry[],
    work: () => Promise<Result>,
  ): Promise<Result> {
    const stage = this.stageOf(shard, options, { memo });
    const slots = Int32Array.from(entries.filter(isSearched), ({ slot }) => slot);
    const next = sharedInts(1);
    // One worker's core is left to this thread.
    const lanes = Array.from({ length: this.count - 1 }, () =>
      this.workers.run('rank', { stage, slots, next }),
    );
    const [result] = await Promise.all([
      setImmediate()
        .then(work)
        .finally(() => Atomics.store(next, 0, slots.length)),
      ...lanes,
    ]);
    return result;
  }

  sample(
    shard: Shard,
    sampling: Sampling,
    finders: Finders,
    slots: readonly number[],
  ): AsyncIterable<PairSample> {
    const stage = this.stageOf(shard, sampling, finders);
    return this.inOrder([...chunksOf(slots, BATCH)], (some) =>
      this.workers.run('sample', { stage, slots: some }),
    );
  }

  fit(table: Table, options: Partial<BoostOptions>): Promise<Forest> {
    return this.workers.run('fit', { table, options });
  }

  async encode(shard: Shard, siamese: Siamese): Promise<void> {
    if (!(siamese instanceof EncoderIndex)) return ONE_THREAD.encode(shard, siamese);
    const { slots } = shard.records;
    const stage = this.stageOf(shard, siamese.part, { siamese });
    const encode = (firstSlot: number): Promise<void> =>
      this.workers.run('encode', { stage, firstSlot, endSlot: firstSlot + TASK_COOKIES });
    await Promise.all(startsOf(slots).map(encode));
  }

  async shortlist(scorer: Scorer, batches: Batch[], onProgress?: OnCookies): Promise<Shortlist[]> {
    // The neighbours of format 1 depend on the order in which their index was filled.
    if (!(scorer instanceof MultiViewScorer) || scorer.part.dense)
      return ONE_THREAD.shortlist(scorer, batches, onProgress);
    const { shard, part, finders } = scorer;
    const { records } = shard;
    const stage = this.stageOf(shard, part, finders);
    const candidatesOf = candidateReader(records);

    const score = async ({ cookieIds, atLeast }: Batch): Promise<Shortlist[]> => {
      const slots = cookieIds.flatMap((cookieId) => shard.slotOf(cookieId) ?? []);
      const listed = await this.workers.run('shortlist', { stage, slots, atLeast });
      const [{ ends }, candidateAt] = [listed, candidatesOf(listed)];
      return slots.map(
        (slot, at) => new BulkShortlist(records.entry(slot), candidateAt, ends[at - 1] ?? 0, ends[at]),
      );
    };
    const shortlists: Shortlist[] = [];
    const total = cookiesIn(batches);
    for await (const some of this.inOrder(batches, score)) {
      shortlists.push(...some);
      onProgress?.(cookiesOf(shortlists.length, total));
    }
    return shortlists;
  }

  async rest(): Promise<void> {
    await this.stop();
    this.pool = this.held = undefined;
  }

  async stop(): Promise<void> {
    await this.pool?.stop();
  }

  private inOrder<Item, Result>(
    items: readonly Item[],
    run: (item: Item) => Promise<Result>,
  ): AsyncIterable<Result> {
    return Readable.from(items).map(run, { concurrency: TASKS_AHEAD * this.count });
  }

  private stageOf(shard: Shard, part: object, { siamese, memo }: Finders): Stage {
    const text = Buffer.from(JSON.stringify({ background: shard.background, part }));
    const json = new Uint8Array(new SharedArrayBuffer(text.length));
    json.set(text);
    const vectors = siamese instanceof EncoderIndex ? siamese.index.share(shard.records.slots) : undefined;
    // Its lists of neighbours must exist before they can be shared.
    if (siamese) memo?.neighbours(siamese.neighbours);
    const shared = shard.share();
    const id = this.stages++;
    if (this.held?.shard !== shard || this.held.changes !== shared.changes)
      this.held = { contents: id, shard, changes: shared.changes };
    if (siamese && (this.held.siamese ??= siamese) !== siamese)
      this.held = { ...this.held, contents: id, siamese };
    return { id, contents: this.held.contents, shard: shared, json, vectors, memo: memo?.share() };
  }
}

/** Gives `work` the threads that suit so many cookies: as many workers as the settings allow, or none. */
export async function withThreads<Result>(
  cookies: number,
  settings: ThreadSettings,
  work: (threads: Threads) => Promise<Result>,
): Promise<Result> {
  const count = threadCount(settings);
  if (cookies < WORTH_WORKERS || count < 2) return work(ONE_THREAD);
  const threads = new WorkerThreads(count);
  return work(threads).finally(() => threads.stop());
}
