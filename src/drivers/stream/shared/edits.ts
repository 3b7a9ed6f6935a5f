import { ByteWriter } from '../../../bytes.js';
import { hashText } from '../../../hash.js';
import type { ListChange } from '../../../matching/stored/index.js';

/** Every commit calls each shard, so they are as few as will still spread over a large Cluster. */
export const SHARDS = 64;
/** A list is stored in pages, so that a change to it costs the same however long it is. */
export const PAGE_ITEMS = 32;

export const EDIT = { put: 1, delete: 2, add: 3, remove: 4, replaceIf: 5, deleteIf: 6, relist: 7, drop: 8 };

type Value = string | Uint8Array;

export interface ShardEdits {
  tables: string[];
  bytes: Buffer;
}

export function shardOf(field: string): number {
  return shardOfList(hashText(field));
}

export function shardOfList(key: number): number {
  return key & (SHARDS - 1);
}

/** With its length in front, no key is the start of another, whatever text it holds. */
export function memberPrefix(key: string): string {
  return `${key.length}:${key}`;
}

function writeAll(writer: ByteWriter, values: readonly Uint8Array[]): void {
  writer.int32(values.reduce((sum, { length }) => sum + length, 0));
  for (const value of values) writer.bytes(value);
}

/** Changes to a ledger's tables. Those to one field take effect in the order in which they are made. */
export class Edits {
  private readonly shards: { tables: string[]; writer: ByteWriter }[] = [];

  get isEmpty(): boolean {
    return this.shards.length === 0;
  }

  put(table: string, field: string, value: Value): void {
    this.edit(EDIT.put, shardOf(field), table, [field, value, '']);
  }

  delete(table: string, field: string): void {
    this.edit(EDIT.delete, shardOf(field), table, [field, '', '']);
  }

  /** For a table that gives each key many members. */
  add(table: string, key: string, member: string): void {
    this.edit(EDIT.add, shardOf(key), table, [memberPrefix(key) + member, '', '']);
  }

  remove(table: string, key: string, member: string): void {
    this.edit(EDIT.remove, shardOf(key), table, [memberPrefix(key) + member, '', '']);
  }

  /** Only if the field has a value, and that begins with `start`. */
  replaceIf(table: string, field: string, start: Value, value: Value): void {
    this.edit(EDIT.replaceIf, shardOf(field), table, [field, value, start]);
  }

  deleteIf(table: string, field: string, start: Value): void {
    this.edit(EDIT.deleteIf, shardOf(field), table, [field, '', start]);
  }

  /** For a table of lists. One that outgrows `LONGEST_LIST` is only counted from then on. */
  relist(table: string, key: number, { width, change, gone, added }: ListChange): void {
    const writer = this.begin(EDIT.relist, shardOfList(key), table);
    writer.text(String(key));
    writer.int32(width);
    writer.int32(change);
    writeAll(writer, gone);
    writeAll(writer, added);
  }

  drop(table: string): void {
    for (let shard = 0; shard < SHARDS; shard++) this.edit(EDIT.drop, shard, table, ['', '', '']);
  }

  byShard(): ShardEdits[] {
    return Array.from({ length: SHARDS }, (_, shard) => {
      const { tables = [], writer = new ByteWriter(0) } = this.shards.at(shard) ?? {};
      return { tables, bytes: writer.buffer.subarray(0, writer.at) };
    });
  }

  private edit(kind: number, shard: number, table: string, values: readonly Value[]): void {
    const writer = this.begin(kind, shard, table);
    for (const value of values) {
      if (value === '') writer.int32(0);
      else writeAll(writer, [typeof value === 'string' ? Buffer.from(value) : value]);
    }
  }

  private begin(kind: number, shard: number, table: string): ByteWriter {
    const { tables, writer } = (this.shards[shard] ??= { tables: [], writer: new ByteWriter() });
    const known = tables.indexOf(table);
    writer.byte(kind);
    writer.int32(known < 0 ? tables.push(table) - 1 : known);
    return writer;
  }
}
