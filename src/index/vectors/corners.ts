// Cells are as many as the training sample called for, so they fill up as the pool outgrows it. Corners divide the
// space more finely: one holds the vectors that have the same two, three or four nearest landmarks. Nothing in them
// is fitted to the pool, so they are the same in every thread and shard, in whatever order the vectors came.
import { hashPair } from '../../support/hash.js';
import { Postings } from '../postings.js';

/** By level, from coarse to fine: how many landmarks make a corner. */
const SIZES = [2, 3, 4];
export const LEVELS = SIZES.length;
/** How many of its nearest landmarks place a vector, and how many a search combines. */
export const PLACING = SIZES[LEVELS - 1];
export const COMBINED = 8;
/** A search takes the coarsest level at which there is room for so many corners like its own. */
const LEAST_VISITED = 12;

function choices(size: number, from: number = 0): number[][] {
  if (size === 0) return [[]];
  const firsts = Array.from({ length: COMBINED - from }, (_, at) => from + at);
  return firsts.flatMap((first) => choices(size - 1, first + 1).map((rest) => [first, ...rest]));
}

function remoteness(ranks: readonly number[]): number {
  return ranks.reduce((sum, rank) => sum + Math.log1p(rank), 0);
}

/** By level, the corners around a vector as ranks among its nearest landmarks. Its own comes first. */
const AROUND = SIZES.map((size) => choices(size).sort((a, b) => remoteness(a) - remoteness(b)));

function keyOf(landmarks: readonly number[], ranks: readonly number[]): number {
  let key = 0;
  for (const rank of ranks) key = (key + hashPair(ranks.length, landmarks[rank] + 1)) | 0;
  return key;
}

/** By level, the corner of a vector with these nearest landmarks. */
export function cornersOf(landmarks: readonly number[]): number[] {
  return AROUND.map(([own]) => keyOf(landmarks, own));
}

/** The slots in each corner. */
export class Corners extends Postings {
  constructor() {
    super(undefined, Infinity);
  }

  /** At most `most` slots from around a vector. Like a key that is too common, a corner that is too full is not read. */
  around(landmarks: readonly number[], most: number): number[] {
    const isRoomy = ([own]: number[][]): boolean =>
      LEAST_VISITED * this.holders(keyOf(landmarks, own)) <= most;
    const slots: number[] = [];
    for (const ranks of AROUND.find(isRoomy) ?? AROUND[LEVELS - 1]) {
      const listed = this.slotsOf(keyOf(landmarks, ranks));
      if (slots.length + listed.length > most) continue;
      for (let at = 0; at < listed.length; at++) slots.push(listed[at]);
    }
    return slots;
  }
}
