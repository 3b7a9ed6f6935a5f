import { hashPair, hashText } from '../hash.js';
import type { Profile } from '../profiles/profile.js';
import { dayNumber, tripOf } from '../profiles/trip.js';
import { attributeViewName, type BuiltInViewName } from './views.js';

/** Counts by key. */
type Keys = Map<number, number>;

export interface Departure {
  /** A hash of the destination, or 0. */
  destination: number;
  day: number;
  /** Nights away, or -1. */
  stay: number;
}

export interface CookieKeys {
  /** By view name. */
  views: Map<string, Keys>;
  departures: Departure[];
}

/** Compound keys pair only each side's most frequent values, so their number stays small. */
const COMPOUND_SIDE = 4;
const COMPOUND_DESTINATIONS = 12;
const BROWSER_VERSION = /(\/|rv:)[\d._]+/g;
const ESCAPED_EQUALS = '%3D';

function add(keys: Keys, key: number, count: number): void {
  keys.set(key, (keys.get(key) ?? 0) + count);
}

function hashed(bag: Map<string, number> | undefined, normalise?: (token: string) => string): Keys {
  const keys: Keys = new Map();
  bag?.forEach((count, token) => add(keys, hashText(normalise?.(token) ?? token), count));
  return keys;
}

function mostFrequent(keys: Keys, most: number): Keys {
  if (keys.size <= most) return keys;
  return new Map([...keys].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, most));
}

function compound(first: Keys, second: Keys, most: number = COMPOUND_SIDE): Keys {
  const keys: Keys = new Map();
  if (first.size === 0 || second.size === 0) return keys;
  const seconds = mostFrequent(second, most);
  mostFrequent(first, COMPOUND_SIDE).forEach((count, key) => {
    seconds.forEach((otherCount, other) => add(keys, hashPair(key, other), Math.min(count, otherCount)));
  });
  return keys;
}

/** Two staggered grids, so that days close together share a key even across an edge of one. */
function addPeriods(keys: Keys, subject: number, day: number, days: number, count: number): void {
  add(keys, hashPair(subject, 2 * Math.floor(day / days)), count);
  add(keys, hashPair(subject, 2 * Math.floor(day / days + 0.5) + 1), count);
}

function tripViews(profile: Profile, departures: Departure[]): Record<string, Keys> & { origin: Keys } {
  const views = {
    place: new Map(),
    origin: new Map(),
    destination: new Map(),
    route: new Map(),
    routeDate: new Map(),
    date: new Map(),
    dates: new Map(),
    destinationFortnight: new Map(),
    originFortnight: new Map(),
    stay: new Map(),
    passengers: new Map(),
    cabin: new Map(),
  } satisfies Partial<Record<BuiltInViewName, Keys>>;

  profile.bags.trip?.forEach((count, token) => {
    const trip = tripOf(token);
    const origin = trip.origin === undefined ? 0 : hashText(trip.origin.toUpperCase());
    const destination = trip.destination === undefined ? 0 : hashText(trip.destination.toUpperCase());
    // Either way round: the flight home is the same route.
    const route = hashPair(Math.min(origin, destination), Math.max(origin, destination));
    if (origin !== 0) for (const keys of [views.place, views.origin]) add(keys, origin, count);
    if (destination !== 0) for (const keys of [views.place, views.destination]) add(keys, destination, count);
    if (origin !== 0 && destination !== 0) add(views.route, route, count);
    if (trip.passengers !== undefined) add(views.passengers, trip.passengers, count);
    if (trip.cabin !== undefined) add(views.cabin, hashText(trip.cabin.toLowerCase()), count);
    if (trip.departureDate === undefined) return;

    const day = dayNumber(trip.departureDate);
    const back = trip.returnDate === undefined ? undefined : dayNumber(trip.returnDate);
    const stay = back === undefined ? -1 : back - day;
    departures.push({ destination, day, stay });
    add(views.date, day, count);
    add(views.stay, stay, count);
    if (back !== undefined) {
      add(views.date, back, count);
      add(views.dates, hashPair(day, back), count);
    }
    if (origin !== 0) addPeriods(views.originFortnight, origin, day, 14, count);
    if (destination !== 0) {
      add(views.routeDate, hashPair(route, day), count);
      addPeriods(views.destinationFortnight, destination, day, 14, count);
    }
  });
  return views;
}

function timeViews(profile: Profile, city: Keys): Partial<Record<BuiltInViewName, Keys>> {
  const views = { hourOfDay: new Map(), hourOfWeek: new Map(), cityMonth: new Map() };
  const cities = [...mostFrequent(city, COMPOUND_SIDE).keys()];
  for (const hour of profile.bags.hour?.keys() ?? []) {
    // Each hour spills into the next, so that neighbouring hours overlap.
    add(views.hourOfDay, hour % 24, 1);
    add(views.hourOfDay, (hour + 1) % 24, 1);
    add(views.hourOfWeek, Math.floor((hour % 168) / 3), 1);
    for (const key of cities) addPeriods(views.cityMonth, key, hour / 24, 42, 1);
  }
  return views;
}

/** The name in a token of the attribute bag. */
export function attributeName(token: string): string {
  return token.slice(0, token.indexOf('=')).replaceAll(ESCAPED_EQUALS, '=');
}

/** Derives every view of a profile. Logins are left out: they are labels, never features. */
export function cookieKeys(profile: Profile, hasView: (name: string) => boolean): CookieKeys {
  const { bags } = profile;
  const departures: Departure[] = [];
  const trips = tripViews(profile, departures);
  const site = hashed(bags.site);
  const city = hashed(bags.city);
  // Without the browser's version, a device keeps its key through updates.
  const device = bags.userAgent
    ? hashed(bags.userAgent, (userAgent) => userAgent.replace(BROWSER_VERSION, ''))
    : compound(hashed(bags.device ?? bags.os), hashed(bags.browser ?? bags.os ?? bags.device));

  const attributes: Keys = new Map();
  const others: Partial<Record<BuiltInViewName, Keys>> = {
    url: bags.url ?? new Map(),
    site,
    userAgent: hashed(bags.userAgent),
    device,
    os: hashed(bags.os),
    city,
    country: hashed(bags.country),
    language: hashed(bags.language),
    productType: hashed(bags.productType),
    productName: hashed(bags.productName),
    citySite: compound(city, site),
    cityDevice: compound(city, device),
    cityDestination: compound(city, trips.destination, COMPOUND_DESTINATIONS),
    originDevice: compound(trips.origin, device),
    originSite: compound(trips.origin, site),
    attributes,
  };
  const views = new Map<string, Keys>();
  for (const group of [trips, others, timeViews(profile, city)]) {
    for (const [name, keys] of Object.entries(group)) views.set(name, keys);
  }
  bags.attribute?.forEach((count, token) => {
    const name = attributeViewName(attributeName(token));
    if (hasView(name) && !views.has(name)) views.set(name, new Map());
    add(views.get(name) ?? attributes, hashText(token), count);
  });
  return { views, departures };
}
