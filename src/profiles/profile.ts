import { type ClickEvent, valuesOf } from '../input/events/event.js';
import { avalanche, hashText } from '../support/hash.js';
import { type AnyBags, BAG_NAMES, type BagName, type BagRow, BAGS, type Bags, sighting } from './bags.js';
import { DAY_MS, dayNumber, isSameTrip, tripToken } from './trip.js';
import { countWords } from './words.js';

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

export const HOUR_MS = 3_600_000;
/** Their bag is trimmed only after so many. */
const URLS_AT_ONCE = 64;

/** Every profile gets the same shape, which keeps property access monomorphic. */
const NO_BAGS: Bags = { ...Object.fromEntries(BAG_NAMES.map((name) => [name, undefined])) };
const SELF_FILLING = BAG_NAMES.filter((name) => 'tokens' in BAGS[name]);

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

function count<Token extends string | number>(
  bag: Map<Token, number> | undefined,
  token: Token | undefined,
  row: BagRow,
  times: number = 1,
): Map<Token, number> | undefined {
  if (token === undefined) return bag;
  bag ??= new Map();
  bag.set(token, (bag.get(token) ?? 0) + times);
  if (bag.size > 2 * row.cap) trim(bag, row);
  return bag;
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

function countTrip(bags: Bags, token: string, times: number, time: number | undefined): void {
  const trips = (bags.trip ??= new Map<string, number>());
  trips.set(token, (trips.get(token) ?? 0) + times);
  if (time !== undefined) {
    const [latest, hash] = [(bags.tripTime ??= new Map<number, number>()), hashText(token)];
    latest.set(hash, Math.max(Math.floor(time), latest.get(hash) ?? 0));
  }
  if (trips.size > 2 * BAGS.trip.cap) trimTrips(bags);
}

function countSighting(bags: Bags, token: string | undefined, day: number, times: number): void {
  if (token !== undefined) bags.sighting = count(bags.sighting, sighting(token, day), BAGS.sighting, times);
}

function hourOf({ timestamp }: ClickEvent): number {
  return Math.floor(timestamp / HOUR_MS);
}

/** Whether all that `addVisit` counts is the same in both, as it mostly is from one page to the next. */
function isSameVisit(a: ClickEvent, b: ClickEvent): boolean {
  return (
    hourOf(a) === hourOf(b) &&
    isSameTrip(a, b) &&
    a.site === b.site &&
    a.productType === b.productType &&
    a.productName === b.productName &&
    a.userKey === b.userKey &&
    a.city === b.city &&
    a.country === b.country &&
    a.language === b.language &&
    a.browser === b.browser &&
    a.os === b.os &&
    a.device === b.device &&
    a.userAgent === b.userAgent
  );
}

function addVisit(bags: Bags, event: ClickEvent, times: number, latest: number): void {
  const trip = tripToken(event);
  const day = Math.floor(event.timestamp / DAY_MS);
  bags.site = count(bags.site, event.site, BAGS.site, times);
  if (trip !== undefined) countTrip(bags, trip, times, latest);
  bags.userAgent = count(bags.userAgent, event.userAgent, BAGS.userAgent, times);
  bags.browser = count(bags.browser, event.browser, BAGS.browser, times);
  bags.os = count(bags.os, event.os, BAGS.os, times);
  bags.device = count(bags.device, event.device, BAGS.device, times);
  bags.city = count(bags.city, event.city, BAGS.city, times);
  bags.country = count(bags.country, event.country, BAGS.country, times);
  bags.language = count(bags.language, event.language, BAGS.language, times);
  bags.productType = count(bags.productType, event.productType, BAGS.productType, times);
  bags.productName = count(bags.productName, event.productName, BAGS.productName, times);
  bags.login = count(bags.login, event.userKey, BAGS.login, times);
  bags.hour = count(bags.hour, hourOf(event), BAGS.hour, times);
  countSighting(bags, event.site, day, times);
  countSighting(bags, trip, day, times);
  countSighting(bags, event.city, day, times);
  if (event.departureDate !== undefined) {
    const lead = dayNumber(event.departureDate) - day;
    bags.leadDays = count(bags.leadDays, lead, BAGS.leadDays, times);
  }
}

function addAttributes(bags: Bags, attributes: Record<string, string>, day: number): void {
  for (const [name, values] of Object.entries(attributes)) {
    for (const value of valuesOf(values)) {
      const token = `${name.replaceAll('=', '%3D')}=${value}`;
      bags.attribute = count(bags.attribute, token, BAGS.attribute);
      countSighting(bags, token, day, 1);
    }
  }
}

function addTokens(bags: AnyBags, events: readonly ClickEvent[]): void {
  for (const name of SELF_FILLING) {
    const row: BagRow = BAGS[name];
    let bag = bags[name];
    for (const event of events) for (const token of row.tokens?.(event) ?? []) bag = count(bag, token, row);
    bags[name] = bag;
  }
}

/**
 * Several events of one cookie cost much less together than one by one.
 * Bags may stand at up to twice their caps afterwards: call `capProfile` before use or storage.
 */
export function addEvents(profile: Profile, events: readonly ClickEvent[]): void {
  const { bags } = profile;
  const urls: string[] = [];
  profile.events += events.length;
  addTokens(bags, events);
  for (let at = 0, times = 1, latest = 0; at < events.length; at++, times++) {
    const event = events[at];
    const isLast = at + 1 === events.length;
    profile.firstSeen = Math.min(profile.firstSeen, event.timestamp);
    profile.lastSeen = Math.max(profile.lastSeen, event.timestamp);
    latest = Math.max(latest, event.timestamp);
    bags.searchLevel = count(bags.searchLevel, event.searchLevel, BAGS.searchLevel);
    if (event.attributes) addAttributes(bags, event.attributes, Math.floor(event.timestamp / DAY_MS));
    if (isLast || !isSameVisit(event, events[at + 1])) {
      addVisit(bags, event, times, latest);
      times = latest = 0;
    }
    if (event.url !== undefined) urls.push(event.url);
    if (urls.length === URLS_AT_ONCE || (isLast && urls.length > 0)) {
      countWords(urls.splice(0), (bags.url ??= new Map()));
      if (bags.url.size > 2 * BAGS.url.cap) trim(bags.url, BAGS.url);
    }
  }
}

/**
 * Records a login that is known from a labels file or an identify call, rather than from a page view.
 * It adds nothing to the count, which is thus the same however often it comes, and before or after events.
 */
export function addLogin(profile: Profile, userKey: string): void {
  profile.bags.login = count(profile.bags.login, userKey, BAGS.login, 0);
}

/** Brings every bag within its cap, and returns the number of tokens dropped. */
export function capProfile({ bags }: Profile): number {
  let dropped = trimTrips(bags);
  for (const name of BAG_NAMES) dropped += trim<string | number>(bags[name], BAGS[name]);
  return dropped;
}

/** Adds the counts of `other` to `profile`. Call `capProfile` afterwards, as after `addEvents`. */
export function mergeProfile(profile: Profile, other: Profile, names: readonly BagName[] = BAG_NAMES): void {
  const bags: AnyBags = profile.bags;
  profile.events += other.events;
  profile.firstSeen = Math.min(profile.firstSeen, other.firstSeen);
  profile.lastSeen = Math.max(profile.lastSeen, other.lastSeen);
  for (const name of names) {
    if (name === 'trip') {
      for (const [token, times] of other.bags.trip ?? [])
        countTrip(profile.bags, token, times, other.bags.tripTime?.get(hashText(token)));
    } else if (name !== 'tripTime') {
      for (const [token, times] of other.bags[name] ?? [])
        bags[name] = count(bags[name], token, BAGS[name], times);
    }
  }
}

/** The cookie's login, if it has exactly one. With several it is a shared device. */
export function loginOf({ bags }: Profile): string | undefined {
  return bags.login?.size === 1 ? [...bags.login.keys()][0] : undefined;
}
