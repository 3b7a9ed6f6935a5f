import { append } from '../../support/append.js';
import { hashPair } from '../../support/hash.js';
import { sharedInts, withRoom } from '../shared-arrays.js';
import { type Faiss, loadFaiss } from './backends.js';
import { Cell, scanBytes } from './cell.js';
import { COMBINED, Corners, cornersOf, LEVELS, PLACING } from './corners.js';
import { type Neighbour, TopList } from './top-list.js';

/** FAISS settles ties as it likes, so this many more cells are asked for, and ties among them go by number. */
const SPARE_CELLS = 2;
/** Vectors are given their cells in batches of up to so many. */
const MOST_WAITING = 1024;
/**
 * For each cell of a probe, in all shards together: how many vectors a search may compare in cells, and how many it
 * does in corners if the cells hold more. FAISS goes through a cell ten times as fast.
 */
const MOST_IN_CELLS = 4096;
const MOST_IN_CORNERS = 512;
/** The landmarks are the centres and, where those are fewer than this, some fixed directions. */
const LEAST_LANDMARKS = 64;
const HOME_WORDS = 1 + LEVELS;

export interface SharedVectors {
  /** The bytes of the vectors, back to back. */
  values: Int32Array;
  /** By slot: the number of the cell that lists it plus one, and its corners. */
  homes: Int32Array;
}

/** A vector to find the neighbours of, and the cells to look in. */
export interface Probe {
  vector: Int8Array | Float32Array;
  cells: number[];
  /** The nearest first. */
  landmarks?: number[];
}

function cellOf(rows: Int8Array, width: number, faiss: Faiss | undefined): Cell<Int8Array> {
  const cell = new Cell<Int8Array>(width, faiss, Int8Array);
  for (let at = 0; at < rows.length; at += width) cell.add(at / width, rows.subarray(at, at + width));
  return cell;
}

/** The directions are as long as a centre, so that they are as likely to be near. */
function padded(centres: Int8Array, width: number): Int8Array {
  const step = Math.round(127 / Math.sqrt(width));
  const rows = Int8Array.from({ length: LEAST_LANDMARKS * width }, (_, at) =>
    hashPair(width, at) < 0 ? -step : step,
  );
  rows.set(centres);
  return rows;
}

function nearestIn(cell: Cell<Int8Array>, vectors: readonly Int8Array[], count: number): number[][] {
  const lists = vectors.map(() => new TopList(count + SPARE_CELLS));
  cell.search(vectors, count + SPARE_CELLS, lists);
  return lists.map((list) =>
    list
      .ranked()
      .slice(0, count)
      .map(({ id }) => id),
  );
}

/**
 * A vector of bytes for each slot of a shard, listed in flat FAISS indexes around fixed centres. Every sum is a whole
 * number, so results depend only on the vectors held, and not on their order, on the thread, or on whether FAISS is there.
 */
export class VectorIndex {
  /** By slot. */
  vectors: Int8Array;
  /** How many vectors all searches have compared. */
  compared: number = 0;
  private shared: SharedVectors;
  private readonly faiss: Faiss | undefined = loadFaiss();
  private readonly centres: Cell<Int8Array>;
  private readonly landmarks: Cell<Int8Array>;
  /** FAISS cannot share its memory, so each thread that searches lists the vectors for itself. */
  private cells: Cell<Int8Array>[] | undefined;
  /** Listed only once a search finds its cells too full. */
  private corners: Corners | undefined;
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
    this.centres = cellOf(centres, width, this.faiss);
    this.landmarks =
      this.centres.size < LEAST_LANDMARKS ? cellOf(padded(centres, width), width, this.faiss) : this.centres;
    if (shared === undefined) this.listed();
  }

  /** Other threads may then read the vectors, or set those of so many slots, until this one next uses them. */
  share(slots: number): SharedVectors {
    this.flush();
    this.reserve(slots);
    this.cells = this.corners = undefined;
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
    const home = slot * HOME_WORDS;
    if (!homes[home]) return;
    this.cells?.[homes[home] - 1].delete(slot);
    for (let level = 1; level <= LEVELS; level++) this.corners?.remove(homes[home + level], slot);
    homes[home] = 0;
  }

  /** Gives the waiting vectors their cells, as a search does first. */
  flush(): void {
    if (this.waiting.size === 0) return;
    const slots = [...this.waiting];
    this.waiting.clear();
    const vectors = slots.map((slot) => this.vectorAt(slot));
    this.probesOf(vectors, 1, PLACING).forEach(({ cells: [cell], landmarks }, at) => {
      const [slot, corners] = [slots[at], cornersOf(landmarks)];
      this.shared.homes.set([cell + 1, ...corners], slot * HOME_WORDS);
      this.cells?.[cell].add(slot, vectors[at]);
      for (const corner of corners) this.corners?.add(corner, slot, true);
    });
  }

  /** For each vector, so many cells with the nearest centres. They are the same in every shard. */
  probesOf(vectors: readonly Int8Array[], cells: number, landmarks: number = COMBINED): Required<Probe>[] {
    const near = nearestIn(this.landmarks, vectors, Math.max(cells, landmarks));
    const nearCentres = this.landmarks === this.centres ? near : nearestIn(this.centres, vectors, cells);
    return vectors.map((vector, at) => ({
      vector,
      cells: nearCentres[at].slice(0, cells),
      landmarks: near[at].slice(0, landmarks),
    }));
  }

  /** Up to `count` slots for each probe, the nearest first. The shard is this `share` of the pool. */
  search(probes: readonly Probe[], count: number, share: number = 1): Neighbour[][] {
    if (probes.length === 0) return [];
    this.flush();
    const listed = this.listed();
    const lists = probes.map(() => new TopList(count));
    const visitors = new Map<number, number[]>();
    probes.forEach(({ vector, cells, landmarks = [] }, at) => {
      const inCells = cells.reduce((sum, cell) => sum + listed[cell].size, 0);
      if (inCells <= MOST_IN_CELLS * cells.length * share) {
        this.compared += inCells;
        for (const cell of cells) append(visitors, cell, at);
        return;
      }
      const slots = this.listedCorners().around(landmarks, MOST_IN_CORNERS * cells.length * share);
      this.compared += slots.length;
      this.preload(slots);
      scanBytes(vector as Int8Array, this.vectors, slots, lists[at], slots);
    });
    for (const [cell, asking] of visitors) {
      const vectors = asking.map((at) => probes[at].vector as Int8Array);
      listed[cell].search(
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
    if (homes.length >= slots * HOME_WORDS && 4 * values.length >= slots * this.width) return;
    this.shared = {
      values: withRoom(values, Math.ceil((slots * this.width) / 4)),
      homes: withRoom(homes, slots * HOME_WORDS),
    };
    this.vectors = new Int8Array(this.shared.values.buffer);
  }

  private listed(): Cell<Int8Array>[] {
    if (this.cells) return this.cells;
    const homeOf = (slot: number): number => this.shared.homes[slot * HOME_WORDS] - 1;
    const sizes = this.centres.ids.map(() => 0);
    for (const slot of this.placed()) sizes[homeOf(slot)]++;
    const cells = sizes.map((rows) => new Cell<Int8Array>(this.width, this.faiss, Int8Array, rows));
    for (const slot of this.placed()) cells[homeOf(slot)].add(slot, this.vectorAt(slot));
    return (this.cells = cells);
  }

  private listedCorners(): Corners {
    if (this.corners) return this.corners;
    const corners = new Corners();
    for (const slot of this.placed())
      for (let level = 1; level <= LEVELS; level++)
        corners.add(this.shared.homes[slot * HOME_WORDS + level], slot, true);
    return (this.corners = corners);
  }

  private *placed(): Generator<number> {
    const { homes } = this.shared;
    for (let slot = 0; slot * HOME_WORDS < homes.length; slot++) if (homes[slot * HOME_WORDS] > 0) yield slot;
  }
}
