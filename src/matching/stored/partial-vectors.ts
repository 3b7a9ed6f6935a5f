import type { Entry } from '../pool/entry.js';
import { dotOfBytes } from '../siamese/cell.js';
import { EncodedPool } from '../siamese/encoded-pool.js';
import { TopList } from '../siamese/top-list.js';
import { ID_BYTES } from './index.js';
import type { PartialPool } from './partial-pool.js';

/** The Siamese encoder's view of a `PartialPool`. An item of a cell's list is an id and a vector. */
export class PartialVectors extends EncodedPool {
  encode(entry: Entry): Int8Array {
    return this.encoder.encode(entry);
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
          const sum = dotOfBytes(query, 0, values, at, width);
          if (sum > list.floor)
            list.offer(pool.slotOf(items.readInt32BE(at - ID_BYTES), items.readInt32BE(at - 4)), sum);
        }
      }
    }
    return lists.map((list, at) => this.neighboursIn(list, entries[at].slot));
  }
}
