import { avalanche, FNV_PRIME } from '../hash.js';
import { Ints, Rows } from './columns.js';
import { HashIndex } from './hash-index.js';
import { IntLists } from './int-lists.js';

/** Ids often end in hexadecimal digits, two of which fit in a byte. */
const HEX = new Int8Array(128).map((_, code) => '0123456789abcdef'.indexOf(String.fromCharCode(code)));
const MOST_HEX_BYTES = 63;
// The first byte holds how many bytes are digits, and these.
const WIDE = 0x40;
const DASHED = 0x80;
const UUID = /^[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-[\da-f]{4}-[\da-f]{12}$/;
const UUID_PARTS = /(.{8})(.{4})(.{4})(.{4})/;

// The text that is being looked for or read.
let words = new Int32Array(64);
let bytes = Buffer.from(words.buffer);
let wordCount = 0;

function reserve(length: number): void {
  if (bytes.length >= length) return;
  words = new Int32Array(length);
  bytes = Buffer.from(words.buffer);
}

function digitAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  return code < HEX.length ? HEX[code] : -1;
}

/** A byte of form, the last digits, the characters before them, a 1, and zeros up to a whole word. */
function pack(given: string): void {
  const isUuid = given.length === 36 && UUID.test(given);
  const text = isUuid ? given.replaceAll('-', '') : given;
  reserve(2 * text.length + 8);
  let at = 1;
  let end = text.length;
  for (; end >= 2 && at <= MOST_HEX_BYTES; end -= 2) {
    const pair = (digitAt(text, end - 2) << 4) | digitAt(text, end - 1);
    if (pair < 0) break;
    bytes[at++] = pair;
  }
  let seen = 0;
  for (let index = 0; index < end; index++) seen |= bytes[at + index] = text.charCodeAt(index);
  bytes[0] = (at - 1) | (seen > 0xff ? WIDE : 0) | (isUuid ? DASHED : 0);
  at += seen > 0xff ? bytes.write(text.slice(0, end), at, 'utf16le') : end;
  bytes[at++] = 1;
  while (at % 4 > 0) bytes[at++] = 0;
  wordCount = at >> 2;
}

const DIGITS = Buffer.from('0123456789abcdef');

function unpack(): string {
  const digitsEnd = 1 + (bytes[0] & MOST_HEX_BYTES);
  let end = 4 * wordCount - 1;
  while (bytes[end] === 0) end--;
  let at = end;
  for (let from = digitsEnd - 1; from > 0; from--) {
    bytes[at++] = DIGITS[bytes[from] >> 4];
    bytes[at++] = DIGITS[bytes[from] & 15];
  }
  if (bytes[0] & DASHED) return bytes.toString('latin1', end, at).replace(UUID_PARTS, '$1-$2-$3-$4-');
  if ((bytes[0] & WIDE) === 0) return bytes.toString('latin1', digitsEnd, at);
  return bytes.toString('utf16le', digitsEnd, end) + bytes.toString('latin1', end, at);
}

function hashWords(page: Int32Array, start: number, length: number): number {
  let hash = length;
  for (let at = start; at < start + length; at++) hash = Math.imul(avalanche(hash) ^ page[at], FNV_PRIME);
  return avalanche(hash);
}

/**
 * Numbers very many texts, in a quarter of the memory that a Map would take, and with no limit but memory. A text
 * keeps its number until it has been released as often as it was held. The number 0 stands for none.
 */
export class Names {
  private readonly rows = new Rows();
  private readonly texts = new IntLists();
  /** How often each is held, after the first time. */
  private readonly shares = new Ints();
  private readonly index = new HashIndex((name) =>
    hashWords(this.texts.page(name), this.texts.start(name), this.texts.length(name)),
  );

  get size(): number {
    return this.rows.size;
  }

  /** Every number is below this. */
  get end(): number {
    return this.rows.end;
  }

  find(text: string | undefined): number {
    if (text === undefined) return 0;
    pack(text);
    return this.index.find(hashWords(words, 0, wordCount), this.isPacked);
  }

  /** A number that no text will get. */
  reserve(): number {
    return this.rows.take();
  }

  /** Holds it unless it is held already. */
  ensure(text: string): number {
    return this.find(text) || this.addPacked();
  }

  hold(text: string | undefined): number {
    if (text === undefined) return 0;
    const name = this.find(text);
    if (name === 0) return this.addPacked();
    this.shares.set(name, this.shares.get(name) + 1);
    return name;
  }

  release(name: number): void {
    if (name === 0) return;
    const shares = this.shares.get(name);
    if (shares > 0) return this.shares.set(name, shares - 1);
    this.index.delete(name);
    this.texts.set(name, []);
    this.rows.giveBack(name);
  }

  /** Holds the text of a row of a column, in the place of the one that it had. */
  assign(column: Ints, row: number, text: string | undefined): number {
    const name = this.hold(text);
    this.release(column.get(row));
    column.set(row, name);
    return name;
  }

  text(name: number): string {
    const page = this.texts.page(name);
    const start = this.texts.start(name);
    wordCount = page[start - 1];
    if (wordCount === 0) throw new RangeError('no text has this number');
    reserve(4 * wordCount + 2 * MOST_HEX_BYTES);
    for (let at = 0; at < wordCount; at++) words[at] = page[start + at];
    return unpack();
  }

  textIfAny(name: number): string | undefined {
    return name === 0 ? undefined : this.text(name);
  }

  private readonly isPacked = (name: number): boolean => {
    const page = this.texts.page(name);
    const start = this.texts.start(name);
    if (page[start - 1] !== wordCount) return false;
    for (let at = 0; at < wordCount; at++) if (page[start + at] !== words[at]) return false;
    return true;
  };

  private addPacked(): number {
    const name = this.rows.take();
    this.texts.set(name, words, wordCount);
    this.index.add(name);
    return name;
  }
}
