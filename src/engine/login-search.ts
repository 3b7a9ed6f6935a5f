// Requests by login are rare, so they search the pool, and no index of logins takes up memory.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { BagName } from '../profiles/bags.js';
import { LOGIN_BAG } from '../profiles/logins.js';
import type { Profile } from '../profiles/profile.js';

const COOKIES_BETWEEN_PAUSES = 2000;

export interface Searched {
  cookieIds(): Iterable<string>;
  profile(cookieId: string, wanted?: ReadonlySet<BagName>): Profile | undefined;
  /** Whether the cookie's encoded profile has this text in it, which is much quicker to find out than to decode it. */
  mentions(cookieId: string, text: string): boolean;
}

export function hasShown(pool: Searched, cookieId: string, userKey: string): boolean {
  return (
    pool.mentions(cookieId, userKey) && pool.profile(cookieId, LOGIN_BAG)?.bags.login?.has(userKey) === true
  );
}

export async function searchLogin(pool: Searched, userKey: string): Promise<string[]> {
  const cookieIds: string[] = [];
  let searched = 0;
  for (const cookieId of pool.cookieIds()) {
    if (hasShown(pool, cookieId, userKey)) cookieIds.push(cookieId);
    if (++searched % COOKIES_BETWEEN_PAUSES === 0) await yieldToOthers();
  }
  return cookieIds;
}
