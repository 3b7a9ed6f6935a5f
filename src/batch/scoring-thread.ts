// The entry of a batch's worker threads. They read the main thread's shard in place.
import { move } from 'piscina';
import { handlerOf } from '../support/thread-pool.js';
import { PackedProfiles, type ProfileSlice } from '../profiles/packed.js';
import type { Background } from '../index/background.js';
import { EntryPacker } from '../index/entry.js';
import { HitMemo, type SharedHitMemo } from '../index/hit-memo.js';
import type { SearchOptions } from '../index/plan.js';
import { RecordPage } from '../index/record.js';
import { Shard, type SharedShard } from '../index/shard.js';
import { viewsNamed } from '../index/signals/views.js';
import { sendNoticesTo } from '../index/vectors/backends.js';
import type { SharedVectors } from '../index/vectors/vector-index.js';
import { MultiViewScorer } from '../scoring/multi-view-scorer.js';
import type { PairPart } from '../scoring/part.js';
import { Search } from '../scoring/search.js';
import { Searcher } from '../scoring/searcher.js';
import { askAlone } from '../scoring/steps.js';
import type { EncoderPart } from '../scoring/siamese/encoder.js';
import { EncoderIndex } from '../scoring/siamese/encoder-index.js';

const RANK_BATCH = 256;

/** What all tasks of one stage work on. Each task carries it, as any worker may take any, but nothing large is copied. */
export interface Stage {
  id: number;
  shard: SharedShard;
  /** JSON, in shared memory: the shard's `background`, and the `part` of a model that the stage needs. */
  json: Uint8Array;
  vectors?: SharedVectors;
  memo?: SharedHitMemo;
}

/** Sets up once for each stage. */
function staged<Part, Tools>(
  setUp: (shard: Shard, part: Part, stage: Stage) => Tools,
): (stage: Stage) => Tools {
  let last: { id: number; tools: Tools } | undefined;
  return (stage) => {
    if (last?.id !== stage.id) {
      const text = Buffer.from(stage.json.buffer).toString();
      const { background, part } = JSON.parse(text) as { background?: Background; part: Part };
      last = { id: stage.id, tools: setUp(Shard.attach(stage.shard, background), part, stage) };
    }
    return last.tools;
  };
}

const rankingOf = staged((shard, options: SearchOptions, stage) => {
  const memo = new HitMemo(shard.records.slots, stage.memo);
  const searcher = new Searcher(shard, { ...options, timeGaps: false }, undefined, { score: () => 0 });
  return { shard, memo, searcher, search: new Search(shard, options, { memo }) };
});

const encodingOf = staged((shard, part: EncoderPart, { vectors }) => ({
  shard,
  siamese: new EncoderIndex(part, shard.views, vectors),
}));

const scorerOf = staged(
  (shard, part: PairPart, { vectors, memo }) =>
    new MultiViewScorer(part, shard, {
      siamese: part.encoder && new EncoderIndex(part.encoder, shard.views, vectors),
      memo: memo && new HitMemo(shard.records.slots, memo),
    }),
);

let packing: { views: string; packer: EntryPacker } | undefined;

const tasks = {
  /** The profiles' records, as a `RecordPage` reads them. */
  pack({ views, slice }: { views: string[]; slice: ProfileSlice }): Int32Array {
    const names = JSON.stringify(views);
    if (packing?.views !== names) packing = { views: names, packer: new EntryPacker(viewsNamed(views)) };
    const { packer } = packing;
    const { ints } = RecordPage.of(
      Array.from(PackedProfiles.of(slice).counts(), (profile) => packer.pack(profile)),
    );
    return move(ints) as Int32Array;
  },

  /** Fills in the memo. */
  rank({ stage, slots }: { stage: Stage; slots: number[] }): void {
    const { shard, memo, searcher, search } = rankingOf(stage);
    for (let at = 0; at < slots.length; at += RANK_BATCH) {
      const unranked = slots.slice(at, at + RANK_BATCH).filter((slot) => !memo.tiers.has(slot));
      const queries = askAlone(searcher, search.count(unranked.map((slot) => shard.records.entry(slot))));
      askAlone(searcher, search.rank(queries));
    }
  },

  encode({ stage, firstSlot, endSlot }: { stage: Stage; firstSlot: number; endSlot: number }): void {
    const { shard, siamese } = encodingOf(stage);
    for (const entry of shard.entries(firstSlot, endSlot)) siamese.add(entry);
    siamese.flush();
  },

  /** For each slot: how many candidates it has, and the slot, the events and the score of each. */
  shortlist({ stage, slots, atLeast }: { stage: Stage; slots: number[]; atLeast: number }): Float64Array {
    const scorer = scorerOf(stage);
    const best = scorer.bestHits(
      slots.map((slot) => scorer.shard.records.entry(slot)),
      atLeast,
    );
    const numbers = new Float64Array(best.reduce((sum, { length }) => sum + 1 + 3 * length, 0));
    let at = 0;
    for (const hits of best) {
      numbers[at++] = hits.length;
      for (const { slot, events, score } of hits) {
        numbers[at++] = slot;
        numbers[at++] = events;
        numbers[at++] = score;
      }
    }
    return move(numbers) as Float64Array;
  },
};

// The main thread loads the same back ends, and gives notice of them.
sendNoticesTo(() => undefined);

export type ScoringTasks = typeof tasks;
export default handlerOf(tasks);
