// Release 0.1 could keep a second copy of the pool in Redis, as two "ledgers". Nothing updates them any more, so they
// would keep erased cookies for ever. All that they held derives from the topics.
import { type RedisClient, redisError } from './connect.js';

const LEDGERS = ['links', 'pool'];
const SHARDS = 64;

/** Returns whether there was one. A ledger's root goes last, so a deletion that is cut short is taken up again. */
export async function deleteLedgers(client: RedisClient, prefix: string): Promise<boolean> {
  let found = false;
  try {
    for (const ledger of LEDGERS) {
      const key = (shard: number, name: string): string => `${prefix}:{${shard}}:${ledger}:${name}`;
      if ((await client.exists(key(0, 'root'))) === 0) continue;
      for (let shard = 0; shard < SHARDS; shard++) {
        const tables = await client.smembers(key(shard, 'register'));
        await client.unlink([...tables, key(shard, 'register'), key(shard, 'state')]);
      }
      await client.unlink(key(0, 'journal'), key(0, 'root'));
      found = true;
    }
  } catch (error) {
    throw redisError(error);
  }
  return found;
}
