import type { RedisSettings } from '../settings/groups/redis.js';
import type { Deployment } from '../stream/portable/restore.js';
import { withKafka } from './with-kafka.js';

/** Runs a command's work on connections to Kafka and Redis that are closed afterwards. */
export async function withDeployment<Result>(
  settings: Deployment['settings'] & RedisSettings,
  work: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  const { connectRedis } = await import('../stream/redis/connect.js');
  const redis = await connectRedis(settings);
  return withKafka(settings, (kafka) => work({ kafka, redis, settings })).finally(() => redis.disconnect());
}
