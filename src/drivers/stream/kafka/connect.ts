import kafkajs from 'kafkajs';
import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { TripstitchError } from '../../../errors.js';
import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import { clusterLink, createClient, Link } from './client.js';
import { protocolErrorOf } from './errors.js';
import { createFencedProducer } from './fenced.js';
import { follow } from './follow.js';
import { GroupMember } from './group.js';
import type { Kafka, TopicSpec } from './kafka.js';
import { committedOffsets, edgeOffsets, partitionsOf } from './offsets.js';
import { read } from './read.js';
import { isRetryable } from './retry.js';
import { send } from './send.js';

/** About five seconds: long enough for a new topic or coordinator to find its leader. */
function patiently<Result>(attempt: () => Promise<Result>): Promise<Result> {
  return pRetry(attempt, {
    retries: 8,
    minTimeout: 50,
    maxTimeout: 1000,
    shouldRetry: ({ error }) => isRetryable(error),
  });
}

async function createTopic(admin: kafkajs.Admin, spec: TopicSpec): Promise<void> {
  const { topic, partitions: numPartitions, replicationFactor = -1 } = spec;
  const configEntries = Object.entries(spec.config).map(([name, value]) => ({ name, value }));
  await admin.createTopics({
    waitForLeaders: false,
    topics: [{ topic, numPartitions, replicationFactor, configEntries }],
  });
}

/** Checks that Kafka answers, and throws a one-line error if it does not. */
export async function connectKafka(settings: KafkaSettings, logger?: Logger): Promise<Kafka> {
  const client = createClient(settings);
  const cluster = clusterLink(client);
  const admin = new Link(() => client.admin());
  const producer = clusterLink(client);
  await cluster.use(`reach Kafka at ${settings.kafkaBrokers.join(',')}`, (link) => link.refreshMetadata());

  const kafka: Kafka = {
    async ensureTopics(specs) {
      for (const spec of specs) {
        if ((await kafka.partitionCount(spec.topic)) !== undefined) continue;
        await admin.use(`create the topic ${spec.topic}`, (link) => createTopic(link, spec));
        logger?.info({ topic: spec.topic }, 'created a topic');
      }
      await kafka.offsets(
        specs.map(({ topic }) => topic),
        'end',
      );
    },
    partitionCount: (topic) =>
      cluster.use(`look up the topic ${topic}`, async (link) => {
        try {
          return (await partitionsOf(link, [topic])).length;
        } catch (error) {
          if (protocolErrorOf(error) === 'UNKNOWN_TOPIC_OR_PARTITION') return undefined;
          throw error;
        }
      }),
    topicConfig: (topic) =>
      admin.use(`read the settings of ${topic}`, async (link) => {
        const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }];
        const [{ configEntries }] = (await link.describeConfigs({ resources, includeSynonyms: false }))
          .resources;
        return new Map(configEntries.map(({ configName, configValue }) => [configName, configValue]));
      }),
    offsets: (topics, edge) =>
      patiently(() =>
        cluster.use(`read the offsets of ${topics.join(', ')}`, async (link) =>
          edgeOffsets(link, await partitionsOf(link, topics), edge),
        ),
      ),
    committed: (groupId, topics) =>
      patiently(() =>
        cluster.use(`read the offsets of the group ${groupId}`, async (link) =>
          committedOffsets(link, groupId, await partitionsOf(link, topics)),
        ),
      ),
    async send(records) {
      if (records.length > 0)
        await producer.use(`write to ${records[0].topic}`, (link) => send(link, records));
    },
    fencedProducer: (transactionalId) => createFencedProducer(client, transactionalId),
    read: (from, signal, gatherMs) => read(clusterLink(client), from, { signal, logger, gatherMs }),
    follow: (options) => follow(kafka, options, logger),
    joinGroup: (options) =>
      new GroupMember(clusterLink(client), {
        ...options,
        sessionTimeoutMs: settings.kafkaSessionTimeoutMs,
        logger,
      }),
    async close() {
      await Promise.all([cluster.close(), admin.close(), producer.close()]);
    },
  };
  return kafka;
}

/** For commands that only read, where an absent topic most likely means a wrong prefix. */
export async function requireTopic(kafka: Kafka, topic: string): Promise<void> {
  if ((await kafka.partitionCount(topic)) !== undefined) return;
  const message = `there is no topic ${topic}: check --prefix, or start \`tripstitch run\`, which creates it`;
  throw new TripstitchError('TRIPSTITCH_TOPIC_MISSING', message);
}
