import type { Faiss, FaissFlat } from './backends.js';
import type { TopList } from './top-list.js';

type Vector = Float32Array | Int8Array;

/** The dot product of `a` with as many values of `b`, from `offset` on. */
export function dot(a: Float32Array, b: Float32Array, offset: number = 0): number {
  let even = 0;
  let odd = 0;
  let at = 0;
  for (; at + 3 < a.length; at += 4) {
    even += a[at] * b[offset + at] + a[at + 2] * b[offset + at + 2];
    odd += a[at + 1] * b[offset + at + 1] + a[at + 3] * b[offset + at + 3];
  }
  for (; at < a.length; at++) even += a[at] * b[offset + at];
  return even + odd;
}

/** The dot product of `length` values of `a` and of `b`, from a start in each. */
export function dotOfBytes(a: Int8Array, from: number, b: Int8Array, start: number, length: number): number {
  let sum = 0;
  for (let at = 0; at < length; at++) sum = (sum + Math.imul(a[(from + at) | 0], b[(start + at) | 0])) | 0;
  return sum;
}

/** Offers the list the rows of `values` at these `places`, or else its first rows, under their `ids`. Four go at once. */
export function scanBytes(
  query: Int8Array,
  values: Int8Array,
  ids: readonly number[],
  list: TopList,
  places?: readonly number[],
): void {
  const { length } = query;
  const last = ids.length - 1;
  const startOf = (row: number): number => Math.imul(places ? places[row] : row, length);
  for (let row = 0; row <= last; row += 4) {
    const a = startOf(row);
    const b = startOf(Math.min(row + 1, last));
    const c = startOf(Math.min(row + 2, last));
    const d = startOf(Math.min(row + 3, last));
    let p = 0;
    let q = 0;
    let r = 0;
    let s = 0;
    for (let at = 0; at < length; at++) {
      const value = query[at];
      p = (p + Math.imul(value, values[(a + at) | 0])) | 0;
      q = (q + Math.imul(value, values[(b + at) | 0])) | 0;
      r = (r + Math.imul(value, values[(c + at) | 0])) | 0;
      s = (s + Math.imul(value, values[(d + at) | 0])) | 0;
    }
    if (p > list.floor) list.offer(ids[row], p);
    if (q > list.floor && row + 1 <= last) list.offer(ids[row + 1], q);
    if (r > list.floor && row + 2 <= last) list.offer(ids[row + 2], r);
    if (s > list.floor && row + 3 <= last) list.offer(ids[row + 3], s);
  }
}

function scan(query: Vector, values: Vector, ids: readonly number[], list: TopList): void {
  if (query instanceof Int8Array) return scanBytes(query, values as Int8Array, ids, list);
  for (let row = 0; row < ids.length; row++) {
    const sum = dot(query, values as Float32Array, row * query.length);
    if (sum > list.floor) list.offer(ids[row], sum);
  }
}

/** FAISS takes plain arrays, so big batches go in pieces. */
const QUERIES_PER_CALL = 1024;
/** Below this many rows, copying a query to FAISS costs more than the scan. */
const LEAST_NATIVE_ROWS = 96;

/** A list of vectors that is always searched in full. Changes reach FAISS at the next search. */
export class Cell<Values extends Vector = Float32Array> {
  ids: number[] = [];
  private values: Values;
  private readonly dead = new Set<number>();
  private readonly native: FaissFlat | undefined;
  /** How many of the first rows FAISS has. */
  private nativeRows: number = 0;
  private readonly width: number;

  constructor(
    width: number,
    faiss: Faiss | undefined,
    private readonly storage: new (length: number) => Values,
    expectedRows: number = 0,
  ) {
    this.values = new storage(expectedRows * width);
    this.width = width;
    this.native = faiss && new faiss.IndexFlatIP(width);
  }

  get size(): number {
    return this.ids.length - this.dead.size;
  }

  get deadRows(): number {
    return this.dead.size;
  }

  /** Valid until the cell next changes. */
  vector(row: number): Values {
    return this.values.subarray(row * this.width, (row + 1) * this.width) as Values;
  }

  add(id: number, vector: Values): void {
    const end = this.ids.length * this.width;
    if (end === this.values.length) this.resize(Math.ceil(1.5 * this.ids.length) + 16);
    this.values.set(vector, end);
    this.ids.push(id);
  }

  delete(id: number): void {
    // An id that was replaced has dead rows too, but its live row is always the last.
    this.dead.add(this.ids.lastIndexOf(id));
    if (this.dead.size > 16 + this.ids.length / 4) this.compact();
  }

  /** Drops dead rows. The rest keep their order, as they do in FAISS. */
  compact(): void {
    const { dead, width } = this;
    if (dead.size === 0) return;
    const known = [...dead].filter((row) => row < this.nativeRows);
    if (known.length > 0) this.nativeRows -= this.native?.removeIds(known) ?? 0;
    const gaps = [...dead].sort((a, b) => a - b);
    gaps.forEach((row, before) => {
      const end = gaps[before + 1] ?? this.ids.length;
      this.values.copyWithin((row - before) * width, (row + 1) * width, end * width);
    });
    this.ids = this.ids.filter((_, row) => !dead.has(row));
    dead.clear();
    if (this.values.length > 4 * width * (this.ids.length + 16)) this.resize(2 * this.ids.length);
  }

  /** Offers each query's list the `count` best rows for it. */
  search(queries: readonly Values[], count: number, lists: readonly TopList[]): void {
    this.compact();
    const { ids, native, values, width } = this;
    if (native === undefined || ids.length < LEAST_NATIVE_ROWS) {
      queries.forEach((query, at) => scan(query, values, ids, lists[at]));
      return;
    }
    if (this.nativeRows < ids.length) {
      native.add(plain([values.subarray(this.nativeRows * width, ids.length * width)]));
      this.nativeRows = ids.length;
    }
    const wanted = Math.min(count, ids.length);
    for (let from = 0; from < queries.length; from += QUERIES_PER_CALL) {
      const { labels, distances } = native.search(
        plain(queries.slice(from, from + QUERIES_PER_CALL)),
        wanted,
      );
      for (let at = 0; at < labels.length; at++) {
        if (labels[at] >= 0) lists[from + Math.floor(at / wanted)].offer(ids[labels[at]], distances[at]);
      }
    }
  }

  private resize(rows: number): void {
    const values = new this.storage(rows * this.width);
    values.set(this.values.subarray(0, this.ids.length * this.width));
    this.values = values;
  }
}

function plain(vectors: readonly Vector[]): number[] {
  const values: number[] = [];
  for (const vector of vectors) for (let at = 0; at < vector.length; at++) values.push(vector[at]);
  return values;
}
