// The model that matchers were given with `--model`. It is kept beside the catalogue only so that `snapshot` finds it.
import { type RedisClient, redisError } from './connect.js';

const keyOf = (prefix: string): string => `${prefix}:{models}:fixed`;
const rethrow = (error: unknown): never => {
  throw redisError(error);
};

/** Without a model it says that matchers follow the catalogue. */
export async function noteFixedModel(client: RedisClient, prefix: string, model?: object): Promise<void> {
  await (model ? client.set(keyOf(prefix), JSON.stringify(model)) : client.del(keyOf(prefix))).catch(rethrow);
}

export async function fixedModelText(client: RedisClient, prefix: string): Promise<string | undefined> {
  return (await client.get(keyOf(prefix)).catch(rethrow)) ?? undefined;
}
