import { eitherPerson, within } from '../../support/ml/committee.js';
import type { Entry } from '../../index/entry.js';
import type { Pool } from '../../index/pool.js';
import { type Faiss, loadFaiss } from '../../index/vectors/backends.js';
import { Cell, dotOfBytes } from '../../index/vectors/cell.js';
import { Encoder, type EncoderPart, fromBase64, UNIT } from './encoder.js';
import { TopList } from '../../index/vectors/top-list.js';

/** FAISS settles ties as it likes, so this many more cells are asked for, and ties among them go by number. */
const SPARE_CELLS = 2;
export const NO_CELL = -1;

/** The vectors of a run of slots, back to back, and the cell that lists each. It can be posted between threads. */
export interface Encoded {
  firstSlot: number;
  vectors: Int8Array;
  homes: Int32Array;
}

/**
 * A pool's cookies as the Siamese encoder sees them, in flat FAISS indexes around the model's centres.
 * The centres are fixed and every sum is a whole number, so results depend only on the cookies held, and not on
 * their order, on the thread, or on whether FAISS is there.
 */
export class EncodedPool {
  protected readonly encoder: Encoder;
  private readonly faiss: Faiss | undefined = loadFaiss();
  private readonly centres: Cell<Int8Array>;
  private readonly cells: Cell<Int8Array>[] = [];
  /** By slot. */
  private vectors: Int8Array = new Int8Array(0);
  private readonly homes: (number | undefined)[] = [];
  /** Slots wait here until a search, so that they are placed in batches. */
  private readonly waiting = new Set<number>();

  constructor(
    private readonly pool: Pool,
    readonly part: EncoderPart,
    entries: readonly Entry[] = pool.all(),
  ) {
    const { width } = (this.encoder = new Encoder(part, pool.views));
    this.centres = new Cell(width, this.faiss, Int8Array);
    for (let rest = fromBase64(part.centres); rest.length > 0; rest = rest.subarray(width)) {
      this.centres.add(this.cells.length, rest.subarray(0, width));
      this.cells.push(new Cell(width, this.faiss, Int8Array));
    }
    for (const entry of entries) this.add(entry);
  }

  add(entry: Entry): void {
    this.reserve(entry.slot);
    const vector = this.encoder.encode(entry, this.vectorAt(entry.slot));
    if (entry.setAside === undefined && vector.some(Boolean)) this.waiting.add(entry.slot);
  }

  /** Encodes the cookies in a run of slots for `take`, here or in another thread. */
  encodeSlots(firstSlot: number, endSlot: number): Encoded {
    const { width } = this.encoder;
    const entries = this.pool.entries.slice(firstSlot, endSlot);
    const vectors = new Int8Array(entries.length * width);
    const each = entries.map((entry, at) => {
      const vector = vectors.subarray(at * width, (at + 1) * width);
      return entry ? this.encoder.encode(entry, vector) : vector;
    });
    const homes = Int32Array.from(this.homesOf(each), (cell, at) => (entries[at]?.setAside ? NO_CELL : cell));
    return { firstSlot, vectors, homes };
  }

  /** Does what `add` would have done for these slots. */
  take({ firstSlot, vectors, homes }: Encoded): void {
    this.reserve(firstSlot + homes.length);
    this.vectors.set(vectors, firstSlot * this.encoder.width);
    homes.forEach((cell, at) => this.place(firstSlot + at, cell));
  }

  /** The cell that is to list each vector. */
  homesOf(vectors: readonly Int8Array[]): number[] {
    const homes = vectors.map(() => NO_CELL);
    for (const [cell, members] of this.route(vectors, 1))
      for (const at of members) if (vectors[at].some(Boolean)) homes[at] = cell;
    return homes;
  }

  remove({ slot }: Entry): void {
    const home = this.homes[slot];
    if (home !== undefined) this.cells[home].delete(slot);
    this.homes[slot] = undefined;
    this.waiting.delete(slot);
  }

  /** By the member that never saw the pair's person or, for two anonymous cookies, by all. */
  cosine(entry: Entry, other: Entry): number {
    const { vectors } = this;
    const { memberWidth } = this.part;
    const { width } = this.encoder;
    const stranger = this.strangerTo(eitherPerson(entry.person, other.person));
    const start = Math.max(stranger, 0) * memberWidth;
    const length = stranger < 0 ? width : memberWidth;
    const sum = dotOfBytes(vectors, entry.slot * width + start, vectors, other.slot * width + start, length);
    return (sum * memberWidth) / (length * UNIT * UNIT);
  }

  /** The nearest first. Those that tie for the last place are all left out. */
  neighboursOf(entries: readonly Entry[]): Entry[][] {
    this.flush();
    const { probes, neighbours } = this.part;
    const queries = entries.map((entry) => this.queryOf(entry));
    // One more for the cookie itself, and one to show a tie.
    const lists = queries.map(() => new TopList(neighbours + 2));
    for (const [cell, visitors] of this.route(queries, probes)) {
      this.cells[cell].search(
        visitors.map((at) => queries[at]),
        neighbours + 2,
        visitors.map((at) => lists[at]),
      );
    }
    return lists.map((list, at) =>
      this.neighboursIn(list, entries[at].slot).map((slot) => this.pool.entries[slot] as Entry),
    );
  }

  stats(): { vectors: number; deadVectors: number } {
    return {
      vectors: this.cells.reduce((sum, { size }) => sum + size, this.waiting.size),
      deadVectors: this.cells.reduce((sum, { deadRows }) => sum + deadRows, 0),
    };
  }

  /** The slots of the neighbours in a list of `part.neighbours + 2`. */
  protected neighboursIn(list: TopList, own: number): number[] {
    const others = list.ranked().filter(({ id }) => id !== own);
    const bar = Math.max(others[this.part.neighbours]?.similarity ?? 0, 0);
    return others.filter(({ similarity }) => similarity > bar).map(({ id }) => id);
  }

  protected reserve(slot: number): void {
    const { width } = this.encoder;
    if (this.vectors.length >= (slot + 1) * width) return;
    const grown = new Int8Array(Math.ceil(1.5 * Math.max(slot + 1, this.pool.entries.length) * width));
    grown.set(this.vectors);
    this.vectors = grown;
  }

  protected vectorAt(slot: number): Int8Array {
    return this.vectors.subarray(slot * this.encoder.width, (slot + 1) * this.encoder.width);
  }

  private strangerTo(person: number): number {
    const { heldOut } = this.part;
    for (let member = 0; member < heldOut.length; member++)
      if (within(person, heldOut[member])) return member;
    return -1;
  }

  /** A member that learnt from a cookie's login would find its partners by heart. */
  protected queryOf({ slot, person }: Entry): Int8Array {
    const stranger = this.strangerTo(person);
    const vector = this.vectorAt(slot);
    if (stranger < 0) return vector;
    const { memberWidth } = this.part;
    return vector
      .slice()
      .fill(0, 0, stranger * memberWidth)
      .fill(0, (stranger + 1) * memberWidth);
  }

  /** Places the waiting vectors, as a search does first. */
  flush(): void {
    const slots = [...this.waiting];
    this.waiting.clear();
    this.homesOf(slots.map((slot) => this.vectorAt(slot))).forEach((cell, at) => this.place(slots[at], cell));
  }

  private place(slot: number, cell: number): void {
    if (cell === NO_CELL) return;
    this.cells[cell].add(slot, this.vectorAt(slot));
    while (this.homes.length < slot) this.homes.push(undefined);
    this.homes[slot] = cell;
  }

  /** For each cell, the positions of the vectors that have it among their `probes` nearest. */
  protected route(vectors: readonly Int8Array[], probes: number): Map<number, number[]> {
    const lists = vectors.map(() => new TopList(probes + SPARE_CELLS));
    this.centres.search(vectors, probes + SPARE_CELLS, lists);
    const visitors = new Map<number, number[]>();
    lists.forEach((list, at) => {
      for (const { id } of list.ranked().slice(0, probes))
        if (!visitors.get(id)?.push(at)) visitors.set(id, [at]);
    });
    return visitors;
  }
}
