import type { ClickEvent } from '../input/events/event.js';
import { avalanche, hashText } from '../support/hash.js';
import {
  type AnyBags,
  BAG_NAMES,
  type BagName,
  type BagRow,
  BAGS,
  type Bags,
  type CountedBags,
} from './bags.js';
import { tokensIn } from '../support/key-counts.js';
import { FlatProfile } from './flat.js';

export { HOUR_MS } from './trip.js';

/**
 * All that is held on one cookie. It depends on the set of its events, not on their order, but for the count of a
 * trip that left a full bag and was searched again.
 */
export interface Profile {
  cookieId: string;
  events: number;
  /** Event times, in milliseconds since the epoch. */
  firstSeen: number;
  lastSeen: number;
  bags: Bags;
}

/** What can be read of a `Profile` and of a `FlatProfile` alike. */
export type ProfileCounts = Readonly<Omit<Profile, 'bags'> & { bags: CountedBags }>;

/** Bags are trimmed after so many. */
export const EVENTS_AT_ONCE = 256;

/** Every profile gets the same shape, which keeps property access monomorphic. */
const NO_BAGS: Bags = { ...Object.fromEntries(BAG_NAMES.map((name) => [name, undefined])) };
const flat = new FlatProfile();

export function emptyProfile(cookieId: string): Profile {
  return { cookieId, events: 0, firstSeen: Infinity, lastSeen: -Infinity, bags: { ...NO_BAGS } };
}

function hashOf(token: string | number): number {
  return typeof token === 'string' ? hashText(token) : avalanche(token);
}

/** Keeps the tokens of the lowest ranks, and returns the number dropped. */
function keepLowest<Token extends string | number>(
  bag: Map<Token, number> | undefined,
  cap: number,
  rankOf: (token: Token) => number,
): number {
  if (bag === undefined || bag.size <= cap) return 0;
  const ranked = [...bag.keys()].map((token) => ({ token, rank: rankOf(token) }));
  ranked.sort((a, b) => a.rank - b.rank || (a.token < b.token ? -1 : 1));
  for (const { token } of ranked.slice(cap)) bag.delete(token);
  return ranked.length - cap;
}

/**
 * A token's rank follows from the token alone. One that is kept at the end was therefore kept all along, so the
 * tokens kept, and their counts, do not depend on when a bag was trimmed.
 */
function trim<Token extends string | number>(bag: Map<Token, number> | undefined, row: BagRow): number {
  if (bag === undefined || bag.size <= row.cap) return 0;
  return keepLowest(bag, row.cap, (token) => (row.recency ? -row.recency(token) : hashOf(token)));
}

/**
 * Keeps the trips that were searched last, with their times. One that has no time is older than all that have. Which
 * are kept does not depend on the order of events, but one that was dropped and comes back has lost its count.
 */
function trimTrips({ trip, tripTime }: Bags): number {
  const dropped = keepLowest(trip, BAGS.trip.cap, (token) => -(tripTime?.get(hashText(token)) ?? 0));
  if (dropped === 0) return 0;
  const kept = new Set(Array.from(trip?.keys() ?? [], (token) => hashText(token)));
  for (const hash of tripTime?.keys() ?? []) if (!kept.has(hash)) tripTime?.delete(hash);
  return dropped;
}

/**
 * Several events of one cookie cost much less together than one by one.
 * Bags may stand at up to twice their caps afterwards: call `capProfile` before use or storage.
 */
export function addEvents(profile: Profile, events: readonly ClickEvent[]): void {
  for (let at = 0; at < events.length; at += EVENTS_AT_ONCE)
    mergeProfile(profile, flat.clear('').addEvents(events.slice(at, at + EVENTS_AT_ONCE)));
}

/**
 * Records a login that is known from a labels file or an identify call, rather than from a page view.
 * It adds nothing to the count, which is thus the same however often it comes, and before or after events.
 */
export function addLogin(profile: Profile, userKey: string): void {
  const logins = (profile.bags.login ??= new Map<string, number>());
  logins.set(userKey, logins.get(userKey) ?? 0);
  if (logins.size > 2 * BAGS.login.cap) trim(logins, BAGS.login);
}

/** Brings every bag within its cap, and returns the number of tokens dropped. */
export function capProfile({ bags }: Profile): number {
  let dropped = trimTrips(bags);
  for (const name of BAG_NAMES) dropped += trim<string | number>(bags[name], BAGS[name]);
  return dropped;
}

const TRIP_TIME: BagName = 'tripTime';
const sum = (a: number, b: number): number => a + b;

/** Adds the counts of `other` to `profile`. Call `capProfile` afterwards, as after `addEvents`. */
export function mergeProfile(
  profile: Profile,
  other: ProfileCounts,
  names: readonly BagName[] = BAG_NAMES,
): void {
  const bags: AnyBags = profile.bags;
  profile.events += other.events;
  profile.firstSeen = Math.min(profile.firstSeen, other.firstSeen);
  profile.lastSeen = Math.max(profile.lastSeen, other.lastSeen);
  for (const name of names.includes('trip') && !names.includes('tripTime') ? [...names, TRIP_TIME] : names) {
    const more = other.bags[name];
    if (!more?.size) continue;
    const bag = (bags[name] ??= new Map<string | number, number>());
    const combine = name === TRIP_TIME ? Math.max : sum;
    more.forEach((count, token) => bag.set(token, combine(bag.get(token) ?? 0, count)));
    if (bag.size > 2 * BAGS[name].cap && name !== 'trip' && name !== TRIP_TIME) trim(bag, BAGS[name]);
  }
  if ((bags.trip?.size ?? 0) > 2 * BAGS.trip.cap) trimTrips(profile.bags);
}

/** `capProfile` for either form. A flat profile that has too much is left as it is, and a copy is returned. */
export function withinCaps(given: Profile | FlatProfile): ProfileCounts {
  if (given instanceof FlatProfile && given.isWithinCaps) return given;
  const profile = given instanceof FlatProfile ? emptyProfile(given.cookieId) : given;
  if (profile !== given) mergeProfile(profile, given);
  capProfile(profile);
  return profile;
}

/** The cookie's login, if it has exactly one. With several it is a shared device. */
export function loginOf({ bags }: ProfileCounts): string | undefined {
  return bags.login?.size === 1 ? tokensIn(bags.login)[0] : undefined;
}
