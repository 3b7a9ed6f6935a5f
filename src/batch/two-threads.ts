import { availableParallelism } from 'node:os';
import { setImmediate as yieldToMessages } from 'node:timers/promises';
import type { CandidateMemo } from '../index/candidate-memo.js';
import type { SearchOptions } from '../index/candidates.js';
import { type Batch, type Threads, ONE_THREAD } from '../scoring/threads.js';
import { type Entry, EntryPacker } from '../index/entry.js';
import { fromColumns } from '../index/entry-columns.js';
import { MultiViewScorer } from '../scoring/multi-view-scorer.js';
import type { Pool } from '../index/pool.js';
import type { Scorer, Shortlist } from '../scoring/scorer.js';
import type { EncodedPool } from '../scoring/siamese/encoded-pool.js';
import { PackedProfiles, type ProfileList } from '../profiles/packed.js';
import { startThread, type Thread } from '../support/thread.js';
import type { HelperApi } from './helper-thread.js';

/** Below this many cookies, a second thread costs more than it saves. */
const WORTH_A_THREAD = 8000;
const PORTION_COOKIES = 1000;
/** The helper is given this many jobs at a time, so that it never waits while this thread does one. */
const JOBS_AHEAD = 4;

interface Jobs<Result> {
  count: number;
  here(job: number): Result;
  /** Undefined if the helper is busy with something long. */
  there: ((job: number) => Promise<Result>) | undefined;
  /** Gets the results in order. */
  take(result: Result): void;
}

/** Whichever thread is free does the next job. */
async function shareOut<Result>(jobs: Jobs<Result>): Promise<void> {
  const results = new Map<number, Result>();
  const away = new Map<number, Promise<unknown>>();
  const failures: unknown[] = [];
  let next = 0;
  const { there } = jobs;
  const send = (job: number, result: Promise<Result>): void => {
    const done = result.then((value) => results.set(job, value) && away.delete(job));
    away.set(
      job,
      done.catch((error: unknown) => failures.push(error)),
    );
  };
  for (let taken = 0; taken < jobs.count;) {
    if (there) while (away.size < JOBS_AHEAD && next < jobs.count) send(next, there(next++));
    await yieldToMessages();
    if (failures.length > 0) throw failures[0];
    if (results.has(taken)) {
      jobs.take(results.get(taken) as Result);
      results.delete(taken++);
    } else if (next < jobs.count) results.set(next, jobs.here(next++));
    else await away.get(taken);
  }
}

/** This thread and a helper. Call `stop` at the end. */
export class TwoThreads implements Threads {
  private readonly helper: Thread<HelperApi> = startThread(new URL('helper-thread.js', import.meta.url));
  private adopted: Pool | undefined;
  private isSearching = false;
  /** Calls whose answers only tell whether they failed. */
  private readonly underWay: Promise<void>[] = [];

  async fill(pool: Pool, profiles: ProfileList): Promise<void> {
    if (!(profiles instanceof PackedProfiles)) return ONE_THREAD.fill(pool, profiles);
    const packer = new EntryPacker(pool.views);
    await shareOut({
      count: Math.ceil(profiles.length / PORTION_COOKIES),
      here(job) {
        const own = profiles.between(job * PORTION_COOKIES, (job + 1) * PORTION_COOKIES);
        return Array.from(own, (profile) => packer.pack(profile));
      },
      there: async (job) => {
        const portion = profiles.portion(job * PORTION_COOKIES, (job + 1) * PORTION_COOKIES);
        return fromColumns(await this.helper.call.pack(pool.viewNames, portion));
      },
      take: (entries) => entries.forEach((entry) => pool.insert(entry)),
    });
  }

  async searchAhead(
    { pool, cells }: CandidateMemo,
    search: SearchOptions,
    entries: readonly Entry[],
  ): Promise<void> {
    this.share(pool);
    const slots = entries.map(({ slot }) => slot);
    this.isSearching = true;
    this.start(this.helper.call.search(cells, search, slots).finally(() => (this.isSearching = false)));
    await yieldToMessages();
  }

  async encode(pool: Pool, encoded: EncodedPool): Promise<void> {
    this.share(pool);
    this.start(this.helper.call.useEncoder(encoded.part));
    const slotsOf = (job: number): [number, number] => [job * PORTION_COOKIES, (job + 1) * PORTION_COOKIES];
    await shareOut({
      count: Math.ceil(pool.entries.length / PORTION_COOKIES),
      here: (job) => encoded.encodeSlots(...slotsOf(job)),
      there: this.isSearching ? undefined : (job) => this.helper.call.encodeSlots(...slotsOf(job)),
      take: (part) => {
        encoded.take(part);
        this.start(this.helper.call.takeEncoded(part));
      },
    });
  }

  async shortlist(
    scorer: Scorer,
    batches: Batch[],
    onProgress?: (cookies: number) => void,
  ): Promise<Shortlist[]> {
    // The neighbours of format 1 depend on the order in which their index was filled.
    if (!(scorer instanceof MultiViewScorer) || scorer.part.dense)
      return ONE_THREAD.shortlist(scorer, batches, onProgress);
    this.share(scorer.pool);
    this.start(this.helper.call.useClassifier(scorer.part));
    const shortlists: Shortlist[] = [];
    await shareOut({
      count: batches.length,
      here: (job) => scorer.choose(batches[job].cookieIds, batches[job].atLeast),
      there: (job) => this.helper.call.choose(batches[job]),
      take(choices) {
        shortlists.push(...scorer.shortlistsOf(choices));
        onProgress?.(shortlists.length);
      },
    });
    await Promise.all(this.underWay);
    return shortlists;
  }

  stop(): Promise<void> {
    return this.helper.stop();
  }

  private share(pool: Pool): void {
    if (this.adopted !== pool) this.start(this.helper.call.adopt(pool.share()));
    this.adopted = pool;
  }

  private start(call: Promise<void>): void {
    // It is looked at later than it may fail.
    call.catch(() => undefined);
    this.underWay.push(call);
  }
}

/** Gives `work` the threads that suit so many cookies. */
export async function withThreads<Result>(
  cookies: number,
  work: (threads: Threads) => Promise<Result>,
): Promise<Result> {
  if (cookies < WORTH_A_THREAD || availableParallelism() < 2) return work(ONE_THREAD);
  const threads = new TwoThreads();
  return work(threads).finally(() => threads.stop());
}
