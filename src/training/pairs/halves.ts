import { sighting } from '../../profiles/bags.js';
import type { ProfileList } from '../../profiles/packed.js';
import { capProfile, emptyProfile, HOUR_MS, type Profile } from '../../profiles/profile.js';
import { dayNumber, tripOf } from '../../profiles/trip.js';
import { type Random, seededRandom } from '../../support/random.js';
import { evenSample } from './choose-views.js';

/** A pause this long separates two visits, and one this short does if it spans midnight. */
const LONG_PAUSE_HOURS = 24;
const NIGHT_HOURS = 6;

/**
 * Two halves of one cookie share a device, a site and a network, which two cookies of one person often
 * don't. These are the shares of second halves that borrow a stranger's instead. They are round
 * guesses, which is why such a model's matches are marked unverified.
 */
const OTHER_DEVICE = 0.7;
const OTHER_SITE = 0.3;
const OTHER_CITY = 0.5;

/** Halves bring their own partners, so a sample of the cookies serves as well as all. */
const SAMPLED_COOKIES = 12_000;
/** A sample in which fewer than this many came back gives way to a larger one. */
const ENOUGH_HALVED = 150;
const MOST_COOKIES = 20_000;
const DEVICE_BAGS = ['userAgent', 'browser', 'os', 'device'] as const;
const DATED_BAGS = ['site', 'trip', 'city', 'attribute'] as const;
/** Bags without sightings can't be divided. Those that seldom change are shared, and these are left out. */
const UNDATED = {
  url: undefined,
  page: undefined,
  identifier: undefined,
  address: undefined,
  network: undefined,
  searchLevel: undefined,
  productName: undefined,
  productType: undefined,
};

/** Chooses, of a cookie's active hours in order, the first of its later half. */
type Cut = (hours: number[]) => number | undefined;

function longestPause(hours: number[]): number | undefined {
  let best = { pause: LONG_PAUSE_HOURS, hour: undefined as number | undefined };
  for (let at = 1; at < hours.length; at++) {
    if (hours[at] - hours[at - 1] > best.pause) best = { pause: hours[at] - hours[at - 1], hour: hours[at] };
  }
  return best.hour;
}

/** People change devices in the middle of planning a trip too, and the longest pause seldom falls there. */
function anyNight(random: Random): Cut {
  return (hours) => {
    const mornings = hours.filter(
      (hour, at) => at > 0 && hour - hours[at - 1] >= NIGHT_HOURS && dayOf(hour) > dayOf(hours[at - 1]),
    );
    return mornings[Math.floor(random() * mornings.length)];
  };
}

function dayOf(hour: number): number {
  return Math.floor(hour / 24);
}

function half(profile: Profile, side: string, inSide: (hour: number) => boolean): Profile {
  const hour = new Map([...(profile.bags.hour ?? [])].filter(([active]) => inSide(active)));
  const days = [...new Set([...hour.keys()].map(dayOf))];
  const part = emptyProfile(`${side} ${profile.cookieId}`);
  part.events = [...hour.values()].reduce((sum, count) => sum + count, 0);
  part.firstSeen = Math.min(...hour.keys()) * HOUR_MS;
  part.lastSeen = Math.max(...hour.keys()) * HOUR_MS;
  const leadDays = new Map<number, number>();
  part.bags = { ...profile.bags, ...UNDATED, hour, leadDays, login: new Map([[profile.cookieId, 1]]) };
  for (const name of DATED_BAGS) {
    const bag = new Map<string, number>();
    for (const token of profile.bags[name]?.keys() ?? []) {
      const departure = name === 'trip' ? tripOf(token).departureDate : undefined;
      for (const day of days) {
        const count = profile.bags.sighting?.get(sighting(token, day));
        if (count === undefined) continue;
        bag.set(token, (bag.get(token) ?? 0) + count);
        if (departure === undefined) continue;
        const lead = dayNumber(departure) - day;
        leadDays.set(lead, (leadDays.get(lead) ?? 0) + count);
      }
    }
    part.bags[name] = bag;
  }
  capProfile(part);
  return part;
}

/** The cookie before and after a pause, if it has one. */
export function halvesOf(profile: Profile, choose: Cut = longestPause): Profile[] | undefined {
  const cut = choose([...(profile.bags.hour?.keys() ?? [])].sort((a, b) => a - b));
  if (cut === undefined) return undefined;
  return [half(profile, 'early', (hour) => hour < cut), half(profile, 'late', (hour) => hour >= cut)];
}

function disguise({ bags }: Profile, profiles: readonly Profile[], random: Random): void {
  const stranger = (): Profile['bags'] => profiles[Math.floor(random() * profiles.length)].bags;
  if (random() < OTHER_DEVICE) {
    const borrowed = stranger();
    for (const name of DEVICE_BAGS) bags[name] = borrowed[name];
  }
  // A cookie that saw many sites is a third party's, and its sites are the person's own habit.
  if (random() < OTHER_SITE && (bags.site?.size ?? 0) <= 1) bags.site = stranger().site;
  if (random() < OTHER_CITY) bags.city = stranger().city;
}

function cutAll(profiles: readonly Profile[], random: Random): Profile[] {
  return profiles.flatMap((profile) => {
    const halves = halvesOf(profile, anyNight(random));
    if (halves === undefined) return [{ ...profile, bags: { ...profile.bags, ...UNDATED } }];
    disguise(halves[1], profiles, random);
    return halves;
  });
}

/**
 * Stands in for labels: each cookie that came back another day becomes two, which share a made-up login.
 * At most half of the cookies are taken. A model that knew a larger pool than the real one would take the real
 * one for a part of it, and so count a key of two cookies as less rare than it is.
 */
export function cutAtPauses(given: ProfileList, seed: number): Profile[] {
  const sample = evenSample(given, Math.min(SAMPLED_COOKIES, Math.ceil(given.length / 2)));
  const cut = cutAll(sample, seededRandom(seed));
  if (cut.length - sample.length >= ENOUGH_HALVED) return cut;
  return cutAll(evenSample(given, MOST_COOKIES), seededRandom(seed));
}
