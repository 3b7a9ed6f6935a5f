import { pino } from 'pino';
import { Registry } from 'prom-client';
import { expect, onTestFinished } from 'vitest';
import { startIngest } from '../../src/stream/ingest/start.js';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { distance } from '../../src/stream/kafka/kafka.js';
import { controlRecord } from '../../src/stream/kafka/records/control.js';
import { decodeDeadLetter } from '../../src/stream/kafka/records/dead-letter.js';
import { ingestGroup, topicsOf, topicSpecs } from '../../src/stream/kafka/topics.js';
import { addEvents, capProfile, emptyProfile, type Profile } from '../../src/profiles/profile.js';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { ProfileStore } from '../../src/stream/redis/profile-store.js';
import { createEventReader } from '../../src/input/sources/reader.js';
import { connectionSettings, readTopic } from '../support/kafka.js';
import { profilesInRedis, profilesOnTopic } from '../support/profiles.js';
import { waitFor } from '../support/wait.js';

export const TIME = Date.UTC(2025, 2, 1);

export const click = (cookieId: string, more: object = {}) => ({
  cookieId,
  timestamp: TIME,
  url: 'https://fly.example/search?from=LHR&to=JFK',
  ...more,
});

/** What the events give without Kafka or Redis. */
export function expectedProfiles(records: object[]): Map<string, Profile> {
  const reader = createEventReader();
  const profiles = new Map<string, Profile>();
  for (const outcome of records.map((record) => reader.read(JSON.stringify(record)))) {
    if (outcome.kind !== 'event') continue;
    const { cookieId } = outcome.event;
    if (!profiles.has(cookieId)) profiles.set(cookieId, emptyProfile(cookieId));
    addEvents(profiles.get(cookieId)!, [outcome.event]);
  }
  profiles.forEach(capProfile);
  return profiles;
}

/** Topics under a fresh prefix, and the means to run ingest on them in this process. */
export async function deployment(flags: Record<string, unknown> = {}) {
  const settings = connectionSettings(flags);
  const topics = topicsOf(settings);
  const [kafka, redis] = [await connectKafka(settings), await connectRedis(settings)];
  const store = new ProfileStore(redis, settings.prefix);
  const started: ReturnType<typeof startIngest>[] = [];
  onTestFinished(async () => {
    await Promise.all(started.map((ingest) => ingest.stop()));
    await kafka.close();
    redis.disconnect();
  });
  await kafka.ensureTopics(topicSpecs(settings));

  function start(more: object = {}, through = kafka) {
    const registry = new Registry();
    const ingest = startIngest({
      settings: { ...settings, profileExpiryDays: 395, ingestThreads: 1, ...more },
      kafka: through,
      redis,
      registry,
      logger: pino({ level: 'silent' }),
    });
    started.push(ingest);
    async function metric(name: string, label?: string) {
      const { values } = await registry.getSingleMetric(`tripstitch_${name}`)!.get();
      return values.find(({ labels }) => Object.values(labels)[0] === label)!.value;
    }
    return { ...ingest, metric };
  }

  const inRedis = () => profilesInRedis(store);
  const onTopic = () => profilesOnTopic(kafka, topics.profiles);

  async function drained() {
    const names = [...topics.inputs, topics.control];
    const lag = async () =>
      distance(await kafka.committed(ingestGroup(settings.prefix), names), await kafka.offsets(names, 'end'));
    await waitFor('ingest to commit', async () => (await lag()) === 0);
  }

  return {
    ...{ settings, topics, kafka, redis, store, start, inRedis, onTopic, drained },
    env: { TRIPSTITCH_PREFIX: settings.prefix, TRIPSTITCH_PARTITIONS: '3' },
    /** Without keys, and dealt round the partitions, so that every cookie is in all of them. */
    send: (values: (object | null)[], topic = topics.events) =>
      kafka.send(
        values.map((value, index) => ({
          topic,
          key: null,
          partition: index % settings.partitions,
          value: value === null || Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value)),
        })),
      ),
    forget: (cookieId: string) =>
      kafka.send([controlRecord(topics.control, { kind: 'forget', cookieId, reason: 'request', at: TIME })]),
    letters: async () =>
      (await readTopic(kafka, topics.deadLetters)).flatMap(({ value }) =>
        value ? [decodeDeadLetter(value)] : [],
      ),
    /** Once all is committed, Redis and the profiles topic both hold just what these events give. */
    expectOnly: async (records: object[]) => {
      await drained();
      const expected = expectedProfiles(records);
      expect(await inRedis()).toEqual(expected);
      expect(await onTopic()).toEqual(expected);
    },
  };
}
