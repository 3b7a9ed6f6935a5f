import { sharedInts, withRoom } from '../../index/shared-arrays.js';
import type { Point } from './space.js';

/** It can be posted to a thread, which then reads the arrays in place. */
export interface SharedPoints {
  slots: number;
  /** Of an embedding. */
  width: number;
  /** By slot: where its entries start, which is where those of the one before end. */
  starts: Int32Array;
  /** By slot: 1 if it holds a point. */
  live: Int32Array;
  indices: Int32Array;
  /** The bytes of 32-bit floats, as are `embeddings`. */
  values: Int32Array;
  embeddings: Int32Array;
}

export type Vectors = Omit<Point, 'starts'>;

/** Points back to back, since a search reads hundreds, and its time goes to cache misses. Slots are never reused. */
export class Points {
  values: Float32Array;
  embeddings: Float32Array;

  constructor(readonly shared: SharedPoints) {
    this.values = new Float32Array(shared.values.buffer);
    this.embeddings = new Float32Array(shared.embeddings.buffer);
  }

  static empty(width: number): Points {
    const none = sharedInts(0);
    return new Points({
      slots: 0,
      width,
      starts: sharedInts(1),
      live: none,
      indices: none,
      values: none,
      embeddings: none,
    });
  }

  /** Returns its slot. */
  add({ indices, values, embedding }: Vectors): number {
    const { shared } = this;
    const slot = shared.slots++;
    const start = shared.starts[slot];
    const end = start + indices.length;
    (shared.starts = withRoom(shared.starts, slot + 2))[slot + 1] = end;
    (shared.live = withRoom(shared.live, slot + 1))[slot] = 1;
    (shared.indices = withRoom(shared.indices, end)).set(indices, start);
    if (end > this.values.length)
      this.values = new Float32Array((shared.values = withRoom(shared.values, end)).buffer);
    const floats = shared.slots * shared.width;
    if (floats > this.embeddings.length)
      this.embeddings = new Float32Array((shared.embeddings = withRoom(shared.embeddings, floats)).buffer);
    this.values.set(values, start);
    this.embeddings.set(embedding, slot * shared.width);
    return slot;
  }

  at(slot: number): Vectors {
    const { starts, indices, width } = this.shared;
    return {
      indices: indices.subarray(starts[slot], starts[slot + 1]),
      values: this.values.subarray(starts[slot], starts[slot + 1]),
      embedding: this.embeddings.subarray(slot * width, (slot + 1) * width),
    };
  }
}
