/** A key held by more cookies than this finds no candidates, so a search costs the same in any pool. */
export const POSTING_CAP = 2048;
/** A list is kept until it is this long, so that a key near the cap is not dropped and rebuilt over and over. */
export const LONGEST_LIST = 2 * POSTING_CAP;

/** Copying the arena is quick, so it grows in small steps and has little room to spare. */
const ARENA_GROWTH = 1.2;

const CELL = 3;
const KEY = 0;
const HOLDERS = 1;
/** The one holder itself, the offset of a list in the arena, `NO_LIST` or `OUTGROWN`. */
const LIST = 2;
const NO_LIST = -1;
const OUTGROWN = -2;

export interface SharedPostings {
  cells: Int32Array;
  arena: Int32Array;
}

/** Copies of the arrays, side by side in one shared buffer. */
export function inSharedMemory(arrays: readonly Int32Array[]): {
  buffer: SharedArrayBuffer;
  copies: Int32Array[];
} {
  const buffer = new SharedArrayBuffer(4 * arrays.reduce((sum, { length }) => sum + length, 0));
  const all = new Int32Array(buffer);
  let end = 0;
  const copies = arrays.map((array) => {
    all.set(array, end);
    return all.subarray(end, (end += array.length));
  });
  return { buffer, copies };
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
  arena: Int32Array = new Int32Array(1024);
  private arenaEnd: number = 0;
  /** Offsets of released lists, by capacity. */
  private readonly released = new Map<number, number[]>();
  private cells: Int32Array = new Int32Array(CELL * 1024);
  private mask: number = 1023;
  /** Keeps the compiler from dropping the reads of `preload`. */
  private readonly sink = new Int32Array(1);

  /** Moves the index into memory that other threads can read. Nothing may change it while they do. */
  share(): SharedPostings {
    const arena = this.arena.subarray(0, Math.max(this.arenaEnd, POSTING_CAP));
    [this.cells, this.arena] = inSharedMemory([this.cells, arena]).copies;
    return { cells: this.cells, arena: this.arena };
  }

  /** Becomes a read-only view of another thread's index. */
  adopt({ cells, arena }: SharedPostings): void {
    this.cells = cells;
    this.arena = arena;
    this.mask = cells.length / CELL - 1;
  }

  clear(): void {
    [this.cells, this.mask] = [new Int32Array(CELL * 1024), 1023];
    this.keys = this.overflowed = this.arenaEnd = 0;
    this.shrunk.clear();
    this.released.clear();
  }

  /** Copies a key's count from an index that is stored elsewhere. No search may read its list before `fill`. */
  copy(key: number, holders: number, listed: boolean): void {
    const cell = this.find(key);
    this.cells[cell + KEY] = key;
    this.cells[cell + HOLDERS] = holders;
    this.cells[cell + LIST] = listed ? 0 : NO_LIST;
    if (++this.keys > this.mask * 0.6) this.growTable();
  }

  /** Makes room for the list of a copied key, and returns it to be filled in at once. */
  fill(key: number): Int32Array {
    const cell = this.find(key);
    const list = (this.cells[cell + LIST] = this.allocate(this.holders(cell)));
    return this.arena.subarray(list, list + this.holders(cell));
  }

  /** Touches the cells of some keys in one sweep, so that their cache misses overlap instead of queueing. */
  preload(keys: Int32Array, start: number, end: number): void {
    const { cells, mask } = this;
    let sum = 0;
    for (let at = start; at < end; at++) sum |= cells[(keys[at] & mask) * CELL + HOLDERS];
    this.sink[0] = sum;
  }

  /** A handle on the key, valid until the next change. */
  find(key: number): number {
    const { cells, mask } = this;
    let place = key & mask;
    while (cells[place * CELL + HOLDERS] !== 0 && cells[place * CELL + KEY] !== key)
      place = (place + 1) & mask;
    return place * CELL;
  }

  holders(handle: number): number {
    return this.cells[handle + HOLDERS];
  }

  /** Where in `arena` the key's holders start, or below 0 if there are under two or they aren't listed. */
  listAt(handle: number): number {
    return this.cells[handle + HOLDERS] < 2 ? NO_LIST : this.cells[handle + LIST];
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
    if (before === LONGEST_LIST) {
      this.release(list, LONGEST_LIST);
      cells[cell + LIST] = OUTGROWN;
      this.overflowed++;
      return;
    }
    if (before === 1) {
      const only = list;
      list = this.allocate(2);
      this.arena[list] = only;
    } else if (before === capacityFor(before)) {
      list = this.move(list, before, before, 2 * before);
    }
    cells[cell + LIST] = list;
    this.arena[list + before] = slot;
  }

  remove(key: number, slot: number): void {
    const { cells, arena } = this;
    const cell = this.find(key);
    const after = --cells[cell + HOLDERS];
    const list = cells[cell + LIST];
    if (list === OUTGROWN && after === POSTING_CAP) this.shrunk.add(key);
    if (list === OUTGROWN && after === 0 && this.shrunk.delete(key)) this.overflowed--;
    if (after === 0) return this.closeGap(cell / CELL);
    if (list < 0) return;
    arena[arena.indexOf(slot, list)] = arena[list + after];
    if (after === 1) {
      cells[cell + LIST] = arena[list];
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

  private move(list: number, length: number, oldCapacity: number, capacity: number): number {
    const moved = this.allocate(capacity);
    this.arena.copyWithin(moved, list, list + length);
    this.release(list, oldCapacity);
    return moved;
  }

  private allocate(capacity: number): number {
    const reused = this.released.get(capacity)?.pop();
    if (reused !== undefined) return reused;
    if (this.arenaEnd + capacity > this.arena.length) {
      const grown = new Int32Array(Math.ceil(ARENA_GROWTH * (this.arenaEnd + capacity)));
      grown.set(this.arena);
      this.arena = grown;
    }
    return (this.arenaEnd += capacity) - capacity;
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
    const cells = (this.cells = new Int32Array(old.length * 2));
    this.mask = this.mask * 2 + 1;
    for (let from = 0; from < old.length; from += CELL) {
      if (old[from + HOLDERS] === 0) continue;
      const to = this.find(old[from + KEY]);
      for (let field = 0; field < CELL; field++) cells[to + field] = old[from + field];
    }
  }
}
