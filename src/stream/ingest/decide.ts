import { hashText } from '../../support/hash.js';
import { type Applied, applyToProfile, type Content, repeatsAmong } from '../../profiles/apply.js';
import {
  decodeInto,
  decodeStoredProfile,
  encodeStoredProfile,
  type StoredProfile,
} from '../../profiles/codec.js';
import { TEXT_BAGS } from '../../profiles/bags.js';
import {
  admit,
  type ConsentTimes,
  isRefused,
  noConsentTimes,
  statesConsent,
} from '../../profiles/consent.js';
import { FlatProfile } from '../../profiles/flat.js';
import { withHashedLogins } from '../../profiles/logins.js';
import {
  capProfile,
  emptyProfile,
  EVENTS_AT_ONCE,
  type Profile,
  type ProfileCounts,
  withinCaps,
} from '../../profiles/profile.js';
import type { Held } from '../redis/profile-shard.js';

/** A profile must fit in one Kafka record, and does once no token is longer than `LONG_TOKEN_BYTES`. */
const MAX_PROFILE_BYTES = 800_000;
const LONG_TOKEN_BYTES = 512;
/** A larger profile may well be at a cap, and would have to leave its flat form to be trimmed. */
const MOST_FLAT_BYTES = 4096;

const flat = new FlatProfile();

type Open = StoredProfile<Profile | FlatProfile>;

export type Fate = Applied | 'redelivered' | 'erased' | 'no_consent';

/** One record about a cookie: an event, or the login from an identify call. */
export interface Arrival {
  /** See `sourceOf`. */
  source: number;
  offset: bigint;
  /** Which of a batch's calls it is. They share their record's offset. */
  turn?: number;
  content: Content;
  /** What became of it, once decided. */
  fate: Fate;
}

export interface Circumstances {
  now: number;
  expiryMs: number;
  /** For the logins that release 0.1 stored as they came. */
  secret?: string;
  /** What a cookie without a profile has answered before. */
  consent?: ConsentTimes;
}

/** A partition as one number, which is smaller to store than its topic's name. */
export function sourceOf(topic: string, partition: number): number {
  return (hashText(topic) >>> 0) * 2 ** 16 + partition;
}

function encodeWithinLimit(given: StoredProfile<ProfileCounts>): Buffer {
  const bytes = encodeStoredProfile(given);
  if (bytes.length <= MAX_PROFILE_BYTES) return bytes;
  const stored = decodeStoredProfile(bytes);
  for (const bag of TEXT_BAGS.map((name) => stored.profile.bags[name])) {
    for (const token of bag?.keys() ?? [])
      if (Buffer.byteLength(token) > LONG_TOKEN_BYTES) bag?.delete(token);
  }
  return encodeStoredProfile(stored);
}

/** The entries that are to be applied. A refusal empties the stored profile, and the others get their fate. */
function underConsent(stored: Open, entries: Arrival[]): Arrival[] {
  if (entries.some(({ content }) => statesConsent(content))) stored.consent ??= noConsentTimes();
  if (stored.consent === undefined) return entries;
  let admitted: Arrival[] = [];
  for (const entry of entries) {
    const admission = admit(stored.consent, entry.content);
    entry.fate = admission === 'erase' || admission === 'refusal' ? 'no_consent' : 'erased';
    if (admission === 'admit') admitted.push(entry);
    if (admission !== 'erase') continue;
    stored.profile = emptyProfile(stored.profile.cookieId);
    stored.eventIds = [];
    admitted = [];
  }
  return admitted;
}

/**
 * A cookie's next state, which is `held` itself if nothing changes. It sets each entry's fate.
 * Entries of one partition must be in the order of their offsets.
 */
export function decide(
  cookieId: string,
  held: Held,
  entries: readonly Arrival[],
  { now, expiryMs, secret, consent }: Circumstances,
): { next: Held; isCapped: boolean; isEmptied?: boolean } {
  if (held === 'erased') {
    for (const entry of entries) entry.fate = 'erased';
    return { next: held, isCapped: false };
  }
  const isSmall = entries.length <= EVENTS_AT_ONCE && (held === 'absent' || held.length <= MOST_FLAT_BYTES);
  const empty = (): Open['profile'] => (isSmall ? flat.clear(cookieId) : emptyProfile(cookieId));
  const previous = held === 'absent' ? undefined : decodeInto(empty(), withHashedLogins(held, secret));
  const stored: Open =
    previous && previous.arrivedAt > now - expiryMs
      ? previous
      : {
          profile: empty(),
          createdAt: now,
          arrivedAt: now,
          offsets: new Map(),
          eventIds: [],
          consent,
        };

  const fresh: Arrival[] = [];
  for (const entry of entries) {
    entry.fate = 'redelivered';
    const isSameRecord = fresh.at(-1)?.offset === entry.offset && fresh.at(-1)?.source === entry.source;
    if (!isSameRecord && entry.offset <= (stored.offsets.get(entry.source) ?? -1n)) continue;
    stored.offsets.set(entry.source, entry.offset);
    fresh.push(entry);
  }
  if (fresh.length === 0) return { next: held, isCapped: false };
  const wasRefused = isRefused(stored.consent);
  const hadEvents = stored.profile.events > 0;
  const admitted = underConsent(stored, fresh);
  const isEmptied = hadEvents && stored.profile.events === 0;
  const contents = admitted.map(({ content }) => content);
  applyToProfile(stored.profile, contents, repeatsAmong(stored.eventIds)).forEach((fate, at) => {
    admitted[at].fate = fate;
  });
  // Matchers take a profile that is no later than a refusal for one that the refusal ended.
  stored.arrivedAt = Math.max(stored.arrivedAt + Number(wasRefused), now);
  const { profile } = stored;
  const isCapped = profile instanceof FlatProfile ? !profile.isWithinCaps : capProfile(profile) > 0;
  return { next: encodeWithinLimit({ ...stored, profile: withinCaps(profile) }), isCapped, isEmptied };
}
