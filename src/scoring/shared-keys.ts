// Compares the keys of hits with those of one query: the hottest code in a run. As in index/hits.ts, the arrays are
// constants of the module for speed.
import { frequencyAt, MAX_KEYS, NORM_SCALE } from '../index/entry.js';
import type { Query } from '../index/query.js';

export const PER_VIEW = 3;

const MOST_VIEWS = 256;
const IN_TABLE = 8 * MAX_KEYS - 1;
/** An IDF is a whole number of these parts of one. */
const IDF_PARTS = 256;

/** An import is looked up at every call, and a constant is not. */
const frequencyOf = frequencyAt;

// By the index of a key in the query.
const keys = new Int32Array(MAX_KEYS);
const viewOf = new Uint8Array(MAX_KEYS);
const rarities = new Int32Array(MAX_KEYS);
/** Term frequency times IDF squared: all of a dot product's term but the other side's frequency. */
const weights = new Float64Array(MAX_KEYS);
/** An open hash table from key to its index plus one, so sparse that a miss nearly always takes one probe. */
const table = new Uint16Array(IN_TABLE + 1);
const tableMask = new Int32Array(1);
const suspects = new Int32Array(MAX_KEYS);
// By view: of the query, and of the keys that it shares with a hit.
const norms = new Float64Array(MOST_VIEWS);
const viewWeights = new Float64Array(MOST_VIEWS);
const products = new Float64Array(MOST_VIEWS);
const rarest = new Int32Array(MOST_VIEWS);
const summed = new Int32Array(MOST_VIEWS);

/** A key with more than its view's `mostHolders` counts as not shared. */
export function loadQuery(
  { entry: { data }, holders, idf }: Query,
  weightsOfViews: Float64Array,
  mostHolders: Float64Array,
): void {
  const views = mostHolders.length;
  const [keysAt, keysEnd] = [2 * views, data[views - 1]];
  const mask = (tableMask[0] = ((32 << (32 - Math.clz32(idf.length))) - 1) & IN_TABLE);
  table.fill(0, 0, mask + 1);
  for (let view = 0, index = 0; view < views; view++) {
    norms[view] = data[views + view] / (NORM_SCALE * NORM_SCALE);
    viewWeights[view] = weightsOfViews[view];
    for (const end = data[view] - keysAt; index < end; index++) {
      if (holders[index] > mostHolders[view]) continue;
      viewOf[index] = view;
      rarities[index] = idf[index] * IDF_PARTS;
      weights[index] = frequencyAt(data, keysEnd, index) * idf[index] * idf[index];
      let place = (keys[index] = data[keysAt + index]) & mask;
      while (table[place] !== 0) place = (place + 1) & mask;
      table[place] = index + 1;
    }
  }
}

/** Lists the keys that the query may have, without a branch for the processor to guess wrong, and returns how many. */
function findSuspects(data: Int32Array, keysAt: number, keysEnd: number): number {
  const mask = tableMask[0];
  let found = 0;
  for (let at = keysAt; at < keysEnd; at++) {
    suspects[found] = at;
    found = (found + ((table[data[at] & mask] + 0xffff) >> 16)) | 0;
  }
  return found;
}

/** The hit's data begins at `start`. `describeViews` must follow. */
export function sumSharedKeys(data: Int32Array, start: number, views: number): void {
  const keysAt = (start + 2 * views) | 0;
  const keysEnd = (start + data[start + views - 1]) | 0;
  const found = findSuspects(data, keysAt, keysEnd);
  const mask = tableMask[0];
  for (let suspect = 0; suspect < found; suspect++) {
    const at = suspects[suspect];
    const key = data[at];
    let place = key & mask;
    let index = table[place] - 1;
    while (index >= 0 && keys[index] !== key) index = table[(place = (place + 1) & mask)] - 1;
    if (index < 0) continue;
    const view = viewOf[index];
    const rarity = rarities[index];
    const lead = (rarest[view] - rarity) | 0;
    products[view] += weights[index] * frequencyOf(data, keysEnd, (at - keysAt) | 0);
    rarest[view] = rarity + (lead & ~(lead >> 31));
    summed[view] += rarity;
  }
}

/** Moves the sums into the row, and returns the next free column. */
export function describeViews(row: Float32Array, data: Int32Array, start: number, views: number): number {
  const normsAt = (start + views) | 0;
  let fused = 0;
  let viewsShared = 0;
  let cell = 0;
  for (let view = 0; view < views; view++, cell = (cell + 3) | 0) {
    const both = norms[view] * data[(normsAt + view) | 0];
    const shared = Number(products[view] > 0);
    const cosine = products[view] / (both + 1e-9);
    row[cell] = cosine - (Number(both > 0) & (1 - shared));
    row[(cell + 1) | 0] = rarest[view] * (1 / IDF_PARTS);
    row[(cell + 2) | 0] = Math.sqrt(summed[view] * (1 / IDF_PARTS));
    fused += viewWeights[view] * cosine;
    viewsShared += shared;
    products[view] = rarest[view] = summed[view] = 0;
  }
  row[cell] = fused;
  row[cell + 1] = viewsShared;
  return cell + 2;
}
