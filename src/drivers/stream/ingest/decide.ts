import type { ClickEvent } from '../../../input/events/event.js';
import { hashText } from '../../../hash.js';
import { decodeStoredProfile, encodeStoredProfile, type StoredProfile } from '../../../profiles/codec.js';
import { addEvents, addLogin, capProfile, emptyProfile, TEXT_BAGS } from '../../../profiles/profile.js';
import type { Held } from '../redis/profile-shard.js';

/** How many of a cookie's latest event ids are kept to spot a duplicate. */
export const EVENT_IDS_KEPT = 1024;
/** A profile must fit in one Kafka record, and does once no token is longer than `LONG_TOKEN_BYTES`. */
const MAX_PROFILE_BYTES = 800_000;
const LONG_TOKEN_BYTES = 512;

export type Fate = 'event' | 'identify' | 'duplicate' | 'redelivered' | 'erased';

/** One record about a cookie: an event, or the login from an identify call. */
export interface Arrival {
  /** See `sourceOf`. */
  source: number;
  offset: bigint;
  content: ClickEvent | string;
  /** What became of it, once decided. */
  fate: Fate;
}

/** A partition as one number, which is smaller to store than its topic's name. */
export function sourceOf(topic: string, partition: number): number {
  return (hashText(topic) >>> 0) * 2 ** 16 + partition;
}

function encodeWithinLimit(stored: StoredProfile): Buffer {
  const bytes = encodeStoredProfile(stored);
  if (bytes.length <= MAX_PROFILE_BYTES) return bytes;
  for (const bag of TEXT_BAGS.map((name) => stored.profile.bags[name])) {
    for (const token of bag?.keys() ?? [])
      if (Buffer.byteLength(token) > LONG_TOKEN_BYTES) bag?.delete(token);
  }
  return encodeStoredProfile(stored);
}

/** All but the counting of an event, which is done for a cookie's events together. */
function apply(stored: StoredProfile, entry: Arrival, seenIds: () => Set<number>): Fate {
  const { source, offset, content } = entry;
  if (offset <= (stored.offsets.get(source) ?? -1n)) return 'redelivered';
  stored.offsets.set(source, offset);
  if (typeof content === 'string') {
    addLogin(stored.profile, content);
    return 'identify';
  }
  if (content.eventId !== undefined) {
    const hash = hashText(content.eventId);
    if (seenIds().has(hash)) return 'duplicate';
    seenIds().add(hash);
  }
  return 'event';
}

/**
 * A cookie's next state, which is `held` itself if nothing changes. It sets each entry's fate.
 * Entries of one partition must be in the order of their offsets.
 */
export function decide(
  cookieId: string,
  held: Held,
  entries: readonly Arrival[],
  clock: { now: number; expiryMs: number },
): { next: Held; isCapped: boolean } {
  if (held === 'erased') {
    for (const entry of entries) entry.fate = 'erased';
    return { next: held, isCapped: false };
  }
  const { now } = clock;
  const previous = held === 'absent' ? undefined : decodeStoredProfile(held);
  const stored: StoredProfile =
    previous && previous.arrivedAt > now - clock.expiryMs
      ? previous
      : { profile: emptyProfile(cookieId), createdAt: now, arrivedAt: now, offsets: new Map(), eventIds: [] };

  let ids: Set<number> | undefined;
  const seenIds = (): Set<number> => (ids ??= new Set(stored.eventIds));
  let isChanged = false;
  const events: ClickEvent[] = [];
  for (const entry of entries) {
    entry.fate = apply(stored, entry, seenIds);
    isChanged ||= entry.fate !== 'redelivered';
    if (entry.fate === 'event') events.push(entry.content as ClickEvent);
  }
  if (!isChanged) return { next: held, isCapped: false };
  addEvents(stored.profile, events);
  if (ids) stored.eventIds = [...ids].slice(-EVENT_IDS_KEPT);
  stored.arrivedAt = Math.max(stored.arrivedAt, now);
  const isCapped = capProfile(stored.profile) > 0;
  return { next: encodeWithinLimit(stored), isCapped };
}
