import type { Cluster, TopicOffsets } from 'kafkajs';
import { type Position, partitionKey, type TopicPartition } from './kafka.js';
import { findCoordinator, protocolError } from './kafkajs.js';

const LEADER_NOT_AVAILABLE = 5;

/** The shape in which Kafka's requests list partitions. */
export function byTopic<Item extends TopicPartition, Entry>(
  items: readonly Item[],
  entry: (item: Item) => Entry,
): { topic: string; partitions: Entry[] }[] {
  return [...new Set(items.map(({ topic }) => topic))].map((topic) => ({
    topic,
    partitions: items.filter((item) => item.topic === topic).map(entry),
  }));
}

function positionsOf(topics: TopicOffsets[]): Position[] {
  return topics
    .flatMap(({ topic, partitions }) =>
      partitions.map(({ partition, offset }) => ({ topic, partition, offset: BigInt(offset) })),
    )
    .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition);
}

export async function partitionsOf(cluster: Cluster, topics: readonly string[]): Promise<TopicPartition[]> {
  await cluster.addMultipleTargetTopics([...topics]);
  await cluster.refreshMetadataIfNecessary();
  return topics.flatMap((topic) => {
    const partitions = cluster.findTopicPartitionMetadata(topic);
    if (partitions.length === 0) throw protocolError(LEADER_NOT_AVAILABLE);
    return partitions.map(({ partitionId }) => ({ topic, partition: partitionId }));
  });
}

export function leaderOf(cluster: Cluster, { topic, partition }: TopicPartition): string {
  return Object.keys(cluster.findLeaderForPartitions(topic, [partition]))[0];
}

export async function edgeOffsets(
  cluster: Cluster,
  partitions: readonly TopicPartition[],
  edge: 'start' | 'end',
): Promise<Position[]> {
  const topics = byTopic(partitions, ({ partition }) => ({ partition }));
  const request = topics.map((topic) => ({ ...topic, fromBeginning: edge === 'start' }));
  return positionsOf(await cluster.fetchTopicsOffset(request));
}

/** Where a group goes on: at its committed offset, or at the start of what the partition still holds. */
export async function committedOffsets(
  cluster: Cluster,
  groupId: string,
  partitions: readonly TopicPartition[],
): Promise<Position[]> {
  if (partitions.length === 0) return [];
  const coordinator = await findCoordinator(cluster, groupId);
  const topics = byTopic(partitions, ({ partition }) => ({ partition, offset: '' }));
  const { responses } = await coordinator.offsetFetch({ groupId, topics });
  const committed = new Map(positionsOf(responses).map((position) => [partitionKey(position), position]));
  return (await edgeOffsets(cluster, partitions, 'start')).map((start) => {
    const position = committed.get(partitionKey(start));
    return position && position.offset > start.offset ? position : start;
  });
}
