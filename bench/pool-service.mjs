// What a pool takes in Redis and in one matcher, and how long that takes to load it.
import { setTimeout as sleep } from 'node:timers/promises';
import { encodeStoredProfile } from '../dist/profiles/codec.js';
import { redisSettings } from '../dist/settings/groups/redis.js';
import { loadSettings } from '../dist/settings/load.js';
import { connectRedis } from '../dist/stream/redis/connect.js';
import { NO_MARKS, ProfileStore } from '../dist/stream/redis/profile-store.js';
import { redisBytes, until } from './stream-support.mjs';

const SENT_AT_ONCE = 2000;

/** As ingest stores it, where every event has an id. */
function encoded(profile) {
  const eventIds = Array.from(
    { length: Math.min(profile.events, 1024) },
    (_, at) => (profile.lastSeen + at) | 0,
  );
  const times = { createdAt: Date.now(), arrivedAt: Date.now() };
  return encodeStoredProfile({ profile, ...times, offsets: new Map([[0, 0n]]), eventIds });
}

/** `fill` gets a function that stores profiles. */
export async function measureService(pipeline, fill) {
  const { flags, kafka, topics } = pipeline;
  const redis = await connectRedis(loadSettings(redisSettings, { flags }));
  const store = new ProfileStore(redis, flags.prefix);
  // Two crowds may have a cookie id in common.
  const stored = new Set();
  await fill(async (profiles) => {
    const fresh = profiles.filter(({ cookieId }) => !stored.has(cookieId) && stored.add(cookieId));
    const values = new Map(fresh.map((profile) => [profile.cookieId, encoded(profile)]));
    for (const [shard, cookieIds] of store.byShard(values.keys())) {
      const changes = cookieIds.map((cookieId) => ({ cookieId, held: 'absent', next: values.get(cookieId) }));
      await shard.write(changes, NO_MARKS, NO_MARKS);
    }
    const records = [...values].map(([key, value]) => ({ topic: topics.profiles, key, value }));
    while (records.length > 0) await kafka.send(records.splice(0, SENT_AT_ONCE));
  });
  redis.disconnect();
  const cookies = stored.size;

  const began = performance.now();
  const matcher = await pipeline.start({ role: 'matcher' });
  const empty = (await matcher.scrape())('process_resident_memory_bytes');
  let metric;
  const isLoaded = async () => {
    // A matcher that is busy loading may drop an idle connection.
    metric = await matcher.scrape().catch(() => sleep(1000).then(() => matcher.scrape()));
    return metric('pool_cookies') === cookies && metric('publishing_held{reason="shard"') === 0;
  };
  await until('the shard to load', isLoaded, { everyMs: 1000 });
  const each = (bytes) => Math.round(bytes / cookies);
  return {
    'seconds to load': Math.round((performance.now() - began) / 1000),
    'processor seconds to load': Math.round(metric('process_cpu_seconds_total')),
    'MB at the start': Math.round(empty / 2 ** 20),
    'resident bytes a cookie, before any shortlist': each(metric('process_resident_memory_bytes') - empty),
    'of them in its profile': each(metric('pool_bytes')),
    'Redis bytes a cookie': each(await redisBytes(flags)),
  };
}
