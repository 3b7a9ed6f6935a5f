import { DAY_MS } from '../profiles/trip.js';

/** A cookie counts as in use for this long after its last event, since most last for one visit. */
const IN_USE_MS = 14 * DAY_MS;

export interface Life {
  firstSeen: number;
  lastSeen: number;
}

/** The most of these cookies that were in use at one time. */
export function mostAtOnce(cookies: readonly Life[]): number {
  const starts = Float64Array.from(cookies, ({ firstSeen }) => firstSeen).sort();
  const ends = Float64Array.from(cookies, ({ lastSeen }) => lastSeen + IN_USE_MS).sort();
  let [ended, most] = [0, 0];
  starts.forEach((start, started) => {
    while (ends[ended] < start) ended++;
    most = Math.max(most, started + 1 - ended);
  });
  return most;
}

/**
 * Whether a login is on more cookies at once than one person has, and so is no link and no label. How many it has
 * had in all says nothing: a browser that drops cookies gives a loyal customer a new one at each visit.
 */
export function isOverused(cookies: Iterable<Life>, maxCookies: number): boolean {
  const read: Life[] = [];
  let checkAt = 2 * maxCookies;
  for (const cookie of cookies) {
    // A tracker's word for nobody may be on millions of cookies, and the first few give it away.
    if (read.push(cookie) < checkAt) continue;
    if (mostAtOnce(read) > maxCookies) return true;
    checkAt *= 2;
  }
  return read.length > maxCookies && mostAtOnce(read) > maxCookies;
}
