import { randomUUID } from 'node:crypto';
import { type RedisClient, redisError } from './connect.js';

/** A hold outlives a holder that dies by this long. */
const LEASE_MS = 30_000;
const RENEW_EVERY_MS = 1000;

const keyOf = (prefix: string): string => `${prefix}:holds`;

/** Redis's clock, so that holders and readers need not agree on the time. */
async function now(client: RedisClient): Promise<number> {
  return Number((await client.time())[0]) * 1000;
}

/** True while profiles are being loaded in bulk, by a backfill or a rebuild, and are not to be acted on. */
export async function isHeld(client: RedisClient, prefix: string): Promise<boolean> {
  try {
    if ((await client.exists(keyOf(prefix))) === 0) return false;
    return (await client.zcount(keyOf(prefix), await now(client), '+inf')) > 0;
  } catch (error) {
    throw redisError(error);
  }
}

/** Keeps `isHeld` true until `work` ends. */
export async function whileHolding<Result>(
  client: RedisClient,
  prefix: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const key = keyOf(prefix);
  const holder = randomUUID();
  const renew = async (): Promise<unknown> =>
    Promise.all([client.zadd(key, (await now(client)) + LEASE_MS, holder), client.pexpire(key, LEASE_MS)]);
  let renewing = renew();
  await renewing.catch((error: unknown) => Promise.reject(redisError(error)));
  // While Redis is away the lease runs on, and the next renewal after its return restores the hold.
  const timer = setInterval(() => {
    renewing = renewing.then(renew).catch(() => undefined);
  }, RENEW_EVERY_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await renewing.then(() => client.zrem(key, holder)).catch(() => undefined);
  }
}
