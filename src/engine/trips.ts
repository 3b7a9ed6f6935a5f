import { hashText } from '../support/hash.js';
import { isoText } from '../input/events/iso-text.js';
import { sighting } from '../profiles/bags.js';
import { HOUR_MS, type Profile } from '../profiles/profile.js';
import { DAY_MS, tripOf } from '../profiles/trip.js';

export interface SearchedTrip extends ReturnType<typeof tripOf> {
  events: number;
  lastSearchedAt: string;
  /** The cookie that searched it last. */
  cookieId: string;
}

/** All that `tripsOf` reads. */
export const TRIP_BAGS = ['trip', 'tripTime', 'hour', 'sighting'] as const;

/** A profile of release 0.1.0 knows only the days of its searches, and its active hours. */
function estimatedTime(token: string, { bags, firstSeen, lastSeen }: Profile): number {
  const hours = [...(bags.hour?.keys() ?? [])].map((hour) => hour * HOUR_MS);
  const times = hours.filter((time) => bags.sighting?.has(sighting(token, Math.floor(time / DAY_MS))));
  return times.length > 0 ? Math.max(firstSeen, ...times) : lastSeen;
}

/** The trips of some cookies together, the most recently searched first. */
export function tripsOf(profiles: readonly Profile[]): SearchedTrip[] {
  const trips = new Map<string, { events: number; time: number; cookieId: string }>();
  for (const profile of profiles) {
    for (const [token, events] of profile.bags.trip ?? []) {
      const time = profile.bags.tripTime?.get(hashText(token)) ?? estimatedTime(token, profile);
      const before = trips.get(token);
      const cookieId = before && before.time >= time ? before.cookieId : profile.cookieId;
      trips.set(token, {
        events: events + (before?.events ?? 0),
        time: Math.max(time, before?.time ?? time),
        cookieId,
      });
    }
  }
  return [...trips]
    .sort(([a, first], [b, second]) => second.time - first.time || (a < b ? -1 : 1))
    .map(([token, { events, time, cookieId }]) =>
      Object.assign(tripOf(token), { events, lastSearchedAt: isoText(time), cookieId }),
    );
}
