import { type Entry, frequencyAt } from './entry.js';
import type { Pool } from './pool.js';

/** A power of two above the most keys that a capped profile can give. */
export const MAX_KEYS = 16_384;

/** `Query.indexOf`, for a loop that has taken the query's fields out already. */
export function indexIn(
  table: Uint16Array,
  mask: number,
  data: Int32Array,
  keysAt: number,
  key: number,
): number {
  for (let place = key & mask; ; place = (place + 1) & mask) {
    const index = table[place] - 1;
    if (index < 0 || data[(keysAt + index) | 0] === key) return index;
  }
}

/** One cookie's keys, with their weights looked up once, ready to be compared with many others. */
export class Query {
  entry!: Entry;
  count: number = 0;
  // By the key's index in the entry.
  readonly view: Uint8Array = new Uint8Array(MAX_KEYS);
  readonly holders: Int32Array = new Int32Array(MAX_KEYS);
  readonly listAt: Int32Array = new Int32Array(MAX_KEYS);
  readonly idf: Float32Array = new Float32Array(MAX_KEYS);
  /** Term frequency times IDF squared: all of a dot product's term but the other side's frequency. */
  readonly weight: Float64Array = new Float64Array(MAX_KEYS);
  /** An open hash table from key to its index plus one, sparse enough that most misses take one probe. */
  readonly table: Uint16Array = new Uint16Array(MAX_KEYS * 8);
  mask: number = 0;

  constructor(readonly pool: Pool) {}

  /** The index of one of the entry's keys, or -1. */
  indexOf(key: number): number {
    return indexIn(this.table, this.mask, this.entry.data, 2 * this.pool.views.length, key);
  }

  load(entry: Entry): void {
    const { pool, table } = this;
    const { postings } = pool;
    const { data } = entry;
    const views = pool.views.length;
    const keysEnd = data[views - 1];
    postings.preload(data, 2 * views, keysEnd);
    pool.weigh(entry);
    table.fill(0, 0, this.mask + 1);
    this.entry = entry;
    this.count = keysEnd - 2 * views;
    const mask = (this.mask = Math.min(table.length, 16 << (32 - Math.clz32(this.count))) - 1);

    for (let view = 0, index = 0; view < views; view++) {
      const mostHolders = pool.views[view].mostHolders ?? Infinity;
      for (; index + 2 * views < data[view]; index++) {
        const key = data[index + 2 * views];
        const handle = postings.find(key);
        this.view[index] = view;
        const holders = postings.holders(handle);
        const idf = pool.idf(key, holders);
        this.holders[index] = holders;
        this.listAt[index] = postings.listAt(handle);
        this.idf[index] = idf;
        this.weight[index] = frequencyAt(data, keysEnd, index) * idf * idf;
        if (holders > mostHolders) {
          this.listAt[index] = -1;
          continue;
        }
        let place = key & mask;
        while (table[place] !== 0) place = (place + 1) & mask;
        table[place] = index + 1;
      }
    }
  }
}
