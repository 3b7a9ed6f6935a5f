import { z } from 'zod';
import { hashPair } from '../../support/hash.js';
import type { View } from '../../index/signals/view.js';
import { type Entry, frequencyAt } from '../../index/entry.js';
import { KeyTable } from '../../index/key-table.js';

/** Each member's vector has about this length. */
export const UNIT = 127;

const byteLength = (base64: string): number => Buffer.byteLength(base64, 'base64');

/** A Siamese encoder. A stored one may have several members, each of which never saw some people's logins. */
export const encoderSchema = z
  .object({
    heldOut: z
      .array(z.tuple([z.number(), z.number()]))
      .min(1)
      .max(8),
    /** The values in one member's vector. */
    memberWidth: z.int().min(1).max(128),
    keys: z.array(z.int32()),
    /** By key: a factor on its row. */
    scales: z.array(z.int().min(0).max(65_535)),
    /** Signed bytes: for each key, the rows of all members side by side. */
    table: z.base64(),
    /** Signed bytes: the centres of the cells in which neighbours are looked for. */
    centres: z.base64(),
    /** How many cells a search visits, and how many neighbours join a cookie's candidates. Both may be 0. */
    probes: z.int().min(0).max(64),
    neighbours: z.int().min(0).max(256),
  })
  .refine(({ heldOut, memberWidth, keys, scales, table, centres, neighbours }) => {
    const width = heldOut.length * memberWidth;
    return (
      scales.length === keys.length &&
      byteLength(table) === keys.length * width &&
      byteLength(centres) % width === 0 &&
      (centres !== '' || neighbours === 0)
    );
  }, 'its weights do not fit their shape');

export type EncoderPart = z.infer<typeof encoderSchema>;

export function toBase64(values: Int8Array): string {
  return Buffer.from(values.buffer, values.byteOffset, values.length).toString('base64');
}

export function fromBase64(text: string): Int8Array {
  return new Int8Array(Buffer.from(text, 'base64'));
}

/**
 * The keys of a view that tells the time would be out of date within days. They are hashed into so many slices
 * instead, whose rows stay random, and so serve next month's keys as well as today's.
 */
export const TIME_SLICES = 128;

export function sliceKey(view: number, key: number): number {
  return hashPair(view, key & (TIME_SLICES - 1));
}

/** Visits those of a cookie's keys that have rows. Each view's term frequencies are scaled to a length of one. */
export function eachToken(
  { data }: Entry,
  views: readonly View[],
  rows: KeyTable,
  visit: (row: number, value: number) => void,
): void {
  const [keysAt, keysEnd] = [2 * views.length, data[views.length - 1]];
  for (let view = 0, at = keysAt; view < views.length; view++) {
    let squares = 0;
    for (let own = at; own < data[view]; own++) squares += frequencyAt(data, keysEnd, own - keysAt) ** 2;
    const [length, { timed }] = [Math.sqrt(squares), views[view]];
    for (; at < data[view]; at++) {
      const row = rows.get(timed ? sliceKey(view, data[at]) : data[at]);
      if (row >= 0) visit(row, Math.fround(frequencyAt(data, keysEnd, at - keysAt) / length));
    }
  }
}

const ROWS_AT_ONCE = 4;

/** Applies a trained encoder, without TensorFlow. It adds whole numbers, so the order of keys changes nothing. */
export class Encoder {
  readonly width: number;
  private readonly rows: KeyTable;
  private readonly table: Int8Array;
  private readonly sums: Float64Array;
  /** The rows that wait to be added together: where each starts in the table, and its weight. */
  private readonly cells = new Int32Array(ROWS_AT_ONCE);
  private readonly weights = new Int32Array(ROWS_AT_ONCE);

  constructor(
    private readonly part: Pick<EncoderPart, 'heldOut' | 'memberWidth' | 'keys' | 'scales' | 'table'>,
    private readonly views: readonly View[],
  ) {
    this.width = part.heldOut.length * part.memberWidth;
    this.rows = new KeyTable(part.keys);
    this.table = fromBase64(part.table);
    this.sums = new Float64Array(this.width);
  }

  /** All members' vectors, side by side. A cookie without a known key gives zeros. */
  encode(entry: Entry, out: Int8Array = new Int8Array(this.width)): Int8Array {
    const { sums, width } = this;
    const { scales, memberWidth } = this.part;
    let held = 0;
    sums.fill(0);
    eachToken(entry, this.views, this.rows, (row, value) => {
      this.cells[held] = row * width;
      this.weights[held] = Math.round(value * scales[row]);
      if (++held < ROWS_AT_ONCE) return;
      this.addRows();
      held = 0;
    });
    this.weights.fill(0, held);
    this.addRows();
    for (let start = 0; start < width; start += memberWidth) {
      let squares = 1e-9;
      for (let unit = start; unit < start + memberWidth; unit++) squares += sums[unit] * sums[unit];
      const scale = UNIT / Math.sqrt(squares);
      for (let unit = start; unit < start + memberWidth; unit++) out[unit] = Math.round(sums[unit] * scale);
    }
    return out;
  }

  private addRows(): void {
    const { sums, table, width, cells, weights } = this;
    const [a, b, c, d] = [cells[0], cells[1], cells[2], cells[3]];
    const [p, q, r, s] = [weights[0], weights[1], weights[2], weights[3]];
    for (let unit = 0; unit < width; unit++) {
      const firstTwo = Math.imul(p, table[(a + unit) | 0]) + Math.imul(q, table[(b + unit) | 0]);
      sums[unit] +=
        (firstTwo + Math.imul(r, table[(c + unit) | 0]) + Math.imul(s, table[(d + unit) | 0])) | 0;
    }
  }
}
