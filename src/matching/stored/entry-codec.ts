import { ByteReader, ByteWriter } from '../../bytes.js';
import { unitHash } from '../../hash.js';
import type { Entry } from '../pool/entry.js';

/** A stored entry begins with its profile's version. */
export const VERSION_BYTES = 4;

export interface StoredEntry {
  entry: Entry;
  version: number;
  /** The Siamese encoder's vector, and the cell that lists it. */
  vector: Int8Array;
  cell: number;
}

type Extras = Pick<Entry, 'login' | 'setAside' | 'identifiers'>;

const writer = new ByteWriter();

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function encodeEntry({ entry, version, vector, cell }: StoredEntry): Buffer {
  const { login, setAside, identifiers } = entry;
  for (const whole of [version, cell, entry.look, entry.departuresAt]) writer.int32(whole);
  for (const number of [entry.weighedIn, entry.events, entry.firstSeen, entry.lastSeen])
    writer.double(number);
  writer.text(entry.cookieId);
  writer.text(
    (login ?? setAside ?? identifiers) === undefined ? '' : JSON.stringify({ login, setAside, identifiers }),
  );
  writer.varint(vector.length);
  writer.bytes(bytesOf(vector));
  writer.bytes(bytesOf(entry.data));
  return writer.take();
}

/** The entry has no slot. */
export function decodeEntry(bytes: Buffer): StoredEntry {
  const reader = new ByteReader(bytes);
  const [version, cell, look, departuresAt] = [
    reader.int32(),
    reader.int32(),
    reader.int32(),
    reader.int32(),
  ];
  const [weighedIn, events, firstSeen, lastSeen] = [
    reader.double(),
    reader.double(),
    reader.double(),
    reader.double(),
  ];
  const [cookieId, extras] = [reader.text(), reader.text()];
  const { login, setAside, identifiers } = (extras === '' ? {} : JSON.parse(extras)) as Extras;
  const width = reader.varint();
  const vector = new Int8Array(bytes.buffer, bytes.byteOffset + reader.skip(width), width);
  // A copy, to be aligned. Node cuts small buffers from a common one, on boundaries of eight bytes.
  const copy = Buffer.from(reader.bytes(reader.remaining));
  const entry: Entry = {
    cookieId,
    slot: -1,
    events,
    firstSeen,
    lastSeen,
    login,
    person: login === undefined ? NaN : unitHash(login),
    setAside,
    look,
    identifiers,
    data: new Int32Array(copy.buffer, copy.byteOffset, copy.length / 4),
    departuresAt,
    weighedIn,
  };
  return { entry, version, vector, cell };
}
