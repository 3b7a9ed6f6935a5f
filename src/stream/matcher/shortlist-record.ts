import { refuseNewer } from '../kafka/records/versioned.js';
import type { Shortlist } from '../../scoring/scorer.js';

const VERSION = 1;
/** Hopeless candidates make a list up to so many. A lookup then shows them without scoring. */
export const LEAST_LISTED = 10;

/** What a shortlist was computed from. Set against the present, it tells whether scoring is still owed. */
export interface Stamp {
  model: string;
  verified: boolean;
  /** The profile's version in the pool, and its partition. */
  profile: number;
  partition: number;
  poolSize: number;
  /** Absent if the index was behind the pool. */
  poolDigest?: number;
  /** The time of the cookie's latest event. */
  lastSeen?: number;
  /** When the profile changed and when its quiet period ended, since the epoch. Absent in a rescoring. */
  changedAt?: number;
  dueAt?: number;
}

/** A value on the shortlists topic is two lines of JSON, so that the stamp can be read without the list. */
export interface ShortlistRecord {
  stamp: Stamp;
  /** A `Shortlist`, as JSON. Empty if the profile holds nothing to score. */
  list: string;
}

/** A time of the monotonic clock, as a stamp gives it. */
export function sinceEpoch(time: number | undefined): number | undefined {
  return time === undefined ? undefined : Math.round(Date.now() - performance.now() + time);
}

export function encodeShortlist({ stamp, list }: ShortlistRecord): Buffer {
  return Buffer.from(`${JSON.stringify({ version: VERSION, ...stamp })}\n${list}`);
}

/** Undefined for bytes that are no shortlist: the cookie is then scored again. */
export function decodeShortlist(value: Buffer): ShortlistRecord | undefined {
  const end = value.indexOf('\n');
  let stamp: (Stamp & { version?: number }) | null;
  try {
    stamp = JSON.parse(value.toString('utf8', 0, end)) as typeof stamp;
  } catch {
    return undefined;
  }
  refuseNewer('a shortlist', stamp?.version, VERSION);
  return stamp?.version === VERSION ? { stamp, list: value.toString('utf8', end + 1) } : undefined;
}

export function parseList(list: string): Shortlist | undefined {
  return list === '' ? undefined : (JSON.parse(list) as Shortlist);
}
