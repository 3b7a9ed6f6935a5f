// What travellers did across their cookies and devices.
import type { Membership } from '../../linking/decisions.js';
import { type Conversion, conversionOf } from '../../profiles/conversions.js';
import { countsIn, type ProfileList } from '../../profiles/packed.js';
import { HOUR_MS, type Profile } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import { append } from '../../support/append.js';
import { type Counted, tokensIn } from '../../support/key-counts.js';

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
  conversions: Conversion[];
  /** Times at which it was active, mostly to the hour. Few cookies are asked, so they are read only then. */
  visits(): number[];
}

const DEVICE_AND_BOOKINGS = new Set(['device', 'os', 'conversion'] as const);
const HOURS = new Set(['hour'] as const);

function commonest(bag: Counted<string> | undefined): string | undefined {
  let [best, most]: [string | undefined, number] = [undefined, 0];
  bag?.forEach((count, token) => {
    if (best === undefined || count > most || (count === most && token < best)) [best, most] = [token, count];
  });
  return best;
}

function visitsOf({ bags, firstSeen, lastSeen }: Profile, conversions: readonly Conversion[]): number[] {
  const hours = Array.from(bags.hour?.keys() ?? [], (hour) => Math.max(firstSeen, hour * HOUR_MS));
  return [firstSeen, lastSeen, ...hours, ...conversions.map(({ at }) => at)];
}

function onOtherDevices(a: Visitor, b: Visitor): boolean {
  return a.device.some((part, at) => part !== undefined && (b.device[at] ?? part) !== part);
}

function addBookings(bookings: Bookings, booker: Visitor, traveller: Visitor[]): void {
  for (const { at, value } of booker.conversions) {
    bookings.value += value;
    if (value < 0) continue;
    const startOf = (visitor: Visitor): number =>
      Math.min(...visitor.visits().filter((time) => time <= at && time >= at - JOURNEY_DAYS * DAY_MS));
    const first = traveller.reduce(
      (best, other) => (other !== best && startOf(other) < startOf(best) ? other : best),
      booker,
    );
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
  for (const { cookieId, bags } of countsIn(profiles, DEVICE_AND_BOOKINGS)) {
    const at = visitors.size;
    const conversions = tokensIn(bags.conversion).map(conversionOf);
    let visits: number[] | undefined;
    visitors.set(cookieId, {
      device: [commonest(bags.device), commonest(bags.os)],
      conversions,
      visits: () => (visits ??= visitsOf(profiles.at(at, HOURS) as Profile, conversions)),
    });
  }
  return visitors;
}

export function journeysOf(
  visitors: ReadonlyMap<string, Visitor>,
  memberships: readonly Omit<Membership, 'since'>[],
): Journeys {
  const byTraveller = new Map<string, Visitor[]>();
  for (const { cookieId, travellerId } of memberships) {
    const visitor = visitors.get(cookieId);
    if (visitor) append(byTraveller, travellerId, visitor);
  }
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
    cookiesWithDevice: [...visitors.values()].filter(({ device }) => device.some(Boolean)).length,
    travellersWithSeveralCookies: travellers.filter(({ length }) => length > 1).length,
    travellersWithSeveralDevices: travellers.filter((all) =>
      all.some((a) => all.some((b) => onOtherDevices(a, b))),
    ).length,
    bookings,
  };
}
