import { hashUserId } from '../input/events/user-key.js';
import type { Profile } from './profile.js';

/** What a login may be stored as: a `userKey` as it is, and a source's user id as its hash. */
export function loginKeys(login: string, secret: string | undefined): string[] {
  return [login, hashUserId(login, secret)];
}

export function hasLogin({ bags }: Profile, keys: readonly string[]): boolean {
  return keys.some((key) => bags.login?.has(key));
}
