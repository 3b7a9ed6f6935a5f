const SHORT_TEXT = 24;
/** Short ASCII texts, by a hash of their bytes. Most come again and again, and finding one is faster than decoding it. */
const shortTexts = Array.from({ length: 4096 }, () => '');

/** Reads a buffer from front to back. Reading past its end throws a RangeError. */
export class ByteReader {
  readonly buffer: Buffer;
  at: number;

  constructor(buffer: Buffer, at: number = 0) {
    this.buffer = buffer;
    this.at = at;
  }

  get remaining(): number {
    return this.buffer.length - this.at;
  }

  /** Moves on by `length` bytes, and returns where they start. */
  skip(length: number): number {
    if (length < 0 || length > this.remaining) throw new RangeError('the data ends too soon');
    this.at += length;
    return this.at - length;
  }

  /** Moves past so many items, each of `length` bytes and then a varint. */
  skipCounted(length: number, items: number): void {
    const { buffer } = this;
    let { at } = this;
    for (; items > 0 && at <= buffer.length; items--) {
      at += length;
      while (buffer[at++] >= 0x80);
    }
    this.skip(at - this.at);
  }

  byte(): number {
    if (this.at >= this.buffer.length) throw new RangeError('the data ends too soon');
    return this.buffer[this.at++];
  }

  int32(): number {
    const { buffer } = this;
    const at = this.skip(4);
    return (buffer[at] << 24) | (buffer[at + 1] << 16) | (buffer[at + 2] << 8) | buffer[at + 3];
  }

  int64(): bigint {
    return this.buffer.readBigInt64BE(this.skip(8));
  }

  double(): number {
    return this.buffer.readDoubleBE(this.skip(8));
  }

  /** Seven bits a byte, lowest first. Exact up to 2^53. */
  varint(): number {
    let byte = this.byte();
    if (byte < 0x80) return byte;
    let value = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.byte();
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  /** A varint whose lowest bit is its sign. */
  zigzag(): number {
    const value = this.varint();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  bytes(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.at);
  }

  text(length: number = this.varint()): string {
    const { buffer } = this;
    const start = this.skip(length);
    if (length > SHORT_TEXT) return buffer.toString(undefined, start, this.at);
    let hash = 0;
    for (let at = 0; at < length; at++) hash = ((hash << 5) + hash + buffer[start + at]) | 0;
    const slot = Math.imul(hash, 0x9e3779b1) >>> 20;
    const known = shortTexts[slot];
    let same = 0;
    if (known.length === length)
      while (same < length && known.charCodeAt(same) === buffer[start + same]) same++;
    if (same === length && known.length === length) return known;
    const text = buffer.toString(undefined, start, this.at);
    if (text.length === length) shortTexts[slot] = text;
    return text;
  }
}

/** Writes what `ByteReader` reads, into a buffer that grows as needed. */
export class ByteWriter {
  buffer: Buffer;
  at: number = 0;

  constructor(capacity: number = 2048) {
    this.buffer = Buffer.allocUnsafe(capacity);
  }

  private reserve(length: number): void {
    if (this.at + length <= this.buffer.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.at + length));
    this.buffer.copy(larger, 0, 0, this.at);
    this.buffer = larger;
  }

  byte(value: number): void {
    this.reserve(1);
    this.buffer[this.at++] = value;
  }

  int32(value: number): void {
    this.reserve(4);
    const { buffer, at } = this;
    buffer[at] = value >> 24;
    buffer[at + 1] = value >> 16;
    buffer[at + 2] = value >> 8;
    buffer[at + 3] = value;
    this.at = at + 4;
  }

  int64(value: bigint): void {
    this.reserve(8);
    this.at = this.buffer.writeBigInt64BE(value, this.at);
  }

  double(value: number): void {
    this.reserve(8);
    this.at = this.buffer.writeDoubleBE(value, this.at);
  }

  varint(value: number): void {
    this.reserve(8);
    for (; value >= 0x80; value = Math.floor(value / 0x80)) this.buffer[this.at++] = (value & 0x7f) | 0x80;
    this.buffer[this.at++] = value;
  }

  zigzag(value: number): void {
    this.varint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  bytes(value: Uint8Array): void {
    this.reserve(value.length);
    this.buffer.set(value, this.at);
    this.at += value.length;
  }

  /** Its length in bytes as a varint, then UTF-8. */
  text(value: string): void {
    const start = this.at;
    this.varint(value.length);
    this.reserve(value.length);
    // Tokens are short and nearly all ASCII, for which a loop beats two calls into native code.
    const { buffer, at } = this;
    let seen = 0;
    for (let index = 0; index < value.length; index++) seen |= buffer[at + index] = value.charCodeAt(index);
    this.at = at + value.length;
    if (seen < 0x80) return;
    const encoded = Buffer.from(value);
    this.at = start;
    this.varint(encoded.length);
    this.bytes(encoded);
  }

  /** A copy of what has been written. The writer starts again from empty. */
  take(): Buffer {
    const copy = Buffer.allocUnsafe(this.at);
    this.buffer.copy(copy, 0, 0, this.at);
    this.at = 0;
    return copy;
  }
}
