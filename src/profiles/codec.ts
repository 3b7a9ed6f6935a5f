import { ByteReader, ByteWriter } from '../bytes.js';
import { TripstitchError } from '../errors.js';
import { emptyProfile, type NumberBagName, type Profile, type TextBagName } from './profile.js';

const VERSION = 1;

// A bag's place in these lists is part of the format: add new ones at the end, with a new version.
const TEXT_ORDER = Object.keys({
  site: 0,
  trip: 0,
  userAgent: 0,
  browser: 0,
  os: 0,
  device: 0,
  city: 0,
  country: 0,
  language: 0,
  productType: 0,
  productName: 0,
  attribute: 0,
  login: 0,
} satisfies Record<TextBagName, 0>) as TextBagName[];
const HASH_ORDER = ['url', 'sighting'] as const;
const SMALL_NUMBER_ORDER = Object.keys({
  hour: 0,
  searchLevel: 0,
  leadDays: 0,
} satisfies Record<Exclude<NumberBagName, (typeof HASH_ORDER)[number]>, 0>) as NumberBagName[];

/** A profile with what ingest needs to apply each event once. Redis and the profiles topic hold the same bytes. */
export interface StoredProfile {
  profile: Profile;
  /** When its first and its latest event reached ingest, in milliseconds since the epoch. */
  createdAt: number;
  arrivedAt: number;
  /** The last offset counted from each input partition. */
  offsets: Map<number, bigint>;
  /** Hashes of the latest event ids, oldest first. */
  eventIds: number[];
}

/** The leading bytes (version, arrival time, writes) that tell one state of a cookie from any other. */
export const STAMP_BYTES = 17;

const writer = new ByteWriter(0);

export function encodeStoredProfile(stored: StoredProfile): Buffer {
  const { profile } = stored;
  const { bags } = profile;
  writer.byte(VERSION);
  writer.double(stored.arrivedAt);
  // Every write counts at least one more record, so this sum only grows.
  let covered = 0n;
  for (const offset of stored.offsets.values()) covered += offset + 1n;
  writer.int64(BigInt.asIntN(64, covered));
  writer.double(stored.createdAt);
  writer.varint(stored.offsets.size);
  for (const [source, offset] of stored.offsets) {
    writer.varint(source);
    writer.int64(offset);
  }
  writer.varint(stored.eventIds.length);
  for (const hash of stored.eventIds) writer.int32(hash);

  writer.text(profile.cookieId);
  writer.varint(profile.events);
  writer.double(profile.firstSeen);
  writer.double(profile.lastSeen);
  for (const name of TEXT_ORDER) {
    const bag = bags[name];
    writer.varint(bag?.size ?? 0);
    bag?.forEach(writeText);
  }
  for (const name of SMALL_NUMBER_ORDER) {
    const bag = bags[name];
    writer.varint(bag?.size ?? 0);
    bag?.forEach(writeSmallNumber);
  }
  for (const name of HASH_ORDER) {
    const bag = bags[name];
    writer.varint(bag?.size ?? 0);
    bag?.forEach(writeHash);
  }
  return writer.take();
}

function writeText(count: number, token: string): void {
  writer.text(token);
  writer.varint(count);
}

function writeSmallNumber(count: number, token: number): void {
  writer.zigzag(token);
  writer.varint(count);
}

function writeHash(count: number, token: number): void {
  writer.int32(token);
  writer.varint(count);
}

function readBag<Token>(
  reader: ByteReader,
  readToken: (reader: ByteReader) => Token,
): Map<Token, number> | undefined {
  let size = reader.varint();
  if (size === 0) return undefined;
  const bag = new Map<Token, number>();
  while (size-- > 0) bag.set(readToken(reader), reader.varint());
  return bag;
}

const readText = (reader: ByteReader): string => reader.text();
const readSmallNumber = (reader: ByteReader): number => reader.zigzag();
const readHash = (reader: ByteReader): number => reader.int32();

function read(reader: ByteReader): StoredProfile {
  const arrivedAt = reader.double();
  reader.skip(8);
  const createdAt = reader.double();
  const offsets = new Map<number, bigint>();
  for (let left = reader.varint(); left > 0; left--) offsets.set(reader.varint(), reader.int64());
  const eventIds: number[] = [];
  for (let left = reader.varint(); left > 0; left--) eventIds.push(reader.int32());

  const profile = emptyProfile(reader.text());
  const { bags } = profile;
  profile.events = reader.varint();
  profile.firstSeen = reader.double();
  profile.lastSeen = reader.double();
  for (const name of TEXT_ORDER) bags[name] = readBag(reader, readText);
  for (const name of SMALL_NUMBER_ORDER) bags[name] = readBag(reader, readSmallNumber);
  for (const name of HASH_ORDER) bags[name] = readBag(reader, readHash);
  if (reader.remaining > 0) throw new RangeError('bytes are left over');
  return { profile, createdAt, arrivedAt, offsets, eventIds };
}

export function decodeStoredProfile(bytes: Buffer): StoredProfile {
  // From 32 on it is a character, so the bytes are someone else's text and not a version of ours.
  if (bytes[0] > VERSION && bytes[0] < 32) {
    const message = `a stored profile has format ${bytes[0]}, and this release reads up to ${VERSION}: upgrade tripstitch`;
    throw new TripstitchError('TRIPSTITCH_FORMAT_TOO_NEW', message);
  }
  try {
    if (bytes[0] !== VERSION) throw new RangeError('the version is unknown');
    return read(new ByteReader(bytes, 1));
  } catch (cause) {
    const message = 'a stored profile is corrupt: check that nothing else writes under this prefix';
    throw new TripstitchError('TRIPSTITCH_RECORD_CORRUPT', message, { cause });
  }
}

/** Reads the value of a record on the profiles topic. */
export function decodeProfile(bytes: Buffer): Profile {
  return decodeStoredProfile(bytes).profile;
}

/** The `arrivedAt` of a stored profile, from its stamp alone. NaN for bytes that are none of this version. */
export function arrivalOf(bytes: Buffer): number {
  return bytes[0] === VERSION && bytes.length >= STAMP_BYTES ? new ByteReader(bytes, 1).double() : NaN;
}

/** Whether `copy` has all that `other` has and more, or is of a later life of the cookie. */
export function supersedes(copy: StoredProfile, other: StoredProfile): boolean {
  if (copy.createdAt !== other.createdAt) return copy.createdAt > other.createdAt;
  const covers = (a: StoredProfile, b: StoredProfile): boolean =>
    [...b.offsets].every(([source, offset]) => (a.offsets.get(source) ?? -1n) >= offset);
  return covers(copy, other) && !covers(other, copy);
}
