import { append } from '../../support/append.js';
import { sharedInts, withRoom } from '../shared-arrays.js';
import { type Faiss, loadFaiss } from './backends.js';
import { Cell } from './cell.js';
import { type Neighbour, TopList } from './top-list.js';

/** FAISS settles ties as it likes, so this many more cells are asked for, and ties among them go by number. */
const SPARE_CELLS = 2;
/** Vectors are given their cells in batches of up to so many. */
const MOST_WAITING = 1024;

export interface SharedVectors {
  /** The bytes of the vectors, back to back. */
  values: Int32Array;
  /** By slot: the number of the cell that lists it, plus one. */
  homes: Int32Array;
}

/** A vector to find the neighbours of, and the cells to look in. */
export interface Probe {
  vector: Int8Array | Float32Array;
  cells: number[];
}

/**
 * A vector of bytes for each slot of a shard, listed in flat FAISS indexes around fixed centres. Every sum is a whole
 * number, so results depend only on the vectors held, and not on their order, on the thread, or on whether FAISS is there.
 */
export class VectorIndex {
  /** By slot. */
  vectors: Int8Array;
  private shared: SharedVectors;
  private readonly faiss: Faiss | undefined = loadFaiss();
  private readonly centres: Cell<Int8Array>;
  /** FAISS cannot share its memory, so each thread that searches lists the vectors for itself. */
  private cells: Cell<Int8Array>[] | undefined;
  private readonly waiting = new Set<number>();
  /** Keeps the compiler from dropping the reads of `preload`. */
  private readonly sink = new Int32Array(1);

  constructor(
    private readonly width: number,
    centres: Int8Array,
    shared?: SharedVectors,
  ) {
    this.shared = shared ?? { values: sharedInts(0), homes: sharedInts(0) };
    this.vectors = new Int8Array(this.shared.values.buffer);
    this.centres = new Cell(width, this.faiss, Int8Array);
    for (let at = 0; at < centres.length; at += width)
      this.centres.add(at / width, centres.subarray(at, at + width));
    if (shared === undefined) this.listed();
  }

  /** Other threads may then read the vectors, or set those of so many slots, until this one next uses them. */
  share(slots: number): SharedVectors {
    this.flush();
    this.reserve(slots);
    this.cells = undefined;
    return this.shared;
  }

  vectorAt(slot: number): Int8Array {
    return this.vectors.subarray(slot * this.width, (slot + 1) * this.width);
  }

  /** See `Records.preload`. */
  preload(slots: readonly number[]): void {
    const { vectors, width } = this;
    let sum = 0;
    for (const slot of slots) sum |= vectors[slot * width] | vectors[(slot + 1) * width - 1];
    this.sink[0] = sum;
  }

  /** The slot must hold no vector. Unless it `isFound`, and is not all zeros, it is nobody's neighbour. */
  set(slot: number, vector: Int8Array, isFound: boolean): void {
    this.reserve(slot + 1);
    this.vectors.set(vector, slot * this.width);
    if (isFound && vector.some(Boolean)) this.waiting.add(slot);
    if (this.waiting.size >= MOST_WAITING) this.flush();
  }

  delete(slot: number): void {
    const { homes } = this.shared;
    this.waiting.delete(slot);
    if (!homes[slot]) return;
    this.cells?.[homes[slot] - 1].delete(slot);
    homes[slot] = 0;
  }

  /** Gives the waiting vectors their cells, as a search does first. */
  flush(): void {
    if (this.waiting.size === 0) return;
    const slots = [...this.waiting];
    this.waiting.clear();
    const vectors = slots.map((slot) => this.vectorAt(slot));
    this.nearestCells(vectors, 1).forEach(([cell], at) => {
      this.shared.homes[slots[at]] = cell + 1;
      this.cells?.[cell].add(slots[at], vectors[at]);
    });
  }

  /** For each vector, the cells with the nearest centres. They are the same in every shard. */
  nearestCells(vectors: readonly Int8Array[], count: number): number[][] {
    const lists = vectors.map(() => new TopList(count + SPARE_CELLS));
    this.centres.search(vectors, count + SPARE_CELLS, lists);
    return lists.map((list) =>
      list
        .ranked()
        .slice(0, count)
        .map(({ id }) => id),
    );
  }

  /** Up to `count` slots for each probe, the nearest first. */
  search(probes: readonly Probe[], count: number): Neighbour[][] {
    if (probes.length === 0) return [];
    this.flush();
    const lists = probes.map(() => new TopList(count));
    const visitors = new Map<number, number[]>();
    probes.forEach(({ cells }, at) => cells.forEach((cell) => append(visitors, cell, at)));
    for (const [cell, asking] of visitors) {
      const vectors = asking.map((at) => probes[at].vector as Int8Array);
      this.listed()[cell].search(
        vectors,
        count,
        asking.map((at) => lists[at]),
      );
    }
    return lists.map((list) => list.ranked());
  }

  stats(): { vectors: number; deadVectors: number } {
    const cells = this.listed();
    return {
      vectors: cells.reduce((sum, { size }) => sum + size, this.waiting.size),
      deadVectors: cells.reduce((sum, { deadRows }) => sum + deadRows, 0),
    };
  }

  private reserve(slots: number): void {
    const { values, homes } = this.shared;
    if (homes.length >= slots && 4 * values.length >= slots * this.width) return;
    this.shared = {
      values: withRoom(values, Math.ceil((slots * this.width) / 4)),
      homes: withRoom(homes, slots),
    };
    this.vectors = new Int8Array(this.shared.values.buffer);
  }

  private listed(): Cell<Int8Array>[] {
    if (this.cells) return this.cells;
    const cells = this.centres.ids.map(() => new Cell<Int8Array>(this.width, this.faiss, Int8Array));
    this.shared.homes.forEach((home, slot) => home > 0 && cells[home - 1].add(slot, this.vectorAt(slot)));
    return (this.cells = cells);
  }
}
