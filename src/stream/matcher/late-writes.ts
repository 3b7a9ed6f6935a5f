import { LRUCache } from 'lru-cache';
import type { KafkaRecord, OutgoingRecord } from '../kafka/kafka.js';
import { profileTombstone, reachOf } from '../kafka/records/profile.js';
import { arrivalOf, decodeStoredProfile, isRefusal, STAMP_BYTES, supersedes } from '../../profiles/codec.js';
import { unlessCorrupt } from '../control-state.js';
import type { ProfileCopy } from './profile-copies.js';

const TOMBSTONES_KEPT = 50_000;

function isBehind(value: Buffer, held: string): boolean {
  if (arrivalOf(value) > arrivalIn(held)) return false;
  const isOlder = unlessCorrupt(() =>
    supersedes(decodeStoredProfile(Buffer.from(held, 'latin1')), decodeStoredProfile(value)),
  );
  return isOlder === true;
}

function arrivalIn(held: string): number {
  return arrivalOf(Buffer.from(held.slice(0, STAMP_BYTES), 'latin1'));
}

/**
 * Finds the records of the profiles topic that an earlier one has overtaken. A paused ingester sends such records
 * when it wakes, and may die before it corrects them. They must not reach the pool, nor stay last in the topic.
 */
export class LateWrites {
  /** The cookies whose last record is a late one, and their partitions. */
  readonly uncorrected = new Map<string, number>();
  private readonly reaches = new LRUCache<string, number>({
    maxSize: TOMBSTONES_KEPT,
    sizeCalculation: () => 1,
  });

  constructor(
    private readonly pool: { get(cookieId: string): Pick<ProfileCopy, 'bytes'> | undefined },
    private readonly forgotten: { has(cookieId: string): boolean },
  ) {}

  /** To be asked of every record, in order, before the pool takes it. */
  isLate(cookieId: string, partition: number, record: KafkaRecord): boolean {
    const isLate =
      record.value === null
        ? this.isLateTombstone(cookieId, record)
        : this.isLateProfile(cookieId, record.value);
    if (isLate) this.uncorrected.set(cookieId, partition);
    else this.uncorrected.delete(cookieId);
    return isLate;
  }

  /** The record that should be the cookie's last. Should it come late itself, it is corrected in turn. */
  correction(topic: string, cookieId: string): OutgoingRecord {
    const held = this.pool.get(cookieId);
    if (held) return { topic, key: cookieId, value: Buffer.from(held.bytes, 'latin1') };
    return profileTombstone(topic, cookieId, this.reach(cookieId));
  }

  private reach(cookieId: string): number {
    return this.forgotten.has(cookieId) ? Infinity : (this.reaches.get(cookieId) ?? -Infinity);
  }

  private isLateProfile(cookieId: string, value: Buffer): boolean {
    const held = this.pool.get(cookieId);
    if (isRefusal(value) && !this.forgotten.has(cookieId) && !(held && isBehind(value, held.bytes))) {
      // To the pool it is a tombstone.
      this.reaches.set(cookieId, Math.max(arrivalOf(value), this.reach(cookieId)));
      return false;
    }
    if (held) return isBehind(value, held.bytes);
    return this.forgotten.has(cookieId) || arrivalOf(value) <= this.reach(cookieId);
  }

  private isLateTombstone(cookieId: string, record: KafkaRecord): boolean {
    const [held, reach] = [this.pool.get(cookieId), reachOf(record)];
    if (reach === undefined) return false;
    if (held && arrivalIn(held.bytes) > reach) return true;
    this.reaches.set(cookieId, Math.max(reach, this.reach(cookieId)));
    return false;
  }
}
