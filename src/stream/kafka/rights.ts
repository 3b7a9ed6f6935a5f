import type { Broker, Cluster } from 'kafkajs';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import { protocolErrorOf } from './errors.js';
import type { Right } from './kafka.js';
import { ingestGroup, linkerId, matcherGroup, topicsOf, topicSpecs } from './topics.js';

/** A broker checks rights before it looks for the partition, so a request for this one changes nothing. */
const NO_PARTITION = 2 ** 31 - 1;
const READ_UNCOMMITTED = 0;

const REFUSALS = {
  topic: 'TOPIC_AUTHORIZATION_FAILED',
  group: 'GROUP_AUTHORIZATION_FAILED',
  'transactional id': 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
};

export function describeRight({ operation, resource, name }: Right): string {
  return `${operation} on the ${resource} ${name}`;
}

export function topicRights(settings: KafkaSettings): Right[] {
  const { inputs } = topicsOf(settings);
  const written = topicSpecs(settings)
    .map(({ topic }) => topic)
    .filter((topic) => !inputs.includes(topic));
  return [
    ...[...inputs, ...written].map((name): Right => ({ operation: 'Read', resource: 'topic', name })),
    ...written.map((name): Right => ({ operation: 'Write', resource: 'topic', name })),
  ];
}

/** What each role needs beside topics. Any matcher may become the linker. */
export function roleRights(prefix: string): Record<'ingest' | 'matcher', Right[]> {
  return {
    ingest: [{ operation: 'Read', resource: 'group', name: ingestGroup(prefix) }],
    matcher: [
      { operation: 'Read', resource: 'group', name: matcherGroup(prefix) },
      { operation: 'Write', resource: 'transactional id', name: linkerId(prefix) },
    ],
  };
}

/** What ingest needs besides, to enrich. */
export function enrichRights(prefix: string): Right[] {
  const { travellers, enriched } = topicsOf({ prefix });
  return [
    { operation: 'Read', resource: 'topic', name: travellers },
    { operation: 'Write', resource: 'topic', name: enriched },
  ];
}

function exercise(broker: Broker, { operation, resource, name }: Right): Promise<unknown> {
  const at = <Entry>(entry: Entry): { topic: string; partitions: (Entry & { partition: number })[] }[] => [
    { topic: name, partitions: [{ partition: NO_PARTITION, ...entry }] },
  ];
  if (resource === 'group') {
    return broker.offsetCommit({
      groupId: name,
      groupGenerationId: 0,
      memberId: 'none',
      topics: at({ offset: '0' }),
    });
  }
  if (operation === 'Read') {
    return broker.fetch({
      maxWaitTime: 0,
      isolationLevel: READ_UNCOMMITTED,
      topics: at({ fetchOffset: '0', maxBytes: 1 }),
    });
  }
  const transaction = resource === 'topic' ? {} : { transactionalId: name, producerId: 0, producerEpoch: 0 };
  return broker.produce({ acks: -1, topicData: at({ messages: [{ value: '' }] }), ...transaction });
}

/** Asks a broker itself, since reading ACLs takes another right, and some services keep rights elsewhere. */
export async function missingRights(cluster: Cluster, rights: readonly Right[]): Promise<Right[]> {
  const missing: Right[] = [];
  await cluster.refreshMetadataIfNecessary();
  for (const right of rights) {
    const answer = await exercise(await cluster.findControllerBroker(), right).catch(protocolErrorOf);
    if (answer === REFUSALS[right.resource]) missing.push(right);
  }
  return missing;
}
