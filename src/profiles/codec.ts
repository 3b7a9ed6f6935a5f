import { ByteReader, ByteWriter } from '../support/bytes.js';
import { TripstitchError } from '../support/errors.js';
import { type AnyBags, BAG_NAMES, type BagName, BAGS } from './bags.js';
import type { Counted, KeyCounts } from '../support/key-counts.js';
import { type ConsentTimes, isRefused } from './consent.js';
import { FlatProfile } from './flat.js';
import { emptyProfile, type Profile, type ProfileCounts } from './profile.js';

/** Format 1 holds exactly the first 18 bags. Format 2 says how many it holds. Format 3 adds the times of consent. */
const VERSION = 3;
const FIRST_BAGS = 18;

/** A profile with what ingest needs to apply each event once. Redis and the profiles topic hold the same bytes. */
export interface StoredProfile<Counts extends ProfileCounts = Profile> {
  profile: Counts;
  /** When its first and its latest event reached ingest, in milliseconds since the epoch. */
  createdAt: number;
  arrivedAt: number;
  /** The last offset counted from each input partition. */
  offsets: Map<number, bigint>;
  /** Hashes of the latest event ids, oldest first. */
  eventIds: number[];
  consent?: ConsentTimes;
}

/** The leading bytes (version, arrival time, writes) that tell one state of a cookie from any other. */
export const STAMP_BYTES = 17;

const writer = new ByteWriter(0);

export function encodeStoredProfile(stored: StoredProfile<ProfileCounts>): Buffer {
  const { profile, consent } = stored;
  const bags: readonly (Counted<string | number> | undefined)[] =
    profile instanceof FlatProfile ? profile.inOrder : BAG_NAMES.map((name) => profile.bags[name]);
  let stores = bags.length;
  while (stores > FIRST_BAGS && !bags[stores - 1]?.size) stores--;
  const version = consent ? 3 : stores > FIRST_BAGS ? 2 : 1;
  writer.byte(version);
  writer.double(stored.arrivedAt);
  // Every write counts at least one more record, so this sum only grows.
  let covered = 0n;
  for (const offset of stored.offsets.values()) covered += offset + 1n;
  writer.int64(BigInt.asIntN(64, covered));
  if (consent) for (const time of [consent.refusedAt, consent.grantedAt]) writer.double(time);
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
  if (version > 1) writer.varint(stores);
  for (let at = 0; at < stores; at++) {
    const bag = bags[at];
    writer.varint(bag?.size ?? 0);
    bag?.forEach(CODECS[at].write);
  }
  return writer.take();
}

/** Each kind has its own loops, so that no call in them has to be looked up. */
interface BagCodec {
  write(this: void, count: number, token: string | number): void;
  read(reader: ByteReader, size: number, bag: Map<string | number, number>): void;
  add(reader: ByteReader, size: number, bag: KeyCounts): void;
  skip(reader: ByteReader, size: number): void;
}

const BY_KIND = {
  text: {
    write(count: number, token: string) {
      writer.text(token);
      writer.varint(count);
    },
    read(reader, size, bag) {
      while (size-- > 0) bag.set(reader.text(), reader.varint());
    },
    add(reader, size, bag) {
      while (size-- > 0) bag.addText(reader.text(), reader.varint());
    },
    skip(reader, size) {
      while (size-- > 0) reader.skipCounted(reader.varint(), 1);
    },
  },
  smallNumber: {
    write(count: number, token: number) {
      writer.zigzag(token);
      writer.varint(count);
    },
    read(reader, size, bag) {
      while (size-- > 0) bag.set(reader.zigzag(), reader.varint());
    },
    add(reader, size, bag) {
      while (size-- > 0) bag.add(reader.zigzag(), reader.varint());
    },
    skip: (reader, size) => reader.skipCounted(0, 2 * size),
  },
  hash: {
    write(count: number, token: number) {
      writer.int32(token);
      writer.varint(count);
    },
    read(reader, size, bag) {
      while (size-- > 0) bag.set(reader.int32(), reader.varint());
    },
    add(reader, size, bag) {
      while (size-- > 0) bag.add(reader.int32(), reader.varint());
    },
    skip: (reader, size) => reader.skipCounted(4, size),
  },
} satisfies Record<string, BagCodec>;
const TIMES: BagCodec = {
  ...BY_KIND.hash,
  add(reader, size, bag) {
    while (size-- > 0) bag.raise(reader.int32(), reader.varint());
  },
};
const CODECS: BagCodec[] = BAG_NAMES.map((name) => (name === 'tripTime' ? TIMES : BY_KIND[BAGS[name].of]));

function readConsent(reader: ByteReader): ConsentTimes {
  return { refusedAt: reader.double(), grantedAt: reader.double() };
}

function read<Counts extends Profile | FlatProfile>(
  reader: ByteReader,
  version: number,
  profile: Counts,
  wanted?: ReadonlySet<BagName>,
): StoredProfile<Counts> {
  const arrivedAt = reader.double();
  reader.skip(8);
  const consent = version >= 3 ? readConsent(reader) : undefined;
  const createdAt = reader.double();
  const offsets = new Map<number, bigint>();
  for (let left = reader.varint(); left > 0; left--) offsets.set(reader.varint(), reader.int64());
  const eventIds: number[] = [];
  for (let left = reader.varint(); left > 0; left--) eventIds.push(reader.int32());

  profile.cookieId = reader.text();
  profile.events += reader.varint();
  profile.firstSeen = Math.min(profile.firstSeen, reader.double());
  profile.lastSeen = Math.max(profile.lastSeen, reader.double());
  const stores = version === 1 ? FIRST_BAGS : reader.varint();
  for (let at = 0; at < stores; at++) {
    const size = reader.varint();
    if (size === 0) continue;
    const name = BAG_NAMES[at];
    const codec = CODECS[at];
    // Trips cannot be merged or trimmed without their times.
    if (wanted?.has(name === 'tripTime' ? 'trip' : name) === false) codec.skip(reader, size);
    else if (profile instanceof FlatProfile) codec.add(reader, size, profile.inOrder[at]);
    else codec.read(reader, size, ((profile.bags as AnyBags)[name] = new Map<string | number, number>()));
  }
  if (reader.remaining > 0) throw new RangeError('bytes are left over');
  return { profile, createdAt, arrivedAt, offsets, eventIds, consent };
}

function isKnown(version: number): boolean {
  return version >= 1 && version <= VERSION;
}

/** The bags that are not `wanted` are left empty, which saves most of the time. */
export function decodeStoredProfile(bytes: Buffer, wanted?: ReadonlySet<BagName>): StoredProfile {
  return decodeInto(emptyProfile(''), bytes, wanted);
}

/** A `Profile` must be empty. A flat one has the stored counts added to its own. */
export function decodeInto<Counts extends Profile | FlatProfile>(
  profile: Counts,
  bytes: Buffer,
  wanted?: ReadonlySet<BagName>,
): StoredProfile<Counts> {
  // From 32 on it is a character, so the bytes are someone else's text and not a version of ours.
  if (bytes[0] > VERSION && bytes[0] < 32) {
    const message = `a stored profile has format ${bytes[0]}, and this release reads up to ${VERSION}: upgrade tripstitch`;
    throw new TripstitchError('TRIPSTITCH_FORMAT_TOO_NEW', message);
  }
  try {
    if (!isKnown(bytes[0])) throw new RangeError('the version is unknown');
    return read(new ByteReader(bytes, 1), bytes[0], profile, wanted);
  } catch (cause) {
    const message = 'a stored profile is corrupt: check that nothing else writes under this prefix';
    throw new TripstitchError('TRIPSTITCH_RECORD_CORRUPT', message, { cause });
  }
}

/** Reads the value of a record on the profiles topic. */
export function decodeProfile(bytes: Buffer, wanted?: ReadonlySet<BagName>): Profile {
  return decodeStoredProfile(bytes, wanted).profile;
}

/** The `arrivedAt` of a stored profile, from its stamp alone. NaN for bytes that are of no known version. */
export function arrivalOf(bytes: Buffer): number {
  return isKnown(bytes[0]) && bytes.length >= STAMP_BYTES ? new ByteReader(bytes, 1).double() : NaN;
}

/** Whether a stored profile is empty, and kept only to remember that its cookie has refused consent. */
export function isRefusal(bytes: Buffer): boolean {
  const hasConsent = bytes[0] >= 3 && isKnown(bytes[0]) && bytes.length >= STAMP_BYTES + 16;
  return hasConsent && isRefused(readConsent(new ByteReader(bytes, STAMP_BYTES)));
}

/** Whether `copy` has all that `other` has and more, or is of a later life of the cookie. */
export function supersedes(copy: StoredProfile, other: StoredProfile): boolean {
  if (copy.createdAt !== other.createdAt) return copy.createdAt > other.createdAt;
  const covers = (a: StoredProfile, b: StoredProfile): boolean =>
    [...b.offsets].every(([source, offset]) => (a.offsets.get(source) ?? -1n) >= offset);
  return covers(copy, other) && !covers(other, copy);
}
