import { dot } from '../../index/vectors/cell.js';
import { NeighbourIndex } from '../../index/vectors/neighbour-index.js';
import { TopList } from '../../index/vectors/top-list.js';
import type { Points, Vectors } from './points.js';
import { Postings } from './postings.js';

/** How many cookies each index puts forward for the full comparison. */
const FROM_TOKENS = 250;
const FROM_EMBEDDINGS = 40;
/** No two embeddings are more alike, even with rounding. */
const MOST_COSINE = 1.001;

/** What a search needs to know of a `Space`. */
export interface Shape {
  dimensions: number;
  views: number;
}

export interface Query {
  vectors: Vectors;
  /** Its own slot, or -1. */
  slot: number;
}

/** Finds the nearest points by the mean of the views' cosines, as `Space.fused` gives it. */
export class PointSearch {
  /** Built by the first search that needs them, and brought up to date by each later one. */
  indexes: { tokens: Postings; embeddings?: NeighbourIndex; slots: number } | undefined;
  private readonly spread: Float32Array;

  constructor(
    private readonly points: Points,
    private readonly shape: Shape,
  ) {
    this.spread = new Float32Array(shape.dimensions);
  }

  /**
   * For each query: a slot and a similarity for each of the `count` nearest others that share anything with it, and for
   * any that tie with the last. They are in no order. Unless it `isExact`, only those that an index proposes are tried.
   */
  nearest(queries: readonly Query[], count: number, isExact: boolean): Float64Array[] {
    const { live, slots } = this.points.shared;
    if (isExact) {
      const everyone = Array.from(live.subarray(0, slots).keys()).filter((slot) => live[slot]);
      return queries.map((query) => this.best(query, everyone, count));
    }
    const { tokens, embeddings } = this.indexed();
    const vectors = queries.map((query) => query.vectors.embedding);
    const near = embeddings?.search(vectors, Math.max(FROM_EMBEDDINGS, count + 1));
    return queries.map((query, at) => {
      // The best of them tend to come last, and raise the floor soonest.
      const proposed = tokens.best(query.vectors, Math.max(FROM_TOKENS, count + 1), live).reverse();
      const all = Array.from(proposed);
      for (const { id } of near?.[at] ?? []) if (!proposed.includes(id)) all.push(id);
      return this.best(query, all, count);
    });
  }

  private best({ vectors, slot: own }: Query, slots: readonly number[], count: number): Float64Array {
    const { spread } = this;
    const { views } = this.shape;
    const { values, embeddings } = this.points;
    const { starts, indices, width } = this.points.shared;
    vectors.indices.forEach((index, at) => (spread[index] = vectors.values[at]));
    const top = new TopList(count);
    const found: number[] = [];
    for (const slot of slots) {
      let sum = 0;
      for (let at = starts[slot], end = starts[slot + 1]; at < end; at++)
        sum += values[at] * spread[indices[at]];
      if (slot === own || (sum + MOST_COSINE) / views < top.floor) continue;
      const similarity = (sum + dot(vectors.embedding, embeddings, slot * width)) / views;
      if (similarity <= 0 || similarity < top.floor) continue;
      top.offer(slot, similarity);
      found.push(slot, similarity);
    }
    for (const index of vectors.indices) spread[index] = 0;
    return Float64Array.from(found.filter((_, at) => found[at | 1] >= top.floor));
  }

  private indexed(): NonNullable<PointSearch['indexes']> {
    const { width, live, slots } = this.points.shared;
    const indexes = (this.indexes ??= {
      tokens: new Postings(this.shape.dimensions),
      embeddings: width === 0 ? undefined : new NeighbourIndex(width),
      slots: 0,
    });
    for (; indexes.slots < slots; indexes.slots++) {
      if (!live[indexes.slots]) continue;
      const vectors = this.points.at(indexes.slots);
      indexes.tokens.add(indexes.slots, vectors);
      indexes.embeddings?.set(indexes.slots, vectors.embedding);
    }
    return indexes;
  }
}
