// What travellers did across their cookies and devices.
import type { Membership } from '../../linking/decisions.js';
import { type Conversion, conversionOf } from '../../profiles/conversions.js';
import { type ProfileList, withBags } from '../../profiles/packed.js';
import { HOUR_MS, type Profile } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import { append } from '../../support/append.js';

/** A booking began with its traveller's first visit in this many days before it. */
export const JOURNEY_DAYS = 30;

export interface Bookings {
  count: number;
  /** Net of refunds. */
  value: number;
  beganOnAnotherCookie: number;
  beganOnAnotherDevice: number;
  valueBeganOnAnotherCookie: number;
  valueBeganOnAnotherDevice: number;
}

export interface Journeys {
  /** Without these, the counts of devices say nothing. */
  cookiesWithDevice: number;
  travellersWithSeveralCookies: number;
  travellersWithSeveralDevices: number;
  bookings: Bookings;
}

interface Visitor {
  /** The kind of device and the operating system, where known. */
  device: (string | undefined)[];
  /** Times at which it was active, mostly to the hour. */
  visits: number[];
  conversions: Conversion[];
}

function commonest(bag: ReadonlyMap<string, number> = new Map()): string | undefined {
  return [...bag].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))[0]?.[0];
}

function visitorOf({ bags, firstSeen, lastSeen }: Profile): Visitor {
  const conversions = Array.from(bags.conversion?.keys() ?? [], conversionOf);
  const hours = Array.from(bags.hour?.keys() ?? [], (hour) => Math.max(firstSeen, hour * HOUR_MS));
  return {
    device: [commonest(bags.device), commonest(bags.os)],
    visits: [firstSeen, lastSeen, ...hours, ...conversions.map(({ at }) => at)],
    conversions,
  };
}

function onOtherDevices(a: Visitor, b: Visitor): boolean {
  return a.device.some((part, at) => part !== undefined && (b.device[at] ?? part) !== part);
}

function addBookings(bookings: Bookings, booker: Visitor, traveller: Visitor[]): void {
  for (const { at, value } of booker.conversions) {
    bookings.value += value;
    if (value < 0) continue;
    const startOf = ({ visits }: Visitor): number =>
      Math.min(...visits.filter((time) => time <= at && time >= at - JOURNEY_DAYS * DAY_MS));
    const first = traveller.reduce((best, other) => (startOf(other) < startOf(best) ? other : best), booker);
    bookings.count++;
    if (first === booker) continue;
    bookings.beganOnAnotherCookie++;
    bookings.valueBeganOnAnotherCookie += value;
    if (!onOtherDevices(first, booker)) continue;
    bookings.beganOnAnotherDevice++;
    bookings.valueBeganOnAnotherDevice += value;
  }
}

/** By cookie id. */
export function visitorsOf(profiles: ProfileList): Map<string, Visitor> {
  const visitors = new Map<string, Visitor>();
  for (const profile of withBags(profiles, ['device', 'os', 'hour', 'conversion']))
    visitors.set(profile.cookieId, visitorOf(profile));
  return visitors;
}

export function journeysOf(
  visitors: ReadonlyMap<string, Visitor>,
  memberships: readonly Omit<Membership, 'since'>[],
): Journeys {
  const travellerOf = new Map(memberships.map(({ cookieId, travellerId }) => [cookieId, travellerId]));
  const byTraveller = new Map<string | undefined, Visitor[]>();
  for (const [cookieId, visitor] of visitors) append(byTraveller, travellerOf.get(cookieId), visitor);
  const travellers = [...byTraveller.values()];
  const bookings = {
    count: 0,
    value: 0,
    beganOnAnotherCookie: 0,
    beganOnAnotherDevice: 0,
    valueBeganOnAnotherCookie: 0,
    valueBeganOnAnotherDevice: 0,
  };
  for (const traveller of travellers)
    for (const booker of traveller) addBookings(bookings, booker, traveller);
  for (const total of ['value', 'valueBeganOnAnotherCookie', 'valueBeganOnAnotherDevice'] as const)
    bookings[total] = Number(bookings[total].toFixed(2));
  return {
    cookiesWithDevice: travellers.flat().filter(({ device }) => device.some(Boolean)).length,
    travellersWithSeveralCookies: travellers.filter(({ length }) => length > 1).length,
    travellersWithSeveralDevices: travellers.filter((all) =>
      all.some((a) => all.some((b) => onOtherDevices(a, b))),
    ).length,
    bookings,
  };
}
