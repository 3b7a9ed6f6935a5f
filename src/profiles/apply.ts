// The one place where a record changes a profile. Files, the embedded matcher and the stream all come here.
import { hashText } from '../support/hash.js';
import type { ClickEvent } from '../input/events/event.js';
import type { Outcome } from '../input/sources/outcome.js';
import { FlatProfile } from './flat.js';
import { addEvents, addLogin, type Profile } from './profile.js';

/** How many of a cookie's latest event ids are kept to spot a repeat. */
export const EVENT_IDS_KEPT = 1024;

/** What a record adds to its cookie's profile: an event, or the login of an identify call. */
export type Content = ClickEvent | string;

export function loginIn(content: Content): string | undefined {
  return typeof content === 'string' ? content : content.userKey;
}

export type Applied = 'event' | 'identify' | 'duplicate';

export interface Delivery {
  cookieId: string;
  content: Content;
  /** Such a record is not applied: its cookie is to be erased for good. Any other goes through `admit` first. */
  refusesConsent: boolean;
}

export function deliveryOf(outcome: Extract<Outcome, { kind: 'event' | 'identify' }>): Delivery {
  if (outcome.kind === 'identify')
    return { cookieId: outcome.cookieId, content: outcome.userKey, refusesConsent: false };
  const { event } = outcome;
  return {
    cookieId: event.cookieId,
    content: event,
    refusesConsent: event.consent === false && event.consentRule !== 'latest',
  };
}

/** Whether the hash of an event id is among a cookie's latest. If it is not, it joins them. */
export function isRepeatedHash(latest: number[], hash: number): boolean {
  if (latest.includes(hash)) return true;
  if (latest.push(hash) > EVENT_IDS_KEPT) latest.shift();
  return false;
}

/** The test of repeats for a driver that keeps a cookie's latest event ids beside its profile. */
export function repeatsAmong(latest: number[]): (event: ClickEvent) => boolean {
  return ({ eventId }) => eventId !== undefined && isRepeatedHash(latest, hashText(eventId));
}

/**
 * Applies one cookie's records in order, and says what became of each. Of the events that share an id, the
 * first counts. Call `capProfile` before the profile is used or stored.
 */
export function applyToProfile(
  profile: Profile | FlatProfile,
  contents: readonly Content[],
  isRepeat: (event: ClickEvent) => boolean,
): Applied[] {
  const events: ClickEvent[] = [];
  const applied = contents.map((content): Applied => {
    if (typeof content === 'string') {
      if (profile instanceof FlatProfile) profile.addLogin(content);
      else addLogin(profile, content);
      return 'identify';
    }
    if (isRepeat(content)) return 'duplicate';
    events.push(content);
    return 'event';
  });
  if (profile instanceof FlatProfile) profile.addEvents(events);
  else addEvents(profile, events);
  return applied;
}
