import { isoText } from '../input/events/iso-text.js';
import type { BagName } from '../profiles/bags.js';
import { emptyProfile, mergeProfile, type Profile } from '../profiles/profile.js';
import type { Activity, Tally } from './answers.js';
import { TRIP_BAGS, tripsOf } from '../engine/trips.js';

export function tally(bag: Iterable<[string | number, number]> = []): Tally {
  const counts: Tally = [];
  for (const [token, events] of bag) counts.push({ value: String(token), events });
  return counts.sort((a, b) => b.events - a.events || (a.value < b.value ? -1 : 1));
}

/** A cookie that is known only by its login has no times. */
function isoTime(time: number): string | undefined {
  return Number.isFinite(time) ? isoText(time) : undefined;
}

const HABIT_BAGS = ['login', 'site', 'city', 'browser', 'os', 'device', 'language'] as const;
/** All that `activityOf` reads. */
export const ACTIVITY_BAGS: ReadonlySet<BagName> = new Set([...TRIP_BAGS, ...HABIT_BAGS]);

function together(profiles: readonly Profile[]): Profile {
  const pooled = emptyProfile('');
  for (const profile of profiles) mergeProfile(pooled, profile, HABIT_BAGS);
  return pooled;
}

/** What one cookie, or several together, have been doing. */
export function activityOf(profiles: readonly Profile[]): Activity {
  const pooled = profiles.length === 1 ? profiles[0] : together(profiles);
  const { bags } = pooled;
  return {
    events: pooled.events,
    firstSeen: isoTime(pooled.firstSeen),
    lastSeen: isoTime(pooled.lastSeen),
    logins: bags.login?.size ?? 0,
    trips: tripsOf(profiles),
    sites: tally(bags.site),
    cities: tally(bags.city),
    browsers: tally(bags.browser),
    systems: tally(bags.os),
    devices: tally(bags.device),
    languages: tally(bags.language),
  };
}

/** The most searched first. */
export function destinationsOf({ trips }: Pick<Activity, 'trips'>): string[] {
  const searches = new Map<string, number>();
  for (const { destination, events } of trips) {
    if (destination !== undefined) searches.set(destination, (searches.get(destination) ?? 0) + events);
  }
  return tally(searches).map(({ value }) => value);
}
