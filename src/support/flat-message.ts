// Many small values as one message of three arrays. V8's serialiser takes microseconds for each object or typed array.
import { deserialize, serialize } from 'node:v8';

const KINDS = [Int8Array, Int32Array, Float32Array] as const;
type Packable = Int8Array | Int32Array | Float32Array;

type Message = [ints: Int32Array, doubles: Float64Array, texts: string[]];

/** A `FlatReader` must read the same kinds of values in the same order. */
export class FlatWriter {
  private words = new Int32Array(256);
  private bytes = new Int8Array(this.words.buffer);
  private end = 0;
  private doubles: number[] = [];
  private texts: string[] = [];

  int(value: number): void {
    this.reserve(1);
    this.words[this.end++] = value;
  }

  ints(values: readonly number[]): void {
    this.reserve(1 + values.length);
    const { words } = this;
    words[this.end++] = values.length;
    for (let at = 0; at < values.length; at++) words[this.end + at] = values[at];
    this.end += values.length;
  }

  array(values: Packable): void {
    const words = Math.ceil(values.byteLength / 4);
    this.int(values instanceof Int32Array ? 1 : values instanceof Int8Array ? 0 : 2);
    this.int(values.length);
    this.reserve(words);
    if (values instanceof Int32Array) this.words.set(values, this.end);
    else if (values instanceof Int8Array) this.bytes.set(values, 4 * this.end);
    else this.words.set(new Int32Array(values.buffer, values.byteOffset, words), this.end);
    this.end += words;
  }

  double(value: number): void {
    this.doubles.push(value);
  }

  doubleList(values: readonly number[]): void {
    this.int(values.length);
    for (const value of values) this.doubles.push(value);
  }

  text(value: string): void {
    this.texts.push(value);
  }

  list<Item>(items: readonly Item[], write: (out: FlatWriter, item: Item) => void): void {
    this.int(items.length);
    for (const item of items) write(this, item);
  }

  /** The message of one value. */
  encode<Value>(value: Value, write: (out: FlatWriter, value: Value) => void): Uint8Array {
    try {
      write(this, value);
      return serialize([
        this.words.subarray(0, this.end),
        new Float64Array(this.doubles),
        this.texts,
      ] satisfies Message);
    } finally {
      [this.end, this.doubles, this.texts] = [0, [], []];
    }
  }

  private reserve(words: number): void {
    if (this.end + words <= this.words.length) return;
    const grown = new Int32Array(2 * (this.end + words));
    grown.set(this.words);
    [this.words, this.bytes] = [grown, new Int8Array(grown.buffer)];
  }
}

export class FlatReader {
  private readonly words: Int32Array;
  private readonly buffer: ArrayBuffer;
  private readonly start: number;
  private readonly doubles: Float64Array;
  private readonly texts: string[];
  private nextWord = 0;
  private nextDouble = 0;
  private nextText = 0;

  constructor(bytes: Uint8Array) {
    [this.words, this.doubles, this.texts] = deserialize(bytes) as Message;
    [this.buffer, this.start] = [this.words.buffer as ArrayBuffer, this.words.byteOffset];
  }

  int(): number {
    return this.words[this.nextWord++];
  }

  ints(): number[] {
    const values: number[] = [];
    for (let left = this.int(); left > 0; left--) values.push(this.int());
    return values;
  }

  /** It is a view of the message. */
  array<Values extends Packable>(): Values {
    const Kind = KINDS[this.int()];
    const length = this.int();
    const values = new Kind(this.buffer, this.start + 4 * this.nextWord, length);
    this.nextWord += Math.ceil(values.byteLength / 4);
    return values as Values;
  }

  double(): number {
    return this.doubles[this.nextDouble++];
  }

  doubleList(): number[] {
    const values: number[] = [];
    for (let left = this.int(); left > 0; left--) values.push(this.double());
    return values;
  }

  text(): string {
    return this.texts[this.nextText++];
  }

  list<Item>(read: (from: FlatReader) => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.int(); left > 0; left--) items.push(read(this));
    return items;
  }
}
