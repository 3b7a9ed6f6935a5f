import { hashPair, hashText } from '../../hash.js';
import type { Profile } from '../../profiles/profile.js';
import { dayNumber, type Trip, tripOf } from '../../profiles/trip.js';
import { KeyCounts } from '../pool/key-counts.js';
import { attributeViewName, BUILT_IN_VIEWS, type BuiltInViewName } from './views.js';

export interface Departure {
  /** A hash of the destination, or 0. */
  destination: number;
  day: number;
  /** Nights away, or -1. */
  stay: number;
}

/** Compound keys pair only each side's most frequent values, so their number stays small. */
const COMPOUND_SIDE = 4;
const COMPOUND_DESTINATIONS = 12;
const BROWSER_VERSION = /(\/|rv:)[\d._]+/g;
const PLAIN_BAGS = [
  'site',
  'userAgent',
  'os',
  'city',
  'country',
  'language',
  'productType',
  'productName',
] as const;

function compound(keys: KeyCounts, first: KeyCounts, second: KeyCounts, most: number = COMPOUND_SIDE): void {
  if (first.size === 0 || second.size === 0) return;
  const seconds = second.mostFrequent(most);
  for (const a of first.mostFrequent(COMPOUND_SIDE)) {
    for (const b of seconds) {
      keys.add(hashPair(first.keys[a], second.keys[b]), Math.min(first.counts[a], second.counts[b]));
    }
  }
}

/** Two staggered grids, so that days close together share a key even across an edge of one. */
function addPeriods(keys: KeyCounts, subject: number, day: number, days: number, count: number): void {
  keys.add(hashPair(subject, 2 * Math.floor(day / days)), count);
  keys.add(hashPair(subject, 2 * Math.floor(day / days + 0.5) + 1), count);
}

/** The name in a token of the attribute bag. */
export function attributeName(token: string): string {
  return token.slice(0, token.indexOf('=')).replaceAll('%3D', '=');
}

/** Derives every view of one profile at a time. Logins are left out: they are labels, never features. */
export class KeyDeriver {
  /** By view name. The counts are overwritten by the next profile. */
  readonly views: ReadonlyMap<string, KeyCounts>;
  departures: Departure[] = [];
  private readonly builtIn: Record<BuiltInViewName, KeyCounts>;

  /** `names` says which attributes have views of their own. */
  constructor(names: readonly string[] = []) {
    this.views = new Map(
      [...BUILT_IN_VIEWS.map(({ name }) => name), ...names].map((name) => [name, new KeyCounts()]),
    );
    this.builtIn = Object.fromEntries(this.views) as Record<BuiltInViewName, KeyCounts>;
  }

  derive({ bags }: Profile): void {
    const views = this.builtIn;
    for (const keys of this.views.values()) keys.clear();
    this.departures = [];
    bags.url?.forEach((count, word) => views.url.add(word, count));
    for (const name of PLAIN_BAGS)
      bags[name]?.forEach((count, token) => views[name].add(hashText(token), count));
    bags.trip?.forEach((count, token) => this.addTrip(tripOf(token), count));
    bags.attribute?.forEach((count, token) => {
      (this.views.get(attributeViewName(attributeName(token))) ?? views.attributes).add(
        hashText(token),
        count,
      );
    });
    this.addDevices(bags);
    this.addHours(bags);

    compound(views.citySite, views.city, views.site);
    compound(views.cityDevice, views.city, views.device);
    compound(views.cityDestination, views.city, views.destination, COMPOUND_DESTINATIONS);
    compound(views.originDevice, views.origin, views.device);
    compound(views.originSite, views.origin, views.site);
    compound(views.originSiteParty, views.originSite, views.party);
    compound(views.placeSite, views.site, views.place, COMPOUND_DESTINATIONS);
    compound(views.cityParty, views.city, views.party);
  }

  private addTrip(trip: Trip, count: number): void {
    const views = this.builtIn;
    const origin = trip.origin === undefined ? 0 : hashText(trip.origin.toUpperCase());
    const destination = trip.destination === undefined ? 0 : hashText(trip.destination.toUpperCase());
    // Either way round: the flight home is the same route.
    const route = hashPair(Math.min(origin, destination), Math.max(origin, destination));
    if (origin !== 0) {
      views.place.add(origin, count);
      views.origin.add(origin, count);
    }
    if (destination !== 0) {
      views.place.add(destination, count);
      views.destination.add(destination, count);
    }
    if (origin !== 0 && destination !== 0) views.route.add(route, count);
    const cabin = trip.cabin === undefined ? 0 : hashText(trip.cabin.toLowerCase());
    if (cabin !== 0) views.cabin.add(cabin, count);
    if (trip.passengers !== undefined) {
      views.passengers.add(trip.passengers | 0, count);
      views.party.add(hashPair(cabin, trip.passengers), count);
    }
    if (trip.departureDate === undefined) return;

    const day = dayNumber(trip.departureDate) | 0;
    const back = trip.returnDate === undefined ? undefined : dayNumber(trip.returnDate) | 0;
    const stay = back === undefined ? -1 : back - day;
    this.departures.push({ destination, day, stay });
    views.date.add(day, count);
    views.stay.add(stay, count);
    if (back !== undefined) {
      views.date.add(back, count);
      views.dates.add(hashPair(day, back), count);
    }
    if (origin !== 0) addPeriods(views.originFortnight, origin, day, 14, count);
    if (destination !== 0) {
      if (back !== undefined) views.destinationStay.add(hashPair(destination, stay), count);
      views.routeDate.add(hashPair(route, day), count);
      addPeriods(views.destinationFortnight, destination, day, 14, count);
    }
  }

  private addDevices(bags: Profile['bags']): void {
    const { device } = this.builtIn;
    if (bags.userAgent) {
      // Without the browser's version, a device keeps its key through updates.
      bags.userAgent.forEach((count, agent) =>
        device.add(hashText(agent.replace(BROWSER_VERSION, '')), count),
      );
      return;
    }
    (bags.device ?? bags.os)?.forEach((count, model) => {
      for (const browser of bags.browser?.keys() ?? [''])
        device.add(hashPair(hashText(model), hashText(browser)), count);
    });
  }

  private addHours(bags: Profile['bags']): void {
    const { city, hourOfDay, hourOfWeek, cityMonth } = this.builtIn;
    const cities = city.mostFrequent(COMPOUND_SIDE);
    bags.hour?.forEach((_, hour) => {
      // Each hour spills into the next, so that neighbouring hours overlap.
      hourOfDay.add(hour % 24, 1);
      hourOfDay.add((hour + 1) % 24, 1);
      hourOfWeek.add(Math.floor((hour % 168) / 3), 1);
      for (const index of cities) addPeriods(cityMonth, city.keys[index], hour / 24, 42, 1);
    });
  }
}
