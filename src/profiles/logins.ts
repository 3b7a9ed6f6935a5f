import { hashUserId, isHashedUserId } from '../input/events/user-key.js';
import { TripstitchError } from '../support/errors.js';
import type { BagName } from './bags.js';
import { decodeProfile, decodeStoredProfile, encodeStoredProfile } from './codec.js';
import type { Profile } from './profile.js';

/** For reading a profile's logins alone. */
export const LOGIN_BAG: ReadonlySet<BagName> = new Set(['login']);

/**
 * Hashes the logins that an earlier release stored as they came, and says whether there were any. A login that
 * was held in both forms becomes one, so its cookie no longer passes for a shared device.
 */
export function hashLogins({ bags }: Profile, secret: string | undefined): boolean {
  if (bags.login === undefined || [...bags.login.keys()].every(isHashedUserId)) return false;
  const hashed = new Map<string, number>();
  for (const [login, count] of bags.login) {
    const key = hashUserId(login, secret);
    hashed.set(key, (hashed.get(key) ?? 0) + count);
  }
  bags.login = hashed;
  return true;
}

/**
 * `hashLogins` for the bytes of a stored profile. They are returned themselves if they hold no raw login, or if they
 * are corrupt, which is for their reader to deal with.
 */
export function withHashedLogins(bytes: Buffer, secret: string | undefined): Buffer {
  try {
    if (!hashLogins(decodeProfile(bytes, LOGIN_BAG), secret)) return bytes;
  } catch (error) {
    if (error instanceof TripstitchError && error.code === 'TRIPSTITCH_RECORD_CORRUPT') return bytes;
    throw error;
  }
  const stored = decodeStoredProfile(bytes);
  hashLogins(stored.profile, secret);
  return encodeStoredProfile(stored);
}
