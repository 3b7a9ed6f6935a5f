import { tokensIn } from '../support/key-counts.js';
import type { ProfileCounts } from './profile.js';
import { tripOf } from './trip.js';

/** Why a cookie links nobody. */
export type SetAsideReason = 'shared_device' | 'crawler';

/** People search from a few places. A fare scraper, or an agent's desk, searches from everywhere. */
const CRAWLER_ORIGINS = 20;
const CRAWLER_ROUTES = 50;
/** One event every two seconds, in every hour in which the cookie was active. */
const CRAWLER_EVENTS_AN_HOUR = 1800;

function isCrawler({ bags }: ProfileCounts): boolean {
  let events = 0;
  bags.hour?.forEach((count) => (events += count));
  if (events >= CRAWLER_EVENTS_AN_HOUR * Math.max(bags.hour?.size ?? 0, 3)) return true;
  if (bags.trip === undefined || bags.trip.size < CRAWLER_ORIGINS) return false;
  const trips = tokensIn(bags.trip)
    .map(tripOf)
    .filter(({ origin }) => origin !== undefined);
  return (
    new Set(trips.map(({ origin }) => origin)).size >= CRAWLER_ORIGINS ||
    new Set(trips.map(({ origin, destination }) => `${origin} ${destination}`)).size >= CRAWLER_ROUTES
  );
}

/** Cookies that resemble everybody would fuse strangers, so they link nobody and teach nothing. */
export function setAsideReason(profile: ProfileCounts): SetAsideReason | undefined {
  if ((profile.bags.login?.size ?? 0) > 1) return 'shared_device';
  return isCrawler(profile) ? 'crawler' : undefined;
}
