import { crc32 } from 'node:zlib';
import { hashPair, hashText } from '../../support/hash.js';
import type { BagName } from '../../profiles/bags.js';
import { decodeProfile, isRefusal } from '../../profiles/codec.js';
import type { Profile } from '../../profiles/profile.js';
import type { KafkaRecord } from '../kafka/kafka.js';

/** Where each number lies before the profile, and in how many bytes. */
const HEADER = { version: [0, 4], partition: [4, 4], offset: [8, 6], changedAt: [14, 6] } as const;
const HEADER_BYTES = 20;

/** A view of one string, a character a byte: that is the cheapest form to keep and to pass to a thread. */
export class ProfileCopy {
  constructor(private readonly packed: string) {}

  /** The encoded profile. */
  get bytes(): string {
    return this.packed.slice(HEADER_BYTES);
  }

  /** A checksum of the cookie's id and profile. */
  get version(): number {
    return this.numberAt(HEADER.version) | 0;
  }

  get partition(): number {
    return this.numberAt(HEADER.partition);
  }

  get offset(): number {
    return this.numberAt(HEADER.offset);
  }

  /** When ingest wrote it, in milliseconds since the epoch. */
  get changedAt(): number {
    return this.numberAt(HEADER.changedAt);
  }

  private numberAt([start, bytes]: readonly [number, number]): number {
    let value = 0;
    for (let at = start; at < start + bytes; at++) value = 256 * value + this.packed.charCodeAt(at);
    return value;
  }
}

function pack(value: Buffer, version: number, partition: number, { offset, timestamp }: KafkaRecord): string {
  const packed = Buffer.allocUnsafe(HEADER_BYTES + value.length);
  packed.writeUIntBE(version >>> 0, ...HEADER.version);
  packed.writeUIntBE(partition, ...HEADER.partition);
  packed.writeUIntBE(Number(offset), ...HEADER.offset);
  // A record without a time has -1.
  packed.writeUIntBE(Math.max(0, timestamp), ...HEADER.changedAt);
  packed.set(value, HEADER_BYTES);
  return packed.toString('latin1');
}

export function versionOf(cookieId: string, profile: Buffer): number {
  return hashPair(hashText(cookieId), crc32(profile));
}

/** The latest profile of every cookie, kept undecoded so that an index can be built for any new model. */
export class ProfileCopies {
  /** A cookie keeps its number while it is in the pool. Another may get it afterwards. */
  private readonly numbers = new Map<string, number>();
  private readonly freeNumbers: number[] = [];
  // By number.
  private readonly ids: string[] = [];
  private readonly packed: string[] = [];
  /** The emptied profiles of the cookies that have refused consent for now. They are not in the pool. */
  readonly refusals = new Map<string, ProfileCopy>();
  /** The sum of all versions, so two pools with the same profiles agree on it, in whatever order they came. */
  digest = 0;
  bytes = 0;
  /** Counts of all changes, and of the removals among them. */
  changes = 0;
  removals = 0;
  /** By the monotonic clock. */
  changedAt = 0;

  get size(): number {
    return this.numbers.size;
  }

  get(cookieId: string): ProfileCopy | undefined {
    const number = this.numbers.get(cookieId);
    return number === undefined ? undefined : new ProfileCopy(this.packed[number]);
  }

  profile(cookieId: string, wanted?: ReadonlySet<BagName>): Profile | undefined {
    const held = this.get(cookieId);
    return held && decodeProfile(Buffer.from(held.bytes, 'latin1'), wanted);
  }

  mentions(cookieId: string, text: string): boolean {
    return this.get(cookieId)?.bytes.includes(text) === true;
  }

  numberOf(cookieId: string): number | undefined {
    return this.numbers.get(cookieId);
  }

  /** Empty if no cookie has that number now. */
  cookieIdOf(number: number): string {
    return this.ids[number];
  }

  /** The pool's own string for an id, so that what else is kept by id needs no copy of it. */
  interned(cookieId: string): string {
    const number = this.numbers.get(cookieId);
    return number === undefined ? cookieId : this.ids[number];
  }

  cookieIds(): IterableIterator<string> {
    return this.numbers.keys();
  }

  /** Returns false if the pool held this very profile already. */
  put(cookieId: string, partition: number, record: KafkaRecord): boolean {
    const value = record.value ?? Buffer.alloc(0);
    if (isRefusal(value)) {
      const wasHeld = this.remove(cookieId);
      this.refusals.set(cookieId, new ProfileCopy(pack(value, 0, partition, record)));
      return wasHeld;
    }
    this.refusals.delete(cookieId);
    const version = versionOf(cookieId, value);
    const before = this.get(cookieId);
    if (before?.version === version) return false;
    const number = this.numbers.get(cookieId) ?? this.freeNumbers.pop() ?? this.ids.length;
    if (before === undefined) this.numbers.set((this.ids[number] = cookieId), number);
    this.packed[number] = pack(value, version, partition, record);
    this.account(before, new ProfileCopy(this.packed[number]));
    return true;
  }

  remove(cookieId: string): boolean {
    this.refusals.delete(cookieId);
    const number = this.numbers.get(cookieId);
    if (number === undefined) return false;
    const before = new ProfileCopy(this.packed[number]);
    this.numbers.delete(cookieId);
    this.freeNumbers.push(number);
    this.ids[number] = this.packed[number] = '';
    this.removals++;
    this.account(before, undefined);
    return true;
  }

  private account(before: ProfileCopy | undefined, after: ProfileCopy | undefined): void {
    this.digest = (this.digest - (before?.version ?? 0) + (after?.version ?? 0)) | 0;
    this.bytes += (after?.bytes.length ?? 0) - (before?.bytes.length ?? 0);
    this.changes++;
    this.changedAt = performance.now();
  }
}
