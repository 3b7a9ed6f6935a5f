import { createHmac } from 'node:crypto';

/** Used when no secret is set. It is public, so whoever holds the hashes can test guesses against them. */
const PUBLIC_KEY = 'tripstitch';

/** Whether a key was made by `hashUserId`. The prefix is the version of the hash. */
export function isHashedUserId(key: string): boolean {
  return key.length === 35 && /^u1_[0-9a-f]{32}$/.test(key);
}

/** 32 hexadecimal digits that only the holder of the secret can make. */
export function keyedHash(text: string, secret: string = PUBLIC_KEY): string {
  return createHmac('sha256', secret).update(text).digest('hex').slice(0, 32);
}

/** The `userKey` of a source's user id. A key is its own hash, so a replayed dead letter keeps its login. */
export function hashUserId(userId: string, secret?: string): string {
  return isHashedUserId(userId) ? userId : `u1_${keyedHash(userId, secret)}`;
}
