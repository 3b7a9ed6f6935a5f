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
import type { CandidateColumns } from '../scoring/bulk-shortlist.js';
import { type PairSample, PairSampler, type Sampling } from '../scoring/pair-sampler.js';
import { type BoostOptions, trainForest } from '../support/ml/boosting.js';
import type { Forest } from '../support/ml/forest.js';
import type { Table } from '../support/ml/table.js';
import { type Finders, Search } from '../scoring/search.js';
import { Searcher } from '../scoring/searcher.js';
import { askAlone } from '../scoring/steps.js';
import type { EncoderPart } from '../scoring/siamese/encoder.js';
import { EncoderIndex } from '../scoring/siamese/encoder-index.js';

const RANK_BATCH = 64;

/** What all tasks of one stage work on. Each task carries it, as any worker may take any, but nothing large is copied. */
export interface Stage {
  id: number;
  shard: SharedShard;
  /** JSON, in shared memory: the shard's `background`, and the `part` of a model that the stage needs. */
  json: Uint8Array;
  vectors?: SharedVectors;
  memo?: SharedHitMemo;
}

type Listed = Omit<CandidateColumns, 'cookieIds'> & { ends: number[]; others: number[] };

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

function findersOf(shard: Shard, encoder: EncoderPart | undefined, { vectors, memo }: Stage): Finders {
  return {
    siamese: encoder && new EncoderIndex(encoder, shard.views, vectors),
    memo: memo && new HitMemo(shard.records.slots, memo),
  };
}

const samplerOf = staged(
  (shard, sampling: Sampling, stage) =>
    new PairSampler(shard, sampling, findersOf(shard, sampling.options.encoder, stage)),
);

const scorerOf = staged(
  (shard, part: PairPart, stage) => new MultiViewScorer(part, shard, findersOf(shard, part.encoder, stage)),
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

  /** Fills in the memo, for the slots from the place that `next` holds. */
  rank({ stage, slots, next }: { stage: Stage; slots: Int32Array; next: Int32Array }): void {
    const { shard, memo, searcher, search } = rankingOf(stage);
    for (let at; (at = Atomics.add(next, 0, RANK_BATCH)) < slots.length;) {
      const unranked = [...slots.subarray(at, at + RANK_BATCH)].filter((slot) => !memo.tiers.has(slot));
      const queries = askAlone(searcher, search.count(unranked.map((slot) => shard.records.entry(slot))));
      askAlone(searcher, search.rank(queries));
    }
  },

  encode({ stage, firstSlot, endSlot }: { stage: Stage; firstSlot: number; endSlot: number }): void {
    const { shard, siamese } = encodingOf(stage);
    for (const entry of shard.entries(firstSlot, endSlot)) siamese.add(entry);
    siamese.flush();
  },

  sample: ({ stage, slots }: { stage: Stage; slots: number[] }): PairSample => samplerOf(stage).sample(slots),

  fit: ({ table, options }: { table: Table; options: Partial<BoostOptions> }): Forest =>
    trainForest(table, options),

  /** The slots' candidates, back to back, and where those of each end. */
  shortlist({ stage, slots, atLeast }: { stage: Stage; slots: number[]; atLeast: number }): Listed {
    const scorer = scorerOf(stage);
    const best = scorer.bestHits(
      slots.map((slot) => scorer.shard.records.entry(slot)),
      atLeast,
    );
    const length = best.reduce((sum, hits) => sum + hits.length, 0);
    const listed: Listed = {
      ends: [],
      others: [],
      events: new Int32Array(length),
      scores: new Float64Array(length),
    };
    for (const hits of best) {
      for (const { slot, events, score } of hits) {
        listed.events[listed.others.length] = events;
        listed.scores[listed.others.length] = score;
        listed.others.push(slot);
      }
      listed.ends.push(listed.others.length);
    }
    return listed;
  },
};

// The main thread loads the same back ends, and gives notice of them.
sendNoticesTo(() => undefined);

export type ScoringTasks = typeof tasks;
export default handlerOf(tasks);
