// The consent rule `latest`: a refusal erases what a cookie has done so far, and a later grant lets it start afresh.
import type { Content } from './apply.js';

/** The event times of a cookie's latest refusal and latest grant. */
export interface ConsentTimes {
  refusedAt: number;
  grantedAt: number;
}

/** `erase` is a refusal that takes effect. `refusal` is one that is already in effect, or that a later grant has undone. */
export type Admission = 'admit' | 'drop' | 'erase' | 'refusal';

export function noConsentTimes(): ConsentTimes {
  return { refusedAt: -Infinity, grantedAt: -Infinity };
}

export function statesConsent(content: Content): boolean {
  return typeof content !== 'string' && content.consent !== undefined;
}

/** Of two answers at one instant, the refusal stands. */
export function isRefused(times: ConsentTimes | undefined): boolean {
  return times !== undefined && times.refusedAt > -Infinity && times.refusedAt >= times.grantedAt;
}

/** What to do with a cookie's next record, in order of arrival. The record's own answer goes into `times`. */
export function admit(times: ConsentTimes, content: Content): Admission {
  const wasRefused = isRefused(times);
  if (typeof content === 'string') return wasRefused ? 'drop' : 'admit';
  const { consent, timestamp } = content;
  if (consent === false) {
    times.refusedAt = Math.max(times.refusedAt, timestamp);
    return isRefused(times) && !wasRefused ? 'erase' : 'refusal';
  }
  if (consent) times.grantedAt = Math.max(times.grantedAt, timestamp);
  return isRefused(times) || timestamp <= times.refusedAt ? 'drop' : 'admit';
}
