import type { Entry } from '../../index/entry.js';
import type { Query } from '../../index/query.js';
import type { Cursor } from '../../index/records.js';
import type { Neighbour } from '../../index/vectors/top-list.js';
import type { Probe } from '../../index/vectors/vector-index.js';

/** The cookies of a shard as a model's Siamese network sees them. */
export interface Siamese {
  /** How many neighbours join a query's hits. */
  readonly neighbours: number;
  /** The entry's slot must be new, or have been removed. */
  add(entry: Entry): void;
  remove(slot: number): void;
  /** Does now what the next search would otherwise do first. */
  flush(): void;
  /** An entry with a slot must have been added. */
  vectorOf(entry: Entry): Int8Array | Float32Array;
  probesOf(queries: readonly Query[]): Probe[];
  /** Up to `count` slots for each probe, the nearest first. The shard is this `share` of the pool. */
  search(probes: readonly Probe[], count: number, share: number): Neighbour[][];
  /** Only where it is one of the model's features. */
  cosine?(query: Query, hit: Cursor): number;
  /** See `Records.preload`. */
  preload?(slots: readonly number[]): void;
  stats(): { vectors: number; deadVectors: number };
}
