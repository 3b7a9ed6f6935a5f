import { connectRedis, mastersOf } from '../../src/stream/redis/connect.js';

/** The keys of a deployment that have this text in their name or anywhere in their value. */
export async function keysNaming(text: string, settings): Promise<string[]> {
  const client = await connectRedis(settings);
  const read = {
    string: ['GET'],
    hash: ['HGETALL'],
    set: ['SMEMBERS'],
    zset: ['ZRANGE', 0, -1],
    none: ['GET'],
  };
  async function names(key: string) {
    const [command, ...args] = read[await client.type(key)];
    return String([key, await client.call(command, key, ...args)]).includes(text);
  }
  try {
    const keys = (
      await Promise.all(mastersOf(client).map((node) => node.keys(`${settings.prefix}:*`)))
    ).flat();
    const found = await Promise.all(keys.map(names));
    return keys.filter((_, at) => found[at]);
  } finally {
    client.disconnect();
  }
}
