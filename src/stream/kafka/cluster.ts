// The requests behind read.ts, and a partition's end, which kafkajs's admin gives only up to the first open transaction.
// They go through the `Cluster` that kafkajs hands to a partition assigner, which encodes and decodes each one.
import kafkajs, { type Cluster, type IHeaders, type TopicOffsets } from 'kafkajs';
import { Link } from './client.js';
import type { Position, TopicPartition } from './kafka.js';

export type ClusterLink = Link<Cluster>;

export function clusterLink(client: kafkajs.Kafka): ClusterLink {
  return new Link(() => {
    const clusters: Cluster[] = [];
    const assigner: kafkajs.PartitionAssigner = (context) => {
      clusters.push(context.cluster);
      return kafkajs.PartitionAssigners.roundRobin(context);
    };
    client.consumer({
      groupId: 'unused',
      allowAutoTopicCreation: false,
      // So that a partition's end includes transactions whose markers are still on their way.
      readUncommitted: true,
      metadataMaxAge: 30_000,
      partitionAssigners: [assigner],
    });
    return clusters[0];
  });
}

function byTopic<Item extends TopicPartition, Entry>(
  items: readonly Item[],
  entry: (item: Item) => Entry,
): { topic: string; partitions: Entry[] }[] {
  return [...new Set(items.map(({ topic }) => topic))].map((topic) => ({
    topic,
    partitions: items.filter((item) => item.topic === topic).map(entry),
  }));
}

export function positionsOf(topics: TopicOffsets[]): Position[] {
  return topics
    .flatMap(({ topic, partitions }) =>
      partitions.map(({ partition, offset }) => ({ topic, partition, offset: BigInt(offset) })),
    )
    .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition);
}

export async function partitionsOf(
  cluster: Cluster,
  topics: readonly string[],
): Promise<(TopicPartition & { leader: number })[]> {
  await cluster.addMultipleTargetTopics([...topics]);
  await cluster.refreshMetadataIfNecessary();
  return topics.flatMap((topic) => {
    const partitions = cluster.findTopicPartitionMetadata(topic);
    if (partitions.length === 0) throw new Error(`${topic} has no leader yet`);
    return partitions.map(({ partitionId, leader }) => ({ topic, partition: partitionId, leader }));
  });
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

export interface FetchedMessage {
  offset: string;
  timestamp: string;
  key: Buffer | null;
  value: Buffer | null;
  headers?: IHeaders;
  isControlRecord?: boolean;
  /** Records in the format from before Kafka 0.11 have none. */
  batchContext?: { firstOffset: string; lastOffsetDelta: number; producerId: string; inTransaction: boolean };
}

export interface Fetched extends TopicPartition {
  highWatermark: string;
  /** Where the first open transaction starts, or else the partition's end. */
  lastStableOffset: string;
  abortedTransactions?: { producerId: string; firstOffset: string }[];
  messages: FetchedMessage[];
}

/** One read-committed fetch from one broker. */
export async function fetchFrom(
  cluster: Cluster,
  leader: number,
  positions: readonly Position[],
  limits: { maxWaitTime: number; minBytes: number; maxBytes: number; partitionBytes: number },
): Promise<Fetched[]> {
  const topics = byTopic(positions, ({ partition, offset }) => ({
    partition,
    fetchOffset: String(offset),
    maxBytes: limits.partitionBytes,
  }));
  const broker = await cluster.findBroker({ nodeId: String(leader) });
  const { responses, errorCode } = (await broker.fetch({ topics, ...limits })) as {
    errorCode?: number;
    responses: { topicName: string; partitions: Fetched[] }[];
  };
  if (errorCode) throw new Error(`the fetch failed with error ${errorCode}`);
  return responses.flatMap(({ topicName, partitions }) =>
    partitions.map((one) => ({ ...one, topic: topicName })),
  );
}
