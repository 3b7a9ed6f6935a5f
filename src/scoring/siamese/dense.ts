import { z } from 'zod';
import { NeighbourIndex } from '../../index/vectors/neighbour-index.js';
import { Embedder, siameseWeightsSchema, type SparseVector } from './weights.js';
import { type Entry, frequencyAt } from '../../index/entry.js';
import { GUEST } from '../../index/host-pool.js';
import type { Pool } from '../../index/pool.js';

/** A Siamese network, and the keys that are its inputs, with their IDF. */
export const densePartSchema = z
  .object({ keys: z.array(z.int32()), idf: z.array(z.number()), siamese: siameseWeightsSchema })
  .refine(
    ({ keys, idf, siamese }) => keys.length === idf.length && keys.length === siamese.inputs,
    'its inputs do not fit',
  );

export type DensePart = z.infer<typeof densePartSchema>;

/** How many neighbours join a cookie's candidates. */
const NEIGHBOURS = 20;

/** Turns a cookie into the network's input: a unit TF-IDF vector over the chosen keys. */
class Vocabulary {
  private readonly columns: Map<number, number>;

  constructor(
    private readonly part: Pick<DensePart, 'keys' | 'idf'>,
    private readonly views: number,
  ) {
    this.columns = new Map(part.keys.map((key, column) => [key, column]));
  }

  vectorOf({ data }: Entry): SparseVector {
    const [keysAt, keysEnd] = [2 * this.views, data[this.views - 1]];
    const terms: [column: number, value: number][] = [];
    for (let at = keysAt; at < keysEnd; at++) {
      const column = this.columns.get(data[at]);
      if (column !== undefined)
        terms.push([column, frequencyAt(data, keysEnd, at - keysAt) * this.part.idf[column]]);
    }
    terms.sort((a, b) => a[0] - b[0]);
    const norm = Math.hypot(...terms.map(([, value]) => value)) || 1;
    return {
      indices: Int32Array.from(terms, ([column]) => column),
      values: Float32Array.from(terms, ([, value]) => value / norm),
    };
  }
}

/** Finds neighbours for the models of format 1 that have such a network. New models have an `EncodedPool`. */
export class DenseIndex {
  private readonly index: NeighbourIndex;
  private readonly vocabulary: Vocabulary;
  private readonly embedder: Embedder;

  /** Starts with all that the pool holds. */
  constructor(
    private readonly pool: Pool,
    readonly part: DensePart,
  ) {
    this.vocabulary = new Vocabulary(part, pool.views.length);
    this.embedder = new Embedder(part.siamese);
    this.index = new NeighbourIndex(part.siamese.width);
    for (const entry of pool.all()) this.add(entry);
  }

  /** A guest stays out, since the index's cells depend on all that it has ever held. */
  add(entry: Entry): void {
    if (entry.setAside === undefined && entry.cookieId !== GUEST)
      this.index.set(entry.slot, this.embed(entry));
  }

  remove(entry: Entry): void {
    if (entry.setAside === undefined) this.index.delete(entry.slot);
  }

  neighboursOf(entries: readonly Entry[]): Entry[][] {
    const queries = entries.map((entry) => this.embed(entry));
    return this.index
      .search(queries, NEIGHBOURS + 1)
      .map((found, at) =>
        found.flatMap(({ id }) => (id === entries[at].slot ? [] : (this.pool.entries[id] ?? []))),
      );
  }

  stats(): { vectors: number; deadVectors: number } {
    return this.index.stats();
  }

  private embed(entry: Entry): Float32Array {
    return this.embedder.embed(this.vocabulary.vectorOf(entry));
  }
}
