import { avalanche, FNV_OFFSET, FNV_PRIME } from '../support/hash.js';
import type { KeyCounts } from '../support/key-counts.js';

/** By ASCII code: the lower case of a letter, a digit itself, or 0 for what ends a word. */
const FOLDED = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code).toLowerCase();
  return /[a-z0-9]/.test(character) ? character.charCodeAt(0) : 0;
});

/** A text's characters, as bytes to write, one by one, and two by two. */
function roomFor(length: number): { bytes: Buffer; codes: Uint16Array; pairs: Int32Array } {
  const memory = new ArrayBuffer(4 * length);
  return { bytes: Buffer.from(memory), codes: new Uint16Array(memory), pairs: new Int32Array(memory) };
}

/**
 * Counts the words of texts under their hashes. A word is a run of letters and digits, with ASCII folded to lower
 * case. A visitor's URL mostly starts as the one before did, and the words of that part are not looked at again.
 */
export class WordCounter {
  private current = roomFor(0);
  private previous = roomFor(0);
  /** Of the previous text: how many words it had, where each ended, and its index in `counts`. */
  private words: number = 0;
  private ends = new Int32Array(0);
  private indexes = new Int32Array(0);

  constructor(readonly counts: KeyCounts) {}

  /** Call it whenever `counts` is cleared. */
  reset(): void {
    this.words = 0;
  }

  add(text: string, weight: number): void {
    const { length } = text;
    if (length >= this.ends.length) {
      [this.current, this.previous, this.words] = [roomFor(length + 256), roomFor(length + 256), 0];
      [this.ends, this.indexes] = [new Int32Array(length + 256), new Int32Array(length + 256)];
    }
    const { current, previous, counts, ends, indexes, words } = this;
    const { codes, pairs } = current;
    current.bytes.write(text, 'utf16le');
    codes[length] = 0;

    // Up to the character that ends the last word of the previous text, and that of this one.
    const most = words === 0 ? 0 : (Math.min(ends[words - 1], length) >> 1) + 1;
    let same = 0;
    while (same < most && pairs[same] === previous.pairs[same]) same++;
    const shared = Math.min(2 * same, length + 1);
    let word = 0;
    for (; word < words && ends[word] < shared; word++) counts.counts[indexes[word]] += weight;

    // An import is read anew at every use, unless it is copied.
    const offset = FNV_OFFSET | 0;
    const prime = FNV_PRIME | 0;
    let hash = offset;
    for (let start = word === 0 ? 0 : ends[word - 1] + 1, at = start; at <= length; at++) {
      const given = codes[at];
      const code = given < 128 ? FOLDED[given] : given;
      if (code !== 0) {
        hash = Math.imul(hash ^ code, prime);
        continue;
      }
      if (at > start) {
        ends[word] = at;
        indexes[word++] = counts.add(avalanche(hash), weight);
      }
      hash = offset;
      start = at + 1;
    }
    this.words = word;
    this.current = previous;
    this.previous = current;
  }
}
