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
  /** Stages with the same number have the same shard, and the same vectors if any. */
  contents: number;
  /** JSON, in shared memory: the shard's `background`, and the `part` of a model that the stage needs. */
  json: Uint8Array;
  vectors?: SharedVectors;
  memo?: SharedHitMemo;
}

/** Some cookies' candidates, back to back, and where those of each end. */
export interface Listed {
  ends: number[];
  others: Int32Array;
  scores: Float64Array;
}

/** A stage's `contents`, as this thread reads them. Later stages share it, since FAISS takes a copy of all vectors for each. */
class Attached {
  readonly shard: Shard;
  private siamese: EncoderIndex | undefined;

  constructor(
    readonly contents: number,
    shared: SharedShard,
    background: Background | undefined,
  ) {
    this.shard = Shard.attach(shared, background);
  }

  siameseOf(encoder: EncoderPart, { vectors }: Stage): EncoderIndex {
    return (this.siamese ??= new EncoderIndex(encoder, this.shard.views, vectors));
  }

  findersOf(encoder: EncoderPart | undefined, stage: Stage): Finders {
    return {
      siamese: encoder && this.siameseOf(encoder, stage),
      memo: stage.memo && new HitMemo(this.shard.records.slots, stage.memo),
    };
  }
}

let attached: Attached | undefined;

/** Sets up once for each stage. */
function staged<Part, Tools>(
  setUp: (own: Attached, part: Part, stage: Stage) => Tools,
): (stage: Stage) => Tools {
  let last: { id: number; tools: Tools } | undefined;
  return (stage) => {
    if (last?.id !== stage.id) {
      const text = Buffer.from(stage.json.buffer).toString();
      const { background, part } = JSON.parse(text) as { background?: Background; part: Part };
      if (attached?.contents !== stage.contents)
        attached = new Attached(stage.contents, stage.shard, background);
      last = { id: stage.id, tools: setUp(attached, part, stage) };
    }
    return last.tools;
  };
}

const rankingOf = staged(({ shard }, options: SearchOptions, stage) => {
  const memo = new HitMemo(shard.records.slots, stage.memo);
  const searcher = new Searcher(shard, { ...options, timeGaps: false }, undefined, { score: () => 0 });
  return { shard, memo, searcher, search: new Search(shard, options, { memo }) };
});

const encodingOf = staged((own, part: EncoderPart, stage) => ({
  shard: own.shard,
  siamese: own.siameseOf(part, stage),
}));

const samplerOf = staged(
  (own, sampling: Sampling, stage) =>
    new PairSampler(own.shard, sampling, own.findersOf(sampling.options.encoder, stage)),
);

const scorerOf = staged(
  (own, part: PairPart, stage) => new MultiViewScorer(part, own.shard, own.findersOf(part.encoder, stage)),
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

  shortlist({ stage, slots, atLeast }: { stage: Stage; slots: number[]; atLeast: number }): Listed {
    const scorer = scorerOf(stage);
    const best = scorer.bestHits(
      slots.map((slot) => scorer.shard.records.entry(slot)),
      atLeast,
    );
    const length = best.reduce((sum, hits) => sum + hits.length, 0);
    const listed: Listed = { ends: [], others: new Int32Array(length), scores: new Float64Array(length) };
    let end = 0;
    for (const hits of best) {
      for (const { slot, score } of hits) {
        listed.others[end] = slot;
        listed.scores[end++] = score;
      }
      listed.ends.push(end);
    }
    return listed;
  },
};

// The main thread loads the same back ends, and gives notice of them.
sendNoticesTo(() => undefined);

export type ScoringTasks = typeof tasks;
export default handlerOf(tasks);
