import kafkajs from 'kafkajs';
import type { Logger } from 'pino';
import { TripstitchError } from '../../support/errors.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import { createClient, Link } from './client.js';
import { clusterLink, edgeOffsets, partitionsOf, positionsOf } from './cluster.js';
import { isRefusal, protocolErrorOf } from './errors.js';
import { follow } from './follow.js';
import { joinGroup } from './group.js';
import { type Kafka, partitionKey, type Right, type TopicSpec } from './kafka.js';
import { createFencedProducer, createProducer } from './producers.js';
import { read } from './read.js';
import { patiently } from './retry.js';
import { describeRight, missingRights } from './rights.js';
import { membersOf } from './sticky.js';
import { defaultReplicas, OPTIONAL_CONFIG, topicSpecs } from './topics.js';

/** Returns the names of the optional settings that the broker refused, and that were therefore left out. */
async function createTopic(
  admin: Link<kafkajs.Admin>,
  spec: TopicSpec,
  validateOnly: boolean,
): Promise<string[]> {
  const { topic, partitions: numPartitions, replicationFactor = -1 } = spec;
  const configEntries = Object.entries(spec.config).map(([name, value]) => ({ name, value }));
  const topics = [{ topic, numPartitions, replicationFactor, configEntries }];
  try {
    await admin.use(`create the topic ${topic}`, (link) =>
      link.createTopics({ waitForLeaders: false, validateOnly, topics }),
    );
    return [];
  } catch (error) {
    const optional = OPTIONAL_CONFIG.filter((name) => name in spec.config);
    if (!isRefusal(error) || optional.length === 0) throw error;
    const named = optional.filter((name) => error.message.includes(name));
    const refused = named.length > 0 ? named : optional;
    const config = Object.fromEntries(
      Object.entries(spec.config).filter(([name]) => !refused.includes(name)),
    );
    return [...refused, ...(await createTopic(admin, { ...spec, config }, validateOnly))];
  }
}

/** Checks that Kafka answers, and throws a one-line error if it does not. */
export async function connectKafka(settings: KafkaSettings, logger?: Logger): Promise<Kafka> {
  const client = createClient(settings);
  const cluster = clusterLink(client);
  const admin = new Link(() => client.admin());
  const producer = createProducer(client);
  const brokers = await cluster.use(`reach Kafka at ${settings.kafkaBrokers.join(',')}`, async (link) => {
    await link.refreshMetadata();
    return link.getNodeIds().length;
  });
  const compacted = new Set(
    topicSpecs(settings).flatMap(({ topic, config }) =>
      config['cleanup.policy'] === 'compact' ? topic : [],
    ),
  );
  const replicated = (spec: TopicSpec): TopicSpec => ({
    ...spec,
    replicationFactor: spec.replicationFactor ?? defaultReplicas(brokers),
  });
  const describe = (groupId: string): Promise<kafkajs.GroupDescription> =>
    admin.use(
      `describe the group ${groupId}`,
      async (link) => (await link.describeGroups([groupId])).groups[0],
    );

  const kafka: Kafka = {
    async ensureTopics(specs) {
      for (const spec of specs) {
        if ((await kafka.partitionCount(spec.topic)) !== undefined) continue;
        const refused = await createTopic(admin, replicated(spec), false);
        logger?.info({ topic: spec.topic, refused }, 'created a topic');
      }
      await kafka.offsets(
        specs.map(({ topic }) => topic),
        'end',
      );
    },
    async checkCreation(spec) {
      await createTopic(admin, replicated(spec), true);
    },
    missingRights: (rights) => cluster.use('check the rights', (link) => missingRights(link, rights)),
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
      patiently(() =>
        admin.use(`read the settings of ${topic}`, async (link) => {
          const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }];
          const [{ configEntries }] = (await link.describeConfigs({ resources, includeSynonyms: false }))
            .resources;
          return new Map(configEntries.map(({ configName, configValue }) => [configName, configValue]));
        }),
      ),
    offsets: (topics, edge) =>
      patiently(() =>
        cluster.use(`read the offsets of ${topics.join(', ')}`, async (link) =>
          edgeOffsets(link, await partitionsOf(link, topics), edge),
        ),
      ),
    async committed(groupId, topics) {
      if (topics.length === 0) return [];
      const answer = await patiently(() =>
        admin.use(`read the offsets of the group ${groupId}`, (link) =>
          link.fetchOffsets({ groupId, topics: [...topics] }),
        ),
      );
      const committed = new Map(positionsOf(answer).map((position) => [partitionKey(position), position]));
      return (await kafka.offsets(topics, 'start')).map((start) => {
        const position = committed.get(partitionKey(start));
        return position && position.offset > start.offset ? position : start;
      });
    },
    memberCount: async (groupId) => (await describe(groupId)).members.length,
    members: async (groupId) => membersOf(await describe(groupId)),
    send: (records) => producer.send(records),
    fencedProducer: (transactionalId) => createFencedProducer(client, transactionalId),
    read: (from, signal, gatherMs) =>
      read(clusterLink(client), from, { signal, logger, gatherMs, compacted }),
    follow: (options) => follow(kafka, options, logger),
    joinGroup: (options) =>
      joinGroup(client, {
        ...options,
        committed: (groupId, topics) => kafka.committed(groupId, topics),
        sessionTimeoutMs: settings.kafkaSessionTimeoutMs,
        logger,
      }),
    async close() {
      await Promise.all([cluster.close(), admin.close(), producer.close()]);
    },
  };
  return kafka;
}

export async function requireRights(kafka: Kafka, rights: readonly Right[]): Promise<void> {
  const missing = (await kafka.missingRights(rights)).map(describeRight);
  if (missing.length === 0) return;
  throw new TripstitchError(
    'TRIPSTITCH_KAFKA_DENIED',
    `the Kafka user lacks rights; grant ${missing.join(', and ')}`,
  );
}

/** For commands that only read, where an absent topic most likely means a wrong prefix. */
export async function requireTopic(kafka: Kafka, topic: string): Promise<void> {
  if ((await kafka.partitionCount(topic)) !== undefined) return;
  const message = `there is no topic ${topic}: check --prefix, or start \`tripstitch run\`, which creates it`;
  throw new TripstitchError('TRIPSTITCH_TOPIC_MISSING', message);
}
