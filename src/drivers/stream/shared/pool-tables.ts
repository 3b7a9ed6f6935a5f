// The tables of the pool's ledger, and what they hold.
import { ByteReader, ByteWriter } from '../../../bytes.js';
import type { ListKind, StoredIndex } from '../../../matching/stored/index.js';
import { type Model, parseModel } from '../../../model/model.js';
import type { Stamp } from '../matcher/shortlist-record.js';
import { type Tables, lostWrites } from './tables.js';

export const POOL_LEDGER = 'pool';

export const TABLE = {
  /** By cookie: its `Copy`. */
  copies: 'copies',
  /** By login: the cookies that have shown it. */
  logins: 'logins',
  /** By cookie: its partition and a nonce, if its shortlist is to be written again, or deleted if it has left. */
  asked: 'asked',
  /** By index: its model, as JSON. */
  models: 'models',
  /** By cookie: the `Scoring` of its shortlist, or nothing before the first. */
  cookies: (partition: number): string => `cookies:${partition}`,
  /** By cookie: the version of a profile that is yet to be scored. */
  owed: (partition: number): string => `owed:${partition}`,
  /** The cookies whose last record on the topic is a late one. */
  late: (partition: number): string => `late:${partition}`,
  ofIndex: (id: string, part: ListKind | 'entries'): string => `index:${id}:${part}`,
};

export type Scoring = Pick<Stamp, 'model' | 'poolSize' | 'poolDigest'>;

/** A cookie's latest record on the profiles topic. */
export interface Copy {
  version: number;
  partition: number;
  /** When ingest wrote it, in milliseconds since the epoch. */
  changedAt: number;
  /** A cookie that is `unseen` is known only from an identify call. One that has `refused` consent is not in the pool. */
  kind: (typeof KINDS)[number];
  logins: string[];
  profile: Buffer;
  /** See `homeOf`. It is not stored. */
  home?: number;
}

const KINDS = ['seen', 'unseen', 'refused'] as const;
const writer = new ByteWriter();

export function indexOfTable(table: string): string | undefined {
  return /^index:([^:]+):/.exec(table)?.[1];
}

export function encodeCopy({ version, partition, changedAt, kind, logins, profile }: Copy): Buffer {
  writer.int32(version);
  writer.varint(partition);
  writer.double(changedAt);
  writer.byte(KINDS.indexOf(kind));
  writer.varint(logins.length);
  for (const login of logins) writer.text(login);
  writer.bytes(profile);
  return writer.take();
}

function decodeCopy(bytes: Buffer): Copy {
  const reader = new ByteReader(bytes);
  const [version, partition, changedAt] = [reader.int32(), reader.varint(), reader.double()];
  const kind = KINDS[reader.byte()];
  const logins = Array.from({ length: reader.varint() }, () => reader.text());
  return { version, partition, changedAt, kind, logins, profile: reader.bytes(reader.remaining) };
}

export function inPool(copy: Copy | undefined): Copy | undefined {
  return copy?.kind === 'refused' ? undefined : copy;
}

export async function readCopies(
  tables: Tables,
  cookieIds: readonly string[],
): Promise<(Copy | undefined)[]> {
  return (await tables.get(TABLE.copies, cookieIds)).map((bytes) => bytes && decodeCopy(bytes));
}

export async function readModel(tables: Tables, id: string): Promise<Model & { method: 'default' }> {
  const [text] = await tables.get(TABLE.models, [id]);
  const model = text && parseModel(text.toString());
  if (model?.method !== 'default') throw lostWrites();
  return model;
}

export function storedIndex(tables: Tables, id: string): StoredIndex {
  return {
    entries: (names) => tables.get(TABLE.ofIndex(id, 'entries'), names),
    heads: (kind, keys) => tables.listHeads(TABLE.ofIndex(id, kind), keys),
    pages: (kind, lists) => tables.listPages(TABLE.ofIndex(id, kind), lists),
    cookiesOf: (logins, most) => tables.members(TABLE.logins, logins, most),
  };
}
