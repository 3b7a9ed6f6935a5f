import { z } from 'zod';
import { type Neighbour, NeighbourIndex } from '../../index/vectors/neighbour-index.js';
import { Embedder, siameseWeightsSchema, type SparseVector } from './weights.js';
import { type Entry, frequencyAt } from '../../index/entry.js';
import type { Query } from '../../index/query.js';
import type { Probe } from '../../index/vectors/vector-index.js';
import type { Siamese } from './siamese.js';

/** A Siamese network, and the keys that are its inputs, with their IDF. */
export const densePartSchema = z
  .object({ keys: z.array(z.int32()), idf: z.array(z.number()), siamese: siameseWeightsSchema })
  .refine(
    ({ keys, idf, siamese }) => keys.length === idf.length && keys.length === siamese.inputs,
    'its inputs do not fit',
  );

export type DensePart = z.infer<typeof densePartSchema>;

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

/** Finds neighbours for the models of format 1 that have such a network. New models have an `EncoderIndex`. */
export class DenseIndex implements Siamese {
  readonly neighbours: number = 20;
  private readonly index: NeighbourIndex;
  private readonly vocabulary: Vocabulary;
  private readonly embedder: Embedder;

  constructor(part: DensePart, views: number) {
    this.vocabulary = new Vocabulary(part, views);
    this.embedder = new Embedder(part.siamese);
    this.index = new NeighbourIndex(part.siamese.width);
  }

  add(entry: Entry): void {
    if (entry.setAside === undefined) this.index.set(entry.slot, this.vectorOf(entry));
  }

  remove(slot: number): void {
    this.index.delete(slot);
  }

  flush(): void {
    this.index.flush();
  }

  vectorOf(entry: Entry): Float32Array {
    return this.embedder.embed(this.vocabulary.vectorOf(entry));
  }

  /** Each index has cells of its own, and chooses among them itself. */
  probesOf(queries: readonly Query[]): Probe[] {
    return queries.map(({ vector }) => ({ vector: vector as Float32Array, cells: [] }));
  }

  search(probes: readonly Probe[], count: number): Neighbour[][] {
    return this.index.search(
      probes.map(({ vector }) => vector as Float32Array),
      count,
    );
  }

  stats(): { vectors: number; deadVectors: number } {
    return this.index.stats();
  }
}
