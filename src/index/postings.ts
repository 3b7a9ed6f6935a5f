import { IN_PAGE, nextPage, PAGE_BITS, sharedInts } from './shared-arrays.js';

/** A key held by more cookies than this finds no candidates, so a search costs the same in any pool. */
export const POSTING_CAP = 2048;
/** A list is kept until it is this long, so that a key near the cap is not dropped and rebuilt over and over. */
export const LONGEST_LIST = 2 * POSTING_CAP;

const CELL = 3;
const KEY = 0;
const HOLDERS = 1;
/** The one holder itself, the address of a list, `NO_LIST` or `OUTGROWN`. */
const LIST = 2;
const NO_LIST = -1;
const OUTGROWN = -2;
const NOBODY = sharedInts(0);

export interface SharedPostings {
  cells: Int32Array;
  pages: Int32Array[];
}

function capacityFor(holders: number): number {
  return 1 << (32 - Math.clz32(holders - 1));
}

/**
 * The inverted index: for each key, how many cookies hold it and, if they are few, which.
 * It is an open hash table over typed arrays, because a Map of millions of lists is several times
 * larger and keeps the garbage collector busy.
 */
export class Postings {
  keys: number = 0;
  /** Keys that have outgrown their lists. */
  overflowed: number = 0;
  /** Those of them that have since shrunk to the cap, and wait for `relist`. */
  readonly shrunk: Set<number> = new Set();
  /** The lists lie in these. */
  private readonly pages: Int32Array[];
  private lastPageEnd: number = 0;
  /** Addresses of released lists, by capacity. */
  private readonly released = new Map<number, number[]>();
  private cells: Int32Array;
  private mask: number;
  /** Keeps the compiler from dropping the reads of `preload`. */
  private readonly sink = new Int32Array(1);

  /** With another thread's index, it is a view of that. */
  constructor(
    shared?: SharedPostings,
    private readonly longestList: number = LONGEST_LIST,
  ) {
    this.cells = shared?.cells ?? sharedInts(CELL * 1024);
    this.pages = shared?.pages ?? [];
    this.mask = this.cells.length / CELL - 1;
  }

  /** How many postings the pages have room for. */
  get capacity(): number {
    return this.pages.reduce((sum, { length }) => sum + length, 0);
  }

  share(): SharedPostings {
    return { cells: this.cells, pages: this.pages };
  }

  /** Touches the cells of some keys in one sweep, so that their cache misses overlap instead of queueing. */
  preload(keys: Int32Array, start: number, end: number): void {
    const { cells, mask } = this;
    let sum = 0;
    for (let at = start; at < end; at++) sum |= cells[(keys[at] & mask) * CELL + HOLDERS];
    this.sink[0] = sum;
  }

  holders(key: number): number {
    return this.cells[this.find(key) + HOLDERS];
  }

  /** The key's holders, or none if they aren't listed. It is valid until the next change. */
  slotsOf(key: number): Int32Array {
    const { cells } = this;
    const cell = this.find(key);
    const [holders, list] = [cells[cell + HOLDERS], cells[cell + LIST]];
    if (holders === 0 || list < 0) return NOBODY;
    if (holders === 1) return cells.subarray(cell + LIST, cell + LIST + 1);
    return this.pages[list >> PAGE_BITS].subarray(list & IN_PAGE, (list & IN_PAGE) + holders);
  }

  /** Every key with at least this many holders. */
  commonKeys(least: number): [key: number, holders: number][] {
    const { cells } = this;
    const common: [number, number][] = [];
    for (let cell = 0; cell < cells.length; cell += CELL) {
      if (cells[cell + HOLDERS] >= least) common.push([cells[cell + KEY], cells[cell + HOLDERS]]);
    }
    return common;
  }

  add(key: number, slot: number, listed: boolean): void {
    const { cells } = this;
    const cell = this.find(key);
    const before = cells[cell + HOLDERS]++;
    if (before === 0) {
      cells[cell + KEY] = key;
      cells[cell + LIST] = listed ? slot : NO_LIST;
      if (++this.keys > this.mask * 0.6) this.growTable();
      return;
    }
    let list = cells[cell + LIST];
    if (list < 0) return;
    if (before === this.longestList) {
      this.release(list, before);
      cells[cell + LIST] = OUTGROWN;
      this.overflowed++;
      return;
    }
    if (before === 1) {
      const only = list;
      list = this.allocate(2);
      this.pages[list >> PAGE_BITS][list & IN_PAGE] = only;
    } else if (before === capacityFor(before)) {
      list = this.move(list, before, before, 2 * before);
    }
    cells[cell + LIST] = list;
    this.pages[list >> PAGE_BITS][(list & IN_PAGE) + before] = slot;
  }

  remove(key: number, slot: number): void {
    const { cells } = this;
    const cell = this.find(key);
    const after = --cells[cell + HOLDERS];
    const list = cells[cell + LIST];
    if (list === OUTGROWN && after === POSTING_CAP) this.shrunk.add(key);
    if (list === OUTGROWN && after === 0 && this.shrunk.delete(key)) this.overflowed--;
    if (after === 0) return this.closeGap(cell / CELL);
    if (list < 0) return;
    const [page, start] = [this.pages[list >> PAGE_BITS], list & IN_PAGE];
    page[page.indexOf(slot, start)] = page[start + after];
    if (after === 1) {
      cells[cell + LIST] = page[start];
      this.release(list, 2);
    } else if (after === capacityFor(after)) {
      cells[cell + LIST] = this.move(list, after, 2 * after, after);
    }
  }

  /** Lists a shrunk key again. `slots` are all its holders. */
  relist(key: number, slots: readonly number[]): void {
    for (const slot of slots) this.remove(key, slot);
    for (const slot of slots) this.add(key, slot, true);
  }

  /** The key's cell, or the empty one where it would go. */
  private find(key: number): number {
    const { cells, mask } = this;
    let place = key & mask;
    while (cells[place * CELL + HOLDERS] !== 0 && cells[place * CELL + KEY] !== key)
      place = (place + 1) & mask;
    return place * CELL;
  }

  private move(list: number, length: number, oldCapacity: number, capacity: number): number {
    const moved = this.allocate(capacity);
    const [from, to] = [this.pages[list >> PAGE_BITS], this.pages[moved >> PAGE_BITS]];
    for (let at = 0; at < length; at++) to[(moved & IN_PAGE) + at] = from[(list & IN_PAGE) + at];
    this.release(list, oldCapacity);
    return moved;
  }

  private allocate(capacity: number): number {
    const reused = this.released.get(capacity)?.pop();
    if (reused !== undefined) return reused;
    const { pages } = this;
    if (this.lastPageEnd + capacity > (pages.at(-1)?.length ?? 0)) {
      pages.push(nextPage(pages.length, capacity));
      this.lastPageEnd = 0;
    }
    this.lastPageEnd += capacity;
    return ((pages.length - 1) << PAGE_BITS) | (this.lastPageEnd - capacity);
  }

  private release(list: number, capacity: number): void {
    const lists = this.released.get(capacity);
    if (lists === undefined) this.released.set(capacity, [list]);
    else lists.push(list);
  }

  /** Moves later cells of the same run back, so that a search never stops short at the emptied one. */
  private closeGap(emptied: number): void {
    const { cells, mask } = this;
    this.keys--;
    let gap = emptied;
    for (let place = (gap + 1) & mask; cells[place * CELL + HOLDERS] !== 0; place = (place + 1) & mask) {
      const home = cells[place * CELL + KEY] & mask;
      if (((place - home) & mask) < ((place - gap) & mask)) continue;
      cells.copyWithin(gap * CELL, place * CELL, (place + 1) * CELL);
      cells[place * CELL + HOLDERS] = 0;
      gap = place;
    }
  }

  private growTable(): void {
    const old = this.cells;
    const cells = (this.cells = sharedInts(old.length * 2));
    this.mask = this.mask * 2 + 1;
    for (let from = 0; from < old.length; from += CELL) {
      if (old[from + HOLDERS] === 0) continue;
      const to = this.find(old[from + KEY]);
      for (let field = 0; field < CELL; field++) cells[to + field] = old[from + field];
    }
  }
}
