import type { Entry } from '../pool/entry.js';
import { EncodedPool } from '../siamese/encoded-pool.js';
import { TopList } from '../siamese/top-list.js';
import { NO_CELL } from './entry-codec.js';
import { ID_BYTES } from './index.js';
import type { PartialPool } from './partial-pool.js';

/** The Siamese encoder's view of a `PartialPool`. An item of a cell's list is an id and a vector. */
export class PartialVectors extends EncodedPool {
  encode(entry: Entry): Int8Array {
    return this.encoder.encode(entry);
  }

  /** The cell that is to list each vector. */
  homesOf(vectors: readonly Int8Array[]): number[] {
    const homes = vectors.map(() => NO_CELL);
    for (const [cell, members] of this.route(vectors, 1))
      for (const at of members) if (vectors[at].some(Boolean)) homes[at] = cell;
    return homes;
  }

  hold(slot: number, vector: Int8Array): void {
    this.reserve(slot);
    this.vectorAt(slot).set(vector);
  }

  /** For each cell, the positions of the entries that look for neighbours there. */
  visits(entries: readonly Entry[]): Map<number, number[]> {
    return this.route(
      entries.map((entry) => this.queryOf(entry)),
      this.part.probes,
    );
  }

  /** The slots of each entry's neighbours, among the cells' items. */
  search(
    pool: PartialPool,
    entries: readonly Entry[],
    cells: [visitors: number[], parts: Buffer[]][],
  ): number[][] {
    const { width } = this.encoder;
    const queries = entries.map((entry) => this.queryOf(entry));
    const lists = entries.map(() => new TopList(this.part.neighbours + 2));
    for (const [visitors, parts] of cells) {
      const items = Buffer.concat(parts);
      const values = new Int8Array(items.buffer, items.byteOffset, items.length);
      for (const visitor of visitors) {
        const [query, list] = [queries[visitor], lists[visitor]];
        for (let at = ID_BYTES; at < values.length; at += ID_BYTES + width) {
          let sum = 0;
          for (let unit = 0; unit < width; unit++) sum += query[unit] * values[at + unit];
          if (sum > list.floor)
            list.offer(pool.slotOf(items.readInt32BE(at - ID_BYTES), items.readInt32BE(at - 4)), sum);
        }
      }
    }
    return lists.map((list, at) => this.neighboursIn(list, entries[at].slot));
  }
}
