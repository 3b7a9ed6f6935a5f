import type { Engine } from '../../engine/engine.js';
import type { Profile } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';

/** The data's own present is taken at this quantile, so that a few wrong clocks can't expire all the rest. */
const PRESENT = 0.99;

/**
 * Drops the cookies whose last event was read more than so many days ago, or happened that long before the latest
 * events held, and returns how many. The second rule makes history that is loaded at once expire as if it had come
 * day by day.
 */
export function expire(engine: Engine, days: number, now: number): number {
  const before = engine.profiles.size;
  const cookieIds = [...engine.profiles.pool.cookieIds()];
  const lastSeen = Float64Array.from(cookieIds, (cookieId) => {
    const scored = engine.waiting.has(cookieId) ? undefined : engine.shortlists.get(cookieId);
    return (scored ?? (engine.profile(cookieId, new Set()) as Profile)).lastSeen;
  });
  const present = Math.min(now, lastSeen.toSorted()[Math.floor(PRESENT * (cookieIds.length - 1))] ?? now);
  for (const [at, cookieId] of cookieIds.entries())
    if (lastSeen[at] < present - days * DAY_MS) engine.remove(cookieId);
  engine.expire(now - days * DAY_MS);
  return before - engine.profiles.size;
}
