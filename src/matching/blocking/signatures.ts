import { type Entry, mainKeyIndex } from '../pool/entry.js';
import type { View } from '../signals/views.js';

/** A lane, and a score for each byte that a cookie may have there. */
export type ScoredLane = [lane: number, byByte: Int32Array];

export function byteOf(key: number): number {
  return key >>> 24;
}

/**
 * For each cookie and steady view, one byte of the cookie's most frequent key, four to a word.
 * That is enough to tell whether two cookies agree, and small enough to stay in the processor's cache.
 */
export class Signatures {
  /** The indexes of the steady views. */
  readonly views: number[];
  bytes: Int32Array = new Int32Array(0);
  readonly words: number;
  /** By the set of a word's bytes that agree: their summed weight. */
  private readonly sums = new Int32Array(16);
  /** One word of each hit's signature. */
  private gathered = new Int32Array(0);

  constructor(private readonly allViews: readonly View[]) {
    this.views = [...allViews.keys()].filter((view) => allViews[view].steady);
    this.words = Math.ceil(this.views.length / 4);
  }

  reserve(slot: number): void {
    if (this.bytes.length >= (slot + 1) * this.words) return;
    const grown = new Int32Array(2 * (slot + 1) * this.words);
    grown.set(this.bytes);
    this.bytes = grown;
  }

  sign({ data, slot }: Pick<Entry, 'data' | 'slot'>): void {
    const { words } = this;
    this.reserve(slot);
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
   * Adds to `scores[at]` the weight of each steady view in which `slots[at]` agrees with `own`, and the score of its
   * byte in each of the `scored` lanes.
   */
  addScores(
    own: number,
    weights: readonly number[],
    scored: readonly ScoredLane[],
    slots: Int32Array,
    scores: Int32Array,
  ): void {
    const { bytes, words, sums } = this;
    const { length } = slots;
    if (this.gathered.length < length) this.gathered = new Int32Array(2 * length);
    const { gathered } = this;
    for (let word = 0; word < words; word++) {
      for (let set = 1; set < 16; set++) {
        const lowest = set & -set;
        const lane = 4 * word + 31 - Math.clz32(lowest);
        sums[set] = sums[set - lowest] + (lane < weights.length ? weights[lane] : 0);
      }
      gather(bytes, words, word, slots, gathered);
      addAgreement(bytes[own * words + word], sums, gathered, length, scores);
      for (const [lane, byByte] of scored)
        if (lane >> 2 === word) addByByte((lane & 3) << 3, byByte, gathered, length, scores);
    }
  }
}

// Each of these loops runs over every hit of a search. As functions of their own they stay in registers.

function gather(bytes: Int32Array, words: number, word: number, slots: Int32Array, into: Int32Array): void {
  for (let at = 0; at < slots.length; at++) into[at] = bytes[(Math.imul(slots[at], words) + word) | 0];
}

function addAgreement(
  mine: number,
  sums: Int32Array,
  theirs: Int32Array,
  length: number,
  scores: Int32Array,
): void {
  for (let at = 0; at < length; at++) {
    const different = theirs[at] ^ mine;
    // The top bit of each byte that is zero, and then those four bits gathered side by side.
    const equal = ~(((different & 0x7f7f7f7f) + 0x7f7f7f7f) | different | 0x7f7f7f7f);
    scores[at] = (scores[at] + sums[Math.imul(equal >>> 7, 0x10204080) >>> 28]) | 0;
  }
}

function addByByte(
  shift: number,
  byByte: Int32Array,
  theirs: Int32Array,
  length: number,
  scores: Int32Array,
): void {
  for (let at = 0; at < length; at++) scores[at] = (scores[at] + byByte[(theirs[at] >> shift) & 255]) | 0;
}
