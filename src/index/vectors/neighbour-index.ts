import { type Faiss, loadFaiss } from './backends.js';
import { Cell } from './cell.js';
import { centreOf, cluster } from './clusters.js';
import { type Neighbour, TopList } from './top-list.js';

export type { Neighbour };

export interface IndexOptions {
  /** The most vectors in a cell. */
  cellSize: number;
  /** How many cells a query visits. `Infinity` makes every search exact. */
  probes: number;
}

const QUERIES_PER_BATCH = 16_384;
/** How full cells are after a bulk load, at most. */
const FILL = 0.75;

/**
 * Nearest neighbours by dot product among unit vectors, under ids from 0 to 2³¹ − 1.
 *
 * Vectors lie in cells of bounded size, each a flat FAISS index, and a query visits the cells with the nearest
 * centres. So a small pool is searched exactly, and a query costs about the same in any large one. FAISS's own
 * approximate indexes are of no use here: its binding can neither tune them nor delete from them.
 */
export class NeighbourIndex {
  private readonly width: number;
  private readonly options: IndexOptions;
  private readonly faiss: Faiss | undefined = loadFaiss();
  private readonly cells = new Map<number, Cell>();
  private readonly centres: Cell;
  private readonly homes = new Map<number, number>();
  /** Vectors wait here until a search, so that they are placed in batches. */
  private readonly waiting = new Map<number, Float32Array>();
  private nextCell: number = 0;

  constructor(width: number, options: Partial<IndexOptions> = {}) {
    this.width = width;
    this.options = { cellSize: 1024, probes: 8, ...options };
    this.centres = new Cell(width, this.faiss, Float32Array);
  }

  get size(): number {
    return this.homes.size + this.waiting.size;
  }

  /** Adds or replaces a vector, which is copied. */
  set(id: number, vector: Float32Array): void {
    if (vector.length !== this.width) throw new RangeError(`expected a vector of ${this.width} values`);
    this.delete(id);
    this.waiting.set(id, vector.slice());
  }

  delete(id: number): void {
    this.waiting.delete(id);
    const home = this.homes.get(id);
    if (home === undefined) return;
    this.homes.delete(id);
    const cell = this.cell(home);
    cell.delete(id);
    // A nearly empty cell would waste a probe.
    if (cell.size < this.options.cellSize / 16 && this.cells.size > 1) this.dissolve(home, this.waiting);
  }

  /** Up to `count` neighbours of each query, best first. A stored query finds itself too. */
  search(queries: readonly Float32Array[], count: number): Neighbour[][] {
    this.flush();
    const { cellSize, probes } = this.options;
    const visits = this.size <= FILL * cellSize * probes ? Infinity : probes;
    const found: Neighbour[][] = [];
    for (let from = 0; from < queries.length; from += QUERIES_PER_BATCH) {
      const batch = queries.slice(from, from + QUERIES_PER_BATCH);
      const lists = batch.map(() => new TopList(count));
      for (const [key, visitors] of count > 0 ? this.route(batch, visits) : []) {
        const asking = visitors.map((at) => batch[at]);
        const answers = visitors.map((at) => lists[at]);
        this.cell(key).search(asking, count, answers);
      }
      for (const list of lists) found.push(list.ranked());
    }
    return found;
  }

  /** Places the waiting vectors, as a search does first. Call it after a bulk load to pay for that now. */
  flush(): void {
    if (this.waiting.size === 0) return;
    const rebuild = this.waiting.size > this.homes.size;
    if (rebuild) for (const key of Array.from(this.cells.keys())) this.dissolve(key, this.waiting);
    const ids = [...this.waiting.keys()];
    const vectors = [...this.waiting.values()];
    this.waiting.clear();
    if (rebuild) {
      for (const group of cluster(vectors, FILL * this.options.cellSize)) this.open(centreOf(vectors, group));
    }
    for (const [key, members] of this.route(vectors, 1)) {
      for (const at of members) this.place(key, ids[at], vectors[at]);
      if (this.cell(key).size > this.options.cellSize) this.split(key);
    }
    for (const [key, cell] of rebuild ? this.cells : [])
      if (cell.size === 0) this.dissolve(key, this.waiting);
  }

  stats(): { vectors: number; cells: number; deadVectors: number; native: number } {
    let deadVectors = 0;
    for (const cell of this.cells.values()) deadVectors += cell.deadRows;
    return { vectors: this.size, cells: this.cells.size, deadVectors, native: this.faiss ? 1 : 0 };
  }

  /** For each cell, the positions of the vectors that have it among their `probes` nearest. */
  private route(vectors: readonly Float32Array[], probes: number): Map<number, number[]> {
    if (this.cells.size <= probes) {
      const everyone = vectors.map((_, at) => at);
      return new Map(Array.from(this.cells.keys(), (key) => [key, everyone]));
    }
    const visitors = new Map<number, number[]>();
    for (let from = 0; from < vectors.length; from += QUERIES_PER_BATCH) {
      const batch = vectors.slice(from, from + QUERIES_PER_BATCH);
      const lists = batch.map(() => new TopList(probes));
      this.centres.search(batch, probes, lists);
      lists.forEach((list, at) => {
        for (const key of list.members()) {
          if (!visitors.get(key)?.push(from + at)) visitors.set(key, [from + at]);
        }
      });
    }
    return visitors;
  }

  private cell(key: number): Cell {
    return this.cells.get(key) as Cell;
  }

  private open(centre: Float32Array): number {
    this.cells.set(this.nextCell, new Cell(this.width, this.faiss, Float32Array));
    this.centres.add(this.nextCell, centre);
    return this.nextCell++;
  }

  private place(key: number, id: number, vector: Float32Array): void {
    this.cell(key).add(id, vector);
    this.homes.set(id, key);
  }

  /** Removes a cell, and moves its vectors to `into`. */
  private dissolve(key: number, into: Map<number, Float32Array>): void {
    const cell = this.cell(key);
    cell.compact();
    cell.ids.forEach((id, row) => {
      into.set(id, cell.vector(row).slice());
      this.homes.delete(id);
    });
    this.cells.delete(key);
    this.centres.delete(key);
  }

  private split(key: number): void {
    const members = new Map<number, Float32Array>();
    this.dissolve(key, members);
    const ids = [...members.keys()];
    const vectors = [...members.values()];
    for (const group of cluster(vectors, this.options.cellSize)) {
      const home = this.open(centreOf(vectors, group));
      for (const at of group) this.place(home, ids[at], vectors[at]);
    }
  }
}
