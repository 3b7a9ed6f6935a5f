// An index that is stored elsewhere, for a pool that no process holds. It has an entry for each cookie, a list of
// holders for each key, and a list of vectors for each of the Siamese encoder's cells.
import { hash } from 'node:crypto';

/** An item of a list begins with its cookie's id. */
export const ID_BYTES = 8;

export type ListKind = 'keys' | 'cells';

/** What one read gives of a list. */
export interface ListHead {
  count: number;
  /** False if it is only counted. */
  listed: boolean;
  /** The items that fill no page. */
  rest: Buffer;
}

export interface ListChange {
  /** The length of an item, or 0 if the list is only counted. */
  width: number;
  /** How much its count changes. */
  change: number;
  /** The ids of the items that leave, and the items that come. */
  gone: Uint8Array[];
  added: Uint8Array[];
}

/** Each call reads in bulk. */
export interface StoredIndex {
  /** By `entryName`. */
  entries(names: readonly string[]): Promise<(Buffer | undefined)[]>;
  heads(kind: ListKind, keys: readonly number[]): Promise<(ListHead | undefined)[]>;
  pages(kind: ListKind, lists: readonly (readonly [key: number, count: number])[]): Promise<Buffer[][]>;
  /** For each login, how many cookies have shown it, and the first `most` of them. */
  cookiesOf(logins: readonly string[], most: number): Promise<{ count: number; members: string[] }[]>;
}

/** Lists name a cookie by a hash, so that no writer has to hand out numbers. */
export function idOf(cookieId: string): Buffer {
  return hash('sha256', cookieId, 'buffer').subarray(0, ID_BYTES);
}

/** From the two halves of an id. */
export function entryName(high: number, low: number): string {
  return `${high},${low}`;
}

export function entryNameOf(cookieId: string): string {
  const id = idOf(cookieId);
  return entryName(id.readInt32BE(0), id.readInt32BE(4));
}
