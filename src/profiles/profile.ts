import type { ClickEvent } from '../input/events/event.js';
import { avalanche, hashText } from '../hash.js';
import { DAY_MS, dayNumber, isSameTrip, tripToken } from './trip.js';
import { countWords } from './words.js';

/** The most tokens that each bag of text keeps. */
export const TEXT_BAG_CAPS = {
  site: 512,
  /** See `tripToken`. */
  trip: 128,
  userAgent: 8,
  browser: 8,
  os: 8,
  device: 8,
  city: 32,
  country: 16,
  language: 8,
  productType: 16,
  productName: 64,
  /** `name=value`, with any `=` in the name escaped. */
  attribute: 256,
  login: 8,
} as const;

/** The most tokens that each bag of integers keeps. */
export const NUMBER_BAG_CAPS = {
  /** Hashes of the words in URLs. */
  url: 768,
  /** Hours since the epoch in which the cookie was active. */
  hour: 256,
  searchLevel: 16,
  /** Days from a search to its departure. */
  leadDays: 64,
  /** On which days the tokens of other bags were seen: see `sighting`. */
  sighting: 256,
} as const;

export type TextBagName = keyof typeof TEXT_BAG_CAPS;
export type NumberBagName = keyof typeof NUMBER_BAG_CAPS;
export const TEXT_BAGS = Object.keys(TEXT_BAG_CAPS) as TextBagName[];
export const NUMBER_BAGS = Object.keys(NUMBER_BAG_CAPS) as NumberBagName[];

/** Raw counts by token. An absent bag is an empty one. */
export type Bags = { [Name in TextBagName]?: Map<string, number> } & {
  [Name in NumberBagName]?: Map<number, number>;
};

/** All that is held on one cookie. It depends on the set of its events, not on their order. */
export interface Profile {
  cookieId: string;
  /** Only ever grows, so it also tells the newer of two copies. */
  events: number;
  /** Event times, in milliseconds since the epoch. */
  firstSeen: number;
  lastSeen: number;
  bags: Bags;
}

export const HOUR_MS = 3_600_000;
/** Their bag is trimmed only after so many. */
const URLS_AT_ONCE = 64;

export function emptyProfile(cookieId: string): Profile {
  // Every profile gets the same shape, which keeps property access monomorphic.
  const bags: Record<keyof Bags, undefined> = {
    site: undefined,
    trip: undefined,
    userAgent: undefined,
    browser: undefined,
    os: undefined,
    device: undefined,
    city: undefined,
    country: undefined,
    language: undefined,
    productType: undefined,
    productName: undefined,
    attribute: undefined,
    login: undefined,
    url: undefined,
    hour: undefined,
    searchLevel: undefined,
    leadDays: undefined,
    sighting: undefined,
  };
  return { cookieId, events: 0, firstSeen: Infinity, lastSeen: -Infinity, bags };
}

/**
 * Keeps the tokens with the lowest hashes. A token that is among them at the end was among them all
 * along, so the tokens kept, and their counts, do not depend on when a bag was trimmed.
 */
function trim<Token extends string | number>(bag: Map<Token, number> | undefined, cap: number): number {
  if (bag === undefined || bag.size <= cap) return 0;
  const ranked = [...bag.keys()].map((token) => ({
    token,
    rank: typeof token === 'string' ? hashText(token) : avalanche(token),
  }));
  ranked.sort((a, b) => a.rank - b.rank || (a.token < b.token ? -1 : 1));
  for (const { token } of ranked.slice(cap)) bag.delete(token);
  return ranked.length - cap;
}

function count<Token extends string | number>(
  bag: Map<Token, number> | undefined,
  token: Token | undefined,
  cap: number,
  times: number = 1,
): Map<Token, number> | undefined {
  if (token === undefined) return bag;
  bag ??= new Map();
  bag.set(token, (bag.get(token) ?? 0) + times);
  if (bag.size > 2 * cap) trim(bag, cap);
  return bag;
}

/**
 * A day in the high half and a short hash of a token in the low half. With these, a profile can be
 * cut in two at a pause, which is how a model is trained where nobody logs in.
 */
export function sighting(token: string, day: number): number {
  return (day << 16) | (hashText(token) & 0xffff);
}

function countSighting(bags: Bags, token: string | undefined, day: number, times: number): void {
  if (token !== undefined)
    bags.sighting = count(bags.sighting, sighting(token, day), NUMBER_BAG_CAPS.sighting, times);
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

function addVisit(bags: Bags, event: ClickEvent, times: number): void {
  const trip = tripToken(event);
  const day = Math.floor(event.timestamp / DAY_MS);
  bags.site = count(bags.site, event.site, TEXT_BAG_CAPS.site, times);
  bags.trip = count(bags.trip, trip, TEXT_BAG_CAPS.trip, times);
  bags.userAgent = count(bags.userAgent, event.userAgent, TEXT_BAG_CAPS.userAgent, times);
  bags.browser = count(bags.browser, event.browser, TEXT_BAG_CAPS.browser, times);
  bags.os = count(bags.os, event.os, TEXT_BAG_CAPS.os, times);
  bags.device = count(bags.device, event.device, TEXT_BAG_CAPS.device, times);
  bags.city = count(bags.city, event.city, TEXT_BAG_CAPS.city, times);
  bags.country = count(bags.country, event.country, TEXT_BAG_CAPS.country, times);
  bags.language = count(bags.language, event.language, TEXT_BAG_CAPS.language, times);
  bags.productType = count(bags.productType, event.productType, TEXT_BAG_CAPS.productType, times);
  bags.productName = count(bags.productName, event.productName, TEXT_BAG_CAPS.productName, times);
  bags.login = count(bags.login, event.userKey, TEXT_BAG_CAPS.login, times);
  bags.hour = count(bags.hour, hourOf(event), NUMBER_BAG_CAPS.hour, times);
  countSighting(bags, event.site, day, times);
  countSighting(bags, trip, day, times);
  countSighting(bags, event.city, day, times);
  if (event.departureDate !== undefined) {
    const lead = dayNumber(event.departureDate) - day;
    bags.leadDays = count(bags.leadDays, lead, NUMBER_BAG_CAPS.leadDays, times);
  }
}

function addAttributes(bags: Bags, attributes: Record<string, string>, day: number): void {
  for (const [name, value] of Object.entries(attributes)) {
    const token = `${name.replaceAll('=', '%3D')}=${value}`;
    bags.attribute = count(bags.attribute, token, TEXT_BAG_CAPS.attribute);
    countSighting(bags, token, day, 1);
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
  for (let at = 0, times = 1; at < events.length; at++, times++) {
    const event = events[at];
    const isLast = at + 1 === events.length;
    profile.firstSeen = Math.min(profile.firstSeen, event.timestamp);
    profile.lastSeen = Math.max(profile.lastSeen, event.timestamp);
    bags.searchLevel = count(bags.searchLevel, event.searchLevel, NUMBER_BAG_CAPS.searchLevel);
    if (event.attributes) addAttributes(bags, event.attributes, Math.floor(event.timestamp / DAY_MS));
    if (isLast || !isSameVisit(event, events[at + 1])) {
      addVisit(bags, event, times);
      times = 0;
    }
    if (event.url !== undefined) urls.push(event.url);
    if (urls.length === URLS_AT_ONCE || (isLast && urls.length > 0)) {
      countWords(urls.splice(0), (bags.url ??= new Map()));
      if (bags.url.size > 2 * NUMBER_BAG_CAPS.url) trim(bags.url, NUMBER_BAG_CAPS.url);
    }
  }
}

/**
 * Records a login that is known from a labels file or an identify call, rather than from a page view.
 * It adds nothing to the count, which is thus the same however often it comes, and before or after events.
 */
export function addLogin(profile: Profile, userKey: string): void {
  profile.bags.login = count(profile.bags.login, userKey, TEXT_BAG_CAPS.login, 0);
}

/** Brings every bag within its cap, and returns the number of tokens dropped. */
export function capProfile({ bags }: Profile): number {
  let dropped = 0;
  for (const name of TEXT_BAGS) dropped += trim(bags[name], TEXT_BAG_CAPS[name]);
  for (const name of NUMBER_BAGS) dropped += trim(bags[name], NUMBER_BAG_CAPS[name]);
  return dropped;
}

/** Adds the counts of `other` to `profile`. Call `capProfile` afterwards, as after `addEvents`. */
export function mergeProfile(profile: Profile, other: Profile): void {
  const { bags } = profile;
  profile.events += other.events;
  profile.firstSeen = Math.min(profile.firstSeen, other.firstSeen);
  profile.lastSeen = Math.max(profile.lastSeen, other.lastSeen);
  for (const name of TEXT_BAGS) {
    for (const [token, times] of other.bags[name] ?? []) {
      bags[name] = count(bags[name], token, TEXT_BAG_CAPS[name], times);
    }
  }
  for (const name of NUMBER_BAGS) {
    for (const [token, times] of other.bags[name] ?? []) {
      bags[name] = count(bags[name], token, NUMBER_BAG_CAPS[name], times);
    }
  }
}

/** The cookie's login, if it has exactly one. With several it is a shared device. */
export function loginOf({ bags }: Profile): string | undefined {
  return bags.login?.size === 1 ? [...bags.login.keys()][0] : undefined;
}
