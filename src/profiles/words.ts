import { avalanche, FNV_OFFSET, FNV_PRIME } from '../support/hash.js';
import type { KeyCounts } from '../support/key-counts.js';

/** By ASCII code: the lower case of a letter, a digit itself, or 0 for what ends a word. */
const FOLDED = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code).toLowerCase();
  return /[a-z0-9]/.test(character) ? character.charCodeAt(0) : 0;
});

/**
 * Counts the words of a text under their hashes. A word is a run of letters and digits, with ASCII
 * folded to lower case. Hashing in place allocates no strings, which matters at thirty words a URL.
 */
export function countWords(text: string, counts: KeyCounts, weight: number = 1): void {
  // An import is read anew at every use, unless it is copied.
  const offset = FNV_OFFSET | 0;
  const prime = FNV_PRIME | 0;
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
    if (at > start) counts.add(avalanche(hash), weight);
    hash = offset;
    start = at + 1;
  }
}
