// Scores against the shared pool's current index, off the thread that talks to Kafka, on a connection of its own.
import { TripstitchError } from '../../../errors.js';
import type { Candidate, Explanation, Shortlist } from '../../../matching/scorer.js';
import { encodeEntry, VERSION_BYTES } from '../../../matching/stored/entry-codec.js';
import { entryNameOf } from '../../../matching/stored/index.js';
import type { PoolState } from '../../../matching/stored/loader.js';
import { type Outcome, StoredScorer } from '../../../matching/stored/stored-scorer.js';
import { previewed } from '../../../model/live-scorer.js';
import type { Profile } from '../../../profiles/profile.js';
import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { RedisSettings } from '../../../settings/groups/redis.js';
import { serve } from '../../../thread.js';
import { type Scored, scoredOf } from '../matcher/scored.js';
import type { Stamp } from '../matcher/shortlist-record.js';
import { connectRedis } from '../redis/connect.js';
import { Census } from './census.js';
import { Edits, Ledger } from './ledger.js';
import { POOL_LEDGER, readModel, storedIndex, TABLE } from './pool-tables.js';

/** Cookies that are loaded together. More would share more reads, and take more memory. */
const SLICE_COOKIES = 500;

export interface ScoredBatch {
  /** Each with the version of its profile. */
  scored: (Scored & { version: number })[];
  stamp: Pick<Stamp, 'model' | 'verified' | 'poolSize' | 'poolDigest' | 'scoredAt'>;
  epoch: string;
}

let ledger: Ledger;

function noIndex(): TripstitchError {
  return new TripstitchError('TRIPSTITCH_BUSY', 'the index is being replaced: try again', {
    retryable: true,
  });
}

/** A scorer takes one call at a time. Requests have a lane of their own, so that they wait for no batch. */
class Lane {
  private held: { id: string; scorer: StoredScorer; verified: boolean } | undefined;
  private turn: Promise<unknown> = Promise.resolve();

  /** An index that was dropped meanwhile would have seemed empty, so its results are thrown away. */
  run<Item, Result>(
    items: readonly Item[],
    work: (scorer: StoredScorer, slice: Item[], state: PoolState) => Promise<Outcome<Result>>,
    { exactly = false, strictly = false } = {},
  ): Promise<{ results: Result[]; before: Census; after: Census; verified: boolean }> {
    const result = this.turn.then(async () => {
      const before = new Census(await ledger.heads());
      const { epoch, indexes, totals } = before;
      if (epoch === undefined || indexes.current === undefined) throw noIndex();
      const { id, scorer, verified } = await this.scorerOf(indexes.current.id);
      const state = { size: totals.indexed, changes: totals.changes, exactly };
      const results: Result[] = [];
      for (let at = 0; at < items.length; at += SLICE_COOKIES) {
        const outcome = await work(scorer, items.slice(at, at + SLICE_COOKIES), state);
        results.push(...outcome.results);
        await storeNorms(id, epoch, outcome);
      }
      const after = new Census(await (strictly ? ledger.verify(epoch) : ledger.heads()));
      if (after.indexes.current?.id !== id) throw noIndex();
      return { results, before, after, verified };
    });
    this.turn = result.catch(() => undefined);
    return result;
  }

  /** Resolves once the calls made so far have ended. */
  idle(): Promise<unknown> {
    return this.turn;
  }

  private async scorerOf(id: string): Promise<NonNullable<Lane['held']>> {
    if (this.held?.id === id) return this.held;
    const { pairs, verified } = await readModel(ledger, id);
    return (this.held = { id, scorer: new StoredScorer(pairs, storedIndex(ledger, id)), verified });
  }
}

async function storeNorms(id: string, epoch: string, { reweighed }: Outcome<unknown>): Promise<void> {
  const edits = new Edits();
  for (const stored of reweighed) {
    const bytes = encodeEntry(stored);
    const name = entryNameOf(stored.entry.cookieId);
    edits.replaceIf(TABLE.ofIndex(id, 'entries'), name, bytes.subarray(0, VERSION_BYTES), bytes);
  }
  await ledger.amend(edits, epoch);
}

const [batches, requests] = [new Lane(), new Lane()];

let gathering: { counts: Map<string, number>; lists: Promise<Map<string, Candidate[]>> } | undefined;

function gatherNearest(): NonNullable<typeof gathering> {
  const counts = new Map<string, number>();
  const lists = requests.idle().then(async () => {
    gathering = undefined;
    const most = Math.max(...counts.values());
    const { results } = await requests.run([...counts.keys()], (scorer, slice, state) =>
      scorer.shortlist(slice, state, most),
    );
    return new Map(results.map(({ shortlist }) => [shortlist.cookieId, shortlist.candidates]));
  });
  return { counts, lists };
}

const api = {
  async connect(settings: RedisSettings & Pick<KafkaSettings, 'prefix'>): Promise<void> {
    ledger = new Ledger(await connectRedis(settings), settings.prefix, POOL_LEDGER);
  },

  /** With `exactly`, the scores do not depend on the order in which the profiles came. */
  async score(cookieIds: string[], exactly: boolean): Promise<ScoredBatch> {
    const scoredAt = Date.now();
    const { results, before, after, verified } = await batches.run(
      cookieIds,
      (scorer, slice, state) => scorer.shortlist(slice, state),
      { exactly, strictly: true },
    );
    const { cookies: poolSize, digest } = before.totals;
    const poolDigest = exactly && before.state === after.state ? digest : undefined;
    return {
      scored: results.map(({ shortlist, version }) => ({ ...scoredOf(shortlist), version })),
      stamp: { model: before.indexes.current?.model ?? '', verified, poolSize, poolDigest, scoredAt },
      epoch: before.epoch ?? '',
    };
  },

  /** At least so many of a cookie's best candidates, hopeful or not. Those asked for while a call runs share the next. */
  async nearest(cookieId: string, count: number): Promise<Candidate[]> {
    const call = (gathering ??= gatherNearest());
    call.counts.set(cookieId, Math.max(count, call.counts.get(cookieId) ?? 0));
    return (await call.lists).get(cookieId) ?? [];
  },

  async preview(profile: Profile): Promise<Shortlist> {
    const { results } = await requests.run([profile], async (scorer, _, state) => ({
      results: [await scorer.preview(profile, state)],
      reweighed: [],
    }));
    return previewed(results[0], profile.cookieId);
  },

  async explain(pairs: [string, string][], reasons?: number): Promise<(Explanation | undefined)[]> {
    return (await requests.run(pairs, (scorer, slice, state) => scorer.explain(slice, state, reasons)))
      .results;
  },
};

export type SharedScorerApi = typeof api;
serve(api);
