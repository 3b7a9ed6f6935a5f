import { Readable } from 'node:stream';
import { threadCount } from '../support/thread-count.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import { ThreadPool } from '../support/thread-pool.js';
import { PackedProfiles, type ProfileList } from '../profiles/packed.js';
import type { Entry } from '../index/entry.js';
import type { HitMemo } from '../index/hit-memo.js';
import type { SearchOptions } from '../index/plan.js';
import { RecordPage } from '../index/record.js';
import type { Shard } from '../index/shard.js';
import { configureNativeLibraries } from '../index/vectors/backends.js';
import { MultiViewScorer, shortlistOf } from '../scoring/multi-view-scorer.js';
import type { Candidate, Scorer, Shortlist } from '../scoring/scorer.js';
import { EncoderIndex } from '../scoring/siamese/encoder-index.js';
import type { Siamese } from '../scoring/siamese/siamese.js';
import {
  type Batch,
  cookiesIn,
  cookiesOf,
  ONE_THREAD,
  type OnCookies,
  type Threads,
} from '../scoring/threads.js';
import type { ScoringTasks, Stage } from './scoring-thread.js';

/** Below this many cookies, workers cost more than they save. */
const WORTH_WORKERS = 8000;
const TASK_COOKIES = 1000;
/** So many tasks are under way for each worker, so that none waits while this thread takes a result. */
const TASKS_AHEAD = 3;

/** Where each task's cookies start. */
function startsOf(cookies: number): number[] {
  return Array.from({ length: Math.ceil(cookies / TASK_COOKIES) }, (_, task) => task * TASK_COOKIES);
}

/** Does the long steps on a pool of workers. Call `stop` at the end. */
export class WorkerThreads implements Threads {
  private readonly workers: ThreadPool<ScoringTasks>;
  private stages = 0;
  /** Tasks that nothing waits for but to hear whether they failed. */
  private readonly underWay: Promise<void>[] = [];

  constructor(readonly count: number) {
    configureNativeLibraries();
    this.workers = new ThreadPool(new URL('scoring-thread.js', import.meta.url), count);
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

  /** It leaves one worker's core to this thread, which goes on training. */
  rankAhead(shard: Shard, memo: HitMemo, options: SearchOptions, entries: readonly Entry[]): void {
    const stage = { ...this.stageOf(shard, options), memo: memo.share() };
    const slots = entries.filter(({ setAside }) => setAside === undefined).map(({ slot }) => slot);
    for (let lane = 0, lanes = this.count - 1; lane < lanes; lane++) {
      const own = slots.filter((_, at) => Math.floor(at / TASK_COOKIES) % lanes === lane);
      const task = this.workers.run('rank', { stage, slots: own });
      // It is looked at later than it may fail.
      task.catch(() => undefined);
      this.underWay.push(task);
    }
  }

  async encode(shard: Shard, siamese: Siamese): Promise<void> {
    if (!(siamese instanceof EncoderIndex)) return ONE_THREAD.encode(shard, siamese);
    const { slots } = shard.records;
    const stage = { ...this.stageOf(shard, siamese.part), vectors: siamese.index.share(slots) };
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
    const vectors =
      finders.siamese instanceof EncoderIndex ? finders.siamese.index.share(records.slots) : undefined;
    const stage = { ...this.stageOf(shard, part), vectors, memo: finders.memo?.share() };

    const score = async ({ cookieIds, atLeast }: Batch): Promise<Shortlist[]> => {
      const slots = cookieIds.flatMap((cookieId) => shard.slotOf(cookieId) ?? []);
      const numbers = await this.workers.run('shortlist', { stage, slots, atLeast });
      let at = 0;
      return slots.map((slot) => {
        const candidates: Candidate[] = [];
        for (let left = numbers[at++]; left > 0; left--)
          candidates.push({
            cookieId: records.cookieId(numbers[at++]),
            events: numbers[at++] | 0,
            score: numbers[at++],
          });
        return shortlistOf(records.entry(slot), candidates);
      });
    };
    const shortlists: Shortlist[] = [];
    const total = cookiesIn(batches);
    for await (const some of this.inOrder(batches, score)) {
      shortlists.push(...some);
      onProgress?.(cookiesOf(shortlists.length, total));
    }
    await Promise.all(this.underWay);
    return shortlists;
  }

  stop(): Promise<void> {
    return this.workers.stop();
  }

  private inOrder<Item, Result>(
    items: readonly Item[],
    run: (item: Item) => Promise<Result>,
  ): AsyncIterable<Result> {
    return Readable.from(items).map(run, { concurrency: TASKS_AHEAD * this.count });
  }

  private stageOf(shard: Shard, part: object): Stage {
    const text = Buffer.from(JSON.stringify({ background: shard.background, part }));
    const json = new Uint8Array(new SharedArrayBuffer(text.length));
    json.set(text);
    return { id: this.stages++, shard: shard.share(), json };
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
