import { avalanche, FNV_OFFSET, FNV_PRIME } from '../support/hash.js';

/** By ASCII code: the lower case of a letter, a digit itself, or 0 for what ends a word. */
const FOLDED = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code).toLowerCase();
  return /[a-z0-9]/.test(character) ? character.charCodeAt(0) : 0;
});

const SLOTS = 256;
/** Words wait here, each in the slot of its hash. Texts mostly repeat each other's, and a Map is slower to count in. */
const waitingHashes = new Int32Array(SLOTS);
const waitingCounts = new Int32Array(SLOTS);
const usedSlots = new Uint8Array(SLOTS);

function release(slot: number, counts: Map<number, number>, weight: number): void {
  const word = avalanche(waitingHashes[slot]);
  counts.set(word, (counts.get(word) ?? 0) + weight * waitingCounts[slot]);
  waitingCounts[slot] = 0;
}

/**
 * Counts the words of texts under their hashes. A word is a run of letters and digits, with ASCII
 * folded to lower case. Hashing in place allocates no strings, which matters at thirty words a URL.
 */
export function countWords(texts: readonly string[], counts: Map<number, number>, weight: number = 1): void {
  // An import is read anew at every use, unless it is copied.
  const offset = FNV_OFFSET | 0;
  const prime = FNV_PRIME | 0;
  let used = 0;
  for (const text of texts) {
    const { length } = text;
    let hash = offset;
    let start = 0;
    for (let at = 0; at <= length; at++) {
      const given = at < length ? text.charCodeAt(at) : 0;
      const code = given < 128 ? FOLDED[given] : given;
      if (code !== 0) {
        hash = Math.imul(hash ^ code, prime);
        continue;
      }
      if (at > start) {
        const slot = (hash ^ (hash >>> 16)) & (SLOTS - 1);
        if (waitingCounts[slot] === 0) usedSlots[used++] = slot;
        else if (waitingHashes[slot] !== hash) release(slot, counts, weight);
        waitingHashes[slot] = hash;
        waitingCounts[slot]++;
        hash = offset;
      }
      start = at + 1;
    }
  }
  while (used > 0) release(usedSlots[--used], counts, weight);
}
