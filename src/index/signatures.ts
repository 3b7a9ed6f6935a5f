import { type Entry, mainKeyIndex } from './entry.js';
import { sharedInts, withRoom } from './shared-arrays.js';
import type { View } from './signals/view.js';

/** A lane, and a score for each byte that a cookie may have there. */
export type ScoredLane = [lane: number, byByte: Int32Array];

export function byteOf(key: number): number {
  return key >>> 24;
}

/** The indexes of the steady views. Each has a lane in the signatures. */
export function steadyViews(views: readonly View[]): number[] {
  return [...views.keys()].filter((view) => views[view].steady);
}

/**
 * For each cookie and steady view, one byte of the cookie's most frequent key, four to a word.
 * That is enough to tell whether two cookies agree, and small enough to stay in the processor's cache.
 */
export class Signatures {
  readonly views: number[];
  readonly words: number;
  private readonly table: Int32Array;

  constructor(
    private readonly allViews: readonly View[],
    public bytes: Int32Array = sharedInts(0),
  ) {
    this.views = steadyViews(allViews);
    this.words = Math.ceil(this.views.length / 4);
    this.table = new Int32Array(this.words << 10);
  }

  sign({ data, slot }: Entry): void {
    const { words } = this;
    this.bytes = withRoom(this.bytes, (slot + 1) * words);
    this.bytes.fill(0, slot * words, (slot + 1) * words);
    const { length } = this.allViews;
    this.views.forEach((view, lane) => {
      const index = mainKeyIndex(data, length, view);
      if (index >= 0)
        this.bytes[slot * words + (lane >> 2)] |= byteOf(data[2 * length + index]) << ((lane & 3) << 3);
    });
  }

  byteAt(slot: number, lane: number): number {
    return (this.bytes[slot * this.words + (lane >> 2)] >>> ((lane & 3) << 3)) & 255;
  }

  /**
   * For each lane, the score of each byte: the lane's weight where it agrees with `own`, and its score if the lane is
   * among the `scored`. It is overwritten by the next call.
   */
  scoresOf(own: readonly number[], weights: readonly number[], scored: readonly ScoredLane[]): Int32Array {
    const { table } = this;
    table.fill(0);
    for (const [lane, byByte] of scored) table.set(byByte, lane << 8);
    for (let lane = 0; lane < weights.length; lane++) table[(lane << 8) + own[lane]] += weights[lane];
    return table;
  }
}
