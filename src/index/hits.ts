// The hits of the one search that a thread is ranking. The arrays are constants of the module, so the compiler knows
// their places and lengths, which makes loops over them much shorter. Memory is taken only by the part that is used.

/** A power of two above the most postings that a search may read. */
const ROOM = 1 << 19;
/** Scores are counted in this many buckets, each an eighth wide, to find the best without sorting. */
const BUCKETS = 512;
const BUCKET_SHIFT = 7;
const CACHE_LINE = 16;

const slots = new Int32Array(ROOM);
const scores = new Int32Array(ROOM);
/**
 * An open hash table of pairs: a slot plus one, and its score. It is all zeros between searches. An array by slot would
 * outgrow the processor's cache with the pool.
 */
const sums = new Int32Array(8 * ROOM);
/** One word of each hit's signature, and for each of its four bytes, the score of each value. */
const words = new Int32Array(ROOM);
const byteScores = new Int32Array(1024);
const buckets = new Int32Array(BUCKETS);

/** They are overwritten by the next search. */
export const hits: { slots: Int32Array; scores: Int32Array } = { slots, scores };

/** Gives each slot on the lists, but for `own`, the sum of its lists' weights. Returns the number of hits. */
export function gatherHits(lists: readonly Int32Array[], weights: readonly number[], own: number): number {
  const postings = preload(lists);
  const shift = Math.clz32(postings + 1) - 2;
  // With a cell from the start, it is never listed.
  const ownCell = cellOf(own, shift);
  sums[ownCell] = own + 1;
  let found = 0;
  for (let at = 0; at < lists.length; at++) found = addList(lists[at], weights[at], shift, found);
  emptyCells(found);
  sums[ownCell] = sums[ownCell + 1] = 0;
  return found;
}

/** Touches the lists in one sweep, so that their cache misses overlap instead of queueing. Returns their length. */
function preload(lists: readonly Int32Array[]): number {
  let [postings, sum] = [0, 0];
  for (const list of lists) {
    for (let at = list.length - 1; at >= 0; at -= CACHE_LINE) sum |= list[at];
    postings += list.length;
  }
  // It keeps the compiler from dropping the reads.
  words[0] = sum;
  return postings;
}

function cellOf(slot: number, shift: number): number {
  return (Math.imul(slot, 0x9e3779b1) >>> shift) << 1;
}

/** Lists the cells that were empty in `slots`, without a branch, and returns their new number. */
function addList(list: Int32Array, weight: number, shift: number, before: number): number {
  let found = before | 0;
  const mask = (-1 >>> shift) << 1;
  for (let at = 0; at < list.length; at++) {
    const mark = (list[at] + 1) | 0;
    let cell = cellOf((mark - 1) | 0, shift);
    let held = sums[cell];
    // One test for both: the cell is taken, and by another slot.
    while (((0 - held) & (0 - (held ^ mark))) < 0) held = sums[(cell = (cell + 2) & mask)];
    sums[cell] = mark;
    sums[cell | 1] += weight;
    slots[found] = cell;
    found = (found + ((held - 1) >>> 31)) | 0;
  }
  return found;
}

function emptyCells(found: number): void {
  for (let at = 0; at < found; at++) {
    const cell = slots[at];
    slots[at] = sums[cell] - 1;
    scores[at] = sums[cell | 1];
    sums[cell] = sums[cell | 1] = 0;
  }
}

/** `rows` has `width` words for each slot, and `table` 256 scores for each of their bytes. */
export function addByteScores(found: number, rows: Int32Array, width: number, table: Int32Array): void {
  for (let word = 0; word < width; word++) {
    byteScores.set(table.subarray(word << 10, (word + 1) << 10));
    fetchWords(found, rows, width, word);
    scoreWords(found);
  }
}

/** It does nothing else, so that many cache misses overlap. */
function fetchWords(found: number, rows: Int32Array, width: number, word: number): void {
  for (let at = 0; at < found; at++) words[at] = rows[(Math.imul(slots[at], width) + word) | 0];
}

function scoreWords(found: number): void {
  for (let at = 0; at < found; at++) {
    const four = words[at];
    const low = byteScores[four & 255] + byteScores[256 + ((four >> 8) & 255)];
    const high = byteScores[512 + ((four >> 16) & 255)] + byteScores[768 + (four >>> 24)];
    scores[at] = (scores[at] + low + high) | 0;
  }
}

/** Moves to the front some hits among which are the `most` best, and returns how many. */
export function keepBest(found: number, most: number): number {
  if (found <= most) return found;
  buckets.fill(0);
  for (let at = 0; at < found; at++) buckets[Math.min(scores[at] >> BUCKET_SHIFT, BUCKETS - 1)]++;
  let bucket = BUCKETS;
  for (let better = 0; better < most && bucket > 0;) better += buckets[--bucket];
  const bar = bucket << BUCKET_SHIFT;
  let kept = 0;
  for (let at = 0; at < found; at++) {
    const score = scores[at];
    scores[kept] = score;
    slots[kept] = slots[at];
    kept = (kept + ((bar - 1 - score) >>> 31)) | 0;
  }
  return kept;
}
