import { arrivalOf, decodeProfile } from '../../profiles/codec.js';
import { DAY_MS } from '../../profiles/trip.js';
import type { HeldCookie, State } from './state.js';

/** The data's own present is taken at this quantile, so that a few wrong clocks can't expire all the rest. */
const PRESENT = 0.99;

/**
 * Drops the cookies whose last event was read more than so many days ago, or happened that long before the latest
 * events held. The second rule makes history that is loaded at once expire as if it had come day by day.
 */
export function expire(
  state: State,
  days: number,
  now: number,
  changed: ReadonlySet<string>,
): Map<string, HeldCookie> {
  const lastSeen = new Map<string, number>();
  for (const [cookieId, { shortlist, profile, events }] of state.cookies) {
    if (events > 0)
      lastSeen.set(
        cookieId,
        (shortlist && !changed.has(cookieId) ? shortlist : decodeProfile(profile)).lastSeen,
      );
  }
  const times = Float64Array.from(lastSeen.values()).sort();
  const present = Math.min(now, times[Math.floor(PRESENT * (times.length - 1))] ?? now);
  const isOld = (time: number, at: number): boolean => time < at - days * DAY_MS;
  const expired = new Map(
    [...state.cookies].filter(
      ([cookieId, { profile }]) =>
        isOld(arrivalOf(profile), now) || isOld(lastSeen.get(cookieId) ?? present, present),
    ),
  );
  state.remove(new Set(expired.keys()));
  for (const [key, { arrivedAt }] of state.consents) if (isOld(arrivedAt, now)) state.consents.delete(key);
  return expired;
}
