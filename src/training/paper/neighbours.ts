import { Readable } from 'node:stream';
import { configureNativeLibraries, loadFaiss } from '../../index/vectors/backends.js';
import { ThreadPool } from '../../support/thread-pool.js';
import { PointSearch, type Shape } from './point-search.js';
import { Points } from './points.js';
import type { SearchTasks } from './thread.js';
import type { Point, Space } from './space.js';

export interface Located {
  cookieId: string;
  point: Point;
}

/** Up to this many cookies, a query is compared with all of them. */
const EXACT_POOL = 2500;
/** Batches bound memory, however many queries there are. */
const BATCH = 2048;
/** Each thread builds the indexes for itself, which takes about as long as searching for this share of the pool. */
const LEAST_SHARE_A_THREAD = 0.1;

/** Finds the nearest cookies by the mean of the views' cosines. */
export class Neighbours<Item extends Located> {
  private readonly slots = new Map<string, number>();
  private readonly shape: Shape;
  private entries: (Item | undefined)[] = [];
  private points: Points;
  private search: PointSearch;

  constructor(
    space: Space,
    private readonly exactPool: number = EXACT_POOL,
  ) {
    this.shape = { dimensions: space.dimensions, views: space.views.length };
    this.points = Points.empty(space.embedder?.width ?? 0);
    this.search = new PointSearch(this.points, this.shape);
  }

  get size(): number {
    return this.slots.size;
  }

  get(cookieId: string): Item | undefined {
    return this.entries[this.slots.get(cookieId) ?? -1];
  }

  set(entry: Item): void {
    this.delete(entry.cookieId);
    this.entries.push(entry);
    this.slots.set(entry.cookieId, this.points.add(entry.point));
  }

  delete(cookieId: string): void {
    const slot = this.slots.get(cookieId);
    if (slot === undefined) return;
    this.slots.delete(cookieId);
    this.entries[slot] = undefined;
    this.points.shared.live[slot] = 0;
    this.search.indexes?.embeddings?.delete(slot);
    if (this.entries.length > 1.5 * this.size + 64) this.compact();
  }

  /** For each query, the `count` nearest others that share anything with it, nearest first. */
  nearest(queries: readonly Item[], count: number): Item[][] {
    return batchesOf(queries).flatMap((batch) => {
      const asked = batch.map((query) => ({ vectors: query.point, slot: this.slotOf(query) }));
      return this.search
        .nearest(asked, count, this.size <= this.exactPool)
        .map((found) => this.ranked(found, count));
    });
  }

  /** The same for members of the pool, a batch at a time, on up to so many threads. The pool must not change meanwhile. */
  async *withNearest(
    members: readonly Item[],
    count: number,
    threads: number = 1,
  ): AsyncGenerator<[Item, Item[]][]> {
    const batches = batchesOf(members);
    const worthwhile = Math.floor(members.length / Math.max(BATCH, LEAST_SHARE_A_THREAD * this.size));
    threads = this.size > this.exactPool ? Math.min(threads, worthwhile) : 1;
    if (threads < 2) {
      for (const batch of batches) yield this.nearest(batch, count).map((found, at) => [batch[at], found]);
      return;
    }
    const { shared } = this.points;
    configureNativeLibraries();
    if (shared.width > 0) loadFaiss();
    const workers = new ThreadPool<SearchTasks>(new URL('thread.js', import.meta.url), threads);
    const search = async (batch: Item[]): Promise<[Item, Item[]][]> => {
      const slots = batch.map((member) => this.slotOf(member));
      const all = await workers.run('nearest', { shared, shape: this.shape, slots, count });
      return all.map((found, at) => [batch[at], this.ranked(found, count)]);
    };
    try {
      yield* Readable.from(batches).map(search, { concurrency: 2 * threads });
    } finally {
      await workers.stop();
    }
  }

  stats(): Record<string, number> {
    const { indexes } = this.search;
    return {
      cookies: this.size,
      deadCookies: this.entries.length - this.size,
      postings: indexes?.tokens.entries ?? 0,
      vectors: indexes?.embeddings?.size ?? 0,
    };
  }

  private slotOf(query: Item): number {
    return this.get(query.cookieId) === query ? (this.slots.get(query.cookieId) as number) : -1;
  }

  /** Ties go by id, not by slot, so that the order of arrival does not matter. */
  private ranked(found: Float64Array, count: number): Item[] {
    const entryAt = (at: number): Item => this.entries[found[at]] as Item;
    return Array.from({ length: found.length / 2 }, (_, at) => 2 * at)
      .sort((a, b) => found[b + 1] - found[a + 1] || (entryAt(a).cookieId < entryAt(b).cookieId ? -1 : 1))
      .slice(0, count)
      .map(entryAt);
  }

  private compact(): void {
    const live = this.entries.filter((entry) => entry !== undefined);
    this.entries = live;
    this.points = Points.empty(this.points.shared.width);
    this.search = new PointSearch(this.points, this.shape);
    for (const { cookieId, point } of live) this.slots.set(cookieId, this.points.add(point));
  }
}

function batchesOf<Item>(items: readonly Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH) }, (_, at) =>
    items.slice(at * BATCH, (at + 1) * BATCH),
  );
}
