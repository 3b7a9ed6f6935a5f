import { randomInt } from 'node:crypto';
import { hashText } from './hash.js';

const FIRST_CAPACITY = 32;
/** Most hold no more than this, and are searched in order, without their table. */
const FEW = 6;
/** Nobody can choose keys that crowd one part of a table. Nothing else depends on it. */
const SALT = randomInt(2 ** 32) | 0;

/** What can be read of counts, be they a Map or `KeyCounts`. */
export interface Counted<Token> {
  readonly size: number;
  forEach(visit: (count: number, token: Token) => void): void;
}

export function tokensIn<Token>(bag: Counted<Token> | undefined): Token[] {
  const tokens: Token[] = [];
  bag?.forEach((_, token) => tokens.push(token));
  return tokens;
}

function placeOf(key: number, mask: number): number {
  return Math.imul(key ^ SALT, 0x9e3779b1) >>> Math.clz32(mask);
}

/**
 * Counts by 32-bit key, or by text under its hash, in order of arrival. It serves one cookie after another, which
 * spares dozens of Maps for each. One holds either keys or texts.
 */
export class KeyCounts {
  size: number = 0;
  keys: Int32Array = new Int32Array(FIRST_CAPACITY);
  counts: Float64Array = new Float64Array(FIRST_CAPACITY);
  private readonly texts: string[] = [];
  /** An open hash table from key to its index plus one, and each key's place in it. */
  private table = new Int32Array(4 * FIRST_CAPACITY);
  private places = new Int32Array(FIRST_CAPACITY);

  clear(): void {
    const { table, places, size } = this;
    if (size > FEW) for (let index = 0; index < size; index++) table[places[index]] = 0;
    this.size = 0;
  }

  /** Returns the key's index. */
  add(key: number, count: number): number {
    const index = this.indexOf(key, undefined);
    this.counts[index] += count;
    return index;
  }

  /** Returns the text's hash. */
  addText(text: string, count: number): number {
    const last = this.size - 1;
    const index = last >= 0 && this.texts[last] === text ? last : this.indexOf(hashText(text), text);
    this.counts[index] += count;
    return this.keys[index];
  }

  /** Keeps the greatest value, where `add` keeps the sum. */
  raise(key: number, value: number): void {
    const index = this.indexOf(key, undefined);
    if (value > this.counts[index]) this.counts[index] = value;
  }

  /** As a Map's, by text or by key. */
  forEach(visit: (count: number, token: never) => void): void {
    const { texts, keys, counts, size } = this;
    if (texts.length > 0) for (let at = 0; at < size; at++) visit(counts[at], texts[at] as never);
    else for (let at = 0; at < size; at++) visit(counts[at], keys[at] as never);
  }

  /** The indexes of the most frequent keys. Ties go by key, not by order of arrival. */
  mostFrequent(most: number): number[] {
    const indexes: number[] = [];
    for (let index = 0; index < this.size; index++) indexes.push(index);
    if (this.size <= most) return indexes;
    const { keys, counts } = this;
    return indexes.sort((a, b) => counts[b] - counts[a] || keys[a] - keys[b]).slice(0, most);
  }

  /** What is new is added, with a count of 0. */
  private indexOf(key: number, text: string | undefined): number {
    const { table, keys, size } = this;
    if (size <= FEW) {
      for (let index = 0; index < size; index++)
        if (keys[index] === key && (text === undefined || this.texts[index] === text)) return index;
    } else {
      const mask = table.length - 1;
      for (let place = placeOf(key, mask), index; (index = table[place] - 1) >= 0; place = (place + 1) & mask)
        if (keys[index] === key && (text === undefined || this.texts[index] === text)) return index;
    }
    keys[size] = key;
    this.counts[size] = 0;
    if (text !== undefined) this.texts[size] = text;
    this.size++;
    if (size >= FEW) this.enter(size === FEW ? 0 : size);
    return size;
  }

  /** Puts the keys from this index on into the table, and leaves room for another. */
  private enter(from: number): void {
    const { size } = this;
    if (size === this.keys.length) {
      const { keys, counts } = this;
      (this.keys = new Int32Array(2 * size)).set(keys);
      (this.counts = new Float64Array(2 * size)).set(counts);
      this.places = new Int32Array(2 * size);
      this.table = new Int32Array(8 * size);
      from = 0;
    }
    const { table, keys, places } = this;
    const mask = table.length - 1;
    for (let index = from; index < size; index++) {
      let place = placeOf(keys[index], mask);
      while (table[place] !== 0) place = (place + 1) & mask;
      table[place] = index + 1;
      places[index] = place;
    }
  }
}
