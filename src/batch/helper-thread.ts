// The second thread of a batch. It reads the first one's pool, through shared memory.
import { CandidateMemo } from '../index/candidate-memo.js';
import type { SearchOptions } from '../index/candidates.js';
import { Comparer } from '../scoring/comparer.js';
import type { Batch } from '../scoring/threads.js';
import { type Entry, EntryPacker } from '../index/entry.js';
import { type EntryColumns, toColumns } from '../index/entry-columns.js';
import type { PairPart } from '../scoring/part.js';
import { denseIndexOf, MultiViewScorer } from '../scoring/multi-view-scorer.js';
import { Pool, type SharedPool } from '../index/pool.js';
import { type Encoded, EncodedPool } from '../scoring/siamese/encoded-pool.js';
import type { EncoderPart } from '../scoring/siamese/encoder.js';
import { viewsNamed } from '../index/signals/views.js';
import { PackedProfiles, type Portion } from '../profiles/packed.js';
import { serve } from '../support/thread.js';

let pool: Pool;
let memo: CandidateMemo | undefined;
let encoded: EncodedPool | undefined;
let scorer: MultiViewScorer;

const api = {
  pack(views: string[], portion: Portion): EntryColumns {
    const packer = new EntryPacker(viewsNamed(views));
    return toColumns(Array.from(PackedProfiles.of(portion), (profile) => packer.pack(profile)));
  },

  adopt(shared: SharedPool): void {
    pool = Pool.fromShared(shared);
    memo = encoded = undefined;
  },

  search(cells: Int32Array, search: SearchOptions, slots: number[]): void {
    memo = new CandidateMemo(pool, cells);
    const comparer = new Comparer(pool, { ...search, timeGaps: false }, { memo });
    for (const slot of slots) {
      const entry = pool.entries[slot] as Entry;
      if (entry.setAside === undefined && !memo.has(entry)) comparer.candidates(entry);
    }
  },

  useEncoder(encoder: EncoderPart): void {
    encoded = new EncodedPool(pool, encoder, []);
  },

  encodeSlots: (first: number, end: number): Encoded => (encoded as EncodedPool).encodeSlots(first, end),

  takeEncoded: (part: Encoded): void => encoded?.take(part),

  useClassifier(part: PairPart): void {
    scorer = new MultiViewScorer(part, pool, { memo, dense: encoded ?? denseIndexOf(pool, part) });
  },

  choose: ({ cookieIds, atLeast }: Batch): Float64Array => scorer.choose(cookieIds, atLeast),
};

export type HelperApi = typeof api;
serve(api);
