import { avalanche, FNV_OFFSET, FNV_PRIME } from '../hash.js';

/**
 * Counts the words of a text under their hashes. A word is a run of letters and digits, with ASCII
 * folded to lower case. Hashing in place allocates no strings, which matters at thirty words a URL.
 */
export function countWords(text: string, counts: Map<number, number>, weight: number = 1): void {
  let hash = FNV_OFFSET;
  let inWord = false;
  for (let at = 0; at <= text.length; at++) {
    let code = at < text.length ? text.charCodeAt(at) : 0;
    if (code >= 65 && code <= 90) code += 32;
    if ((code >= 97 && code <= 122) || (code >= 48 && code <= 57) || code > 127) {
      hash = Math.imul(hash ^ code, FNV_PRIME);
      inWord = true;
    } else if (inWord) {
      const word = avalanche(hash);
      counts.set(word, (counts.get(word) ?? 0) + weight);
      hash = FNV_OFFSET;
      inWord = false;
    }
  }
}
