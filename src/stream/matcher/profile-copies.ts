import { crc32 } from 'node:zlib';
import { hashPair, hashText } from '../../support/hash.js';
import { isRefusal } from '../../profiles/codec.js';
import type { KafkaRecord } from '../kafka/kafka.js';

export interface ProfileCopy {
  /** The encoded profile, a character a byte: a string is the cheapest form to keep and to pass to a thread. */
  bytes: string;
  /** A checksum of the cookie's id and profile. */
  version: number;
  partition: number;
  offset: number;
  /** When ingest wrote it, in milliseconds since the epoch. */
  changedAt: number;
}

export function versionOf(cookieId: string, profile: Buffer): number {
  return hashPair(hashText(cookieId), crc32(profile));
}

/** The latest profile of every cookie, kept undecoded so that an index can be built for any new model. */
export class ProfileCopies {
  private readonly entries = new Map<string, ProfileCopy>();
  /** The emptied profiles of the cookies that have refused consent for now. They are not in the pool. */
  readonly refusals = new Map<string, string>();
  /** The sum of all versions, so two pools with the same profiles agree on it, in whatever order they came. */
  digest = 0;
  bytes = 0;
  /** Counts of all changes, and of the removals among them. */
  changes = 0;
  removals = 0;
  /** By the monotonic clock. */
  changedAt = 0;

  get size(): number {
    return this.entries.size;
  }

  get(cookieId: string): ProfileCopy | undefined {
    return this.entries.get(cookieId);
  }

  cookieIds(): IterableIterator<string> {
    return this.entries.keys();
  }

  /** Returns false if the pool held this very profile already. */
  put(cookieId: string, partition: number, record: KafkaRecord): boolean {
    const value = record.value ?? Buffer.alloc(0);
    if (isRefusal(value)) {
      const wasHeld = this.remove(cookieId);
      this.refusals.set(cookieId, value.toString('latin1'));
      return wasHeld;
    }
    this.refusals.delete(cookieId);
    const version = versionOf(cookieId, value);
    const before = this.entries.get(cookieId);
    if (before?.version === version) return false;
    const [offset, changedAt] = [Number(record.offset), record.timestamp];
    const entry = { bytes: value.toString('latin1'), version, partition, offset, changedAt };
    this.entries.set(cookieId, entry);
    this.account(before, entry);
    return true;
  }

  remove(cookieId: string): boolean {
    this.refusals.delete(cookieId);
    const before = this.entries.get(cookieId);
    if (before === undefined) return false;
    this.entries.delete(cookieId);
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
