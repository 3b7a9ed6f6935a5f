import { NeighbourIndex } from '../../index/vectors/neighbour-index.js';
import { TopList } from '../../index/vectors/top-list.js';
import { Postings } from './postings.js';
import type { Point, Space } from './space.js';

export interface Located {
  cookieId: string;
  point: Point;
}

/** Up to this many cookies, a query is compared with all of them. */
const EXACT_POOL = 2500;
/** In a larger pool: how many cookies each index puts forward for the full comparison. */
const FROM_TOKENS = 250;
const FROM_EMBEDDINGS = 40;

/** Finds the nearest cookies by the mean of the views' cosines. */
export class Neighbours<Item extends Located> {
  private readonly slots = new Map<string, number>();
  private entries: (Item | undefined)[] = [];
  /** Built by the first search that needs them, and brought up to date by each later one. */
  private indexes: { tokens: Postings; embeddings?: NeighbourIndex; slots: number } | undefined;

  constructor(
    private readonly space: Space,
    private readonly exactPool: number = EXACT_POOL,
  ) {}

  get size(): number {
    return this.slots.size;
  }

  get(cookieId: string): Item | undefined {
    return this.entries[this.slots.get(cookieId) ?? -1];
  }

  set(entry: Item): void {
    this.delete(entry.cookieId);
    this.slots.set(entry.cookieId, this.entries.push(entry) - 1);
  }

  delete(cookieId: string): void {
    const slot = this.slots.get(cookieId);
    if (slot === undefined) return;
    this.slots.delete(cookieId);
    this.entries[slot] = undefined;
    this.indexes?.embeddings?.delete(slot);
    if (this.entries.length > 1.5 * this.size + 64) this.compact();
  }

  /** For each member given, the `count` nearest others that share anything with it, nearest first. */
  nearest(queries: readonly Item[], count: number): Item[][] {
    const proposals = this.size > this.exactPool ? this.propose(queries, count) : undefined;
    const everyone = proposals ? [] : [...this.slots.values()];
    return queries.map((query, at) => {
      this.space.focus(query.point);
      const top = new TopList(count);
      const found: { entry: Item; similarity: number }[] = [];
      for (const slot of proposals?.[at] ?? everyone) {
        const entry = this.entries[slot] as Item;
        const similarity = this.space.fused(entry.point);
        if (entry === query || similarity <= 0 || similarity < top.floor) continue;
        top.offer(slot, similarity);
        found.push({ entry, similarity });
      }
      // Ties go by id, not by slot, so that the order of arrival does not matter.
      return found
        .filter(({ similarity }) => similarity >= top.floor)
        .sort((a, b) => b.similarity - a.similarity || (a.entry.cookieId < b.entry.cookieId ? -1 : 1))
        .slice(0, count)
        .map(({ entry }) => entry);
    });
  }

  stats(): Record<string, number> {
    return {
      cookies: this.size,
      deadCookies: this.entries.length - this.size,
      postings: this.indexes?.tokens.entries ?? 0,
      vectors: this.indexes?.embeddings?.size ?? 0,
    };
  }

  private propose(queries: readonly Item[], count: number): Set<number>[] {
    const width = this.space.embedder?.width;
    const indexes = (this.indexes ??= {
      tokens: new Postings(),
      embeddings: width === undefined ? undefined : new NeighbourIndex(width),
      slots: 0,
    });
    for (; indexes.slots < this.entries.length; indexes.slots++) {
      const point = this.entries[indexes.slots]?.point;
      if (point === undefined) continue;
      indexes.tokens.add(indexes.slots, point);
      indexes.embeddings?.set(indexes.slots, point.embedding);
    }
    const embeddings = queries.map(({ point }) => point.embedding);
    const near = indexes.embeddings?.search(embeddings, Math.max(FROM_EMBEDDINGS, count + 1));
    return queries.map(({ point }, at) => {
      const slots = new Set(indexes.tokens.best(point, Math.max(FROM_TOKENS, count + 1), this.entries));
      for (const { id } of near?.[at] ?? []) slots.add(id);
      return slots;
    });
  }

  private compact(): void {
    const live = this.entries.filter((entry) => entry !== undefined);
    live.forEach(({ cookieId }, slot) => this.slots.set(cookieId, slot));
    this.entries = live;
    this.indexes = undefined;
  }
}

/** Searches in batches, which bounds memory however many queries there are. */
export function* withNearest<Item extends Located>(
  pool: Neighbours<Item>,
  queries: readonly Item[],
  count: number,
): Generator<[Item, Item[]]> {
  for (let from = 0; from < queries.length; from += 2048) {
    const batch = queries.slice(from, from + 2048);
    for (const [at, found] of pool.nearest(batch, count).entries()) yield [batch[at], found];
  }
}
