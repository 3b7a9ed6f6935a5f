// All that the rest of tripstitch knows of Kafka. Failures are TripstitchErrors, `retryable` if they may pass.
import type { TripstitchError } from '../../support/errors.js';

export interface TopicPartition {
  topic: string;
  partition: number;
}

/** A place in a partition: `offset` is that of the next record to read. */
export interface Position extends TopicPartition {
  offset: bigint;
}

export interface KafkaRecord {
  offset: bigint;
  key: Buffer | null;
  /** Null in a tombstone. It shares the memory of its whole fetch: copy what you keep. */
  value: Buffer | null;
  timestamp: number;
  headers?: Map<string, Buffer>;
}

/** The committed records of one partition from one fetch. `offset` is how far the partition is now read. */
export interface Batch extends Position {
  records: KafkaRecord[];
  /** The partition's end at the time. */
  end: bigint;
}

export interface OutgoingRecord {
  topic: string;
  key: string | null;
  value: Buffer | null;
  headers?: Record<string, string>;
  /** By default, the one that Java's client picks for the key. */
  partition?: number;
}

export interface TopicSpec {
  topic: string;
  partitions: number;
  /** By default, three, or the broker's own default where there are fewer brokers. */
  replicationFactor?: number;
  config: Record<string, string>;
}

export interface Right {
  operation: 'Read' | 'Write';
  resource: 'topic' | 'group' | 'transactional id';
  name: string;
}

export interface Running {
  /** Resolves after `stop`, and rejects on a failure that retrying cannot mend. */
  readonly done: Promise<void>;
  stop(): Promise<void>;
}

export type Partitions = ReadonlySet<number> | 'all';

export interface Follower extends Running {
  /** Resolves once everything that was written before the call has been handled. */
  sync(): Promise<void>;
  /** How far handling has come in each partition. */
  positions(): Position[];
  /** Offsets not yet handled, as of the last fetch. */
  lag(topic: string): number;
  /** From now on it reads just these partitions of each topic, the new ones from their start. */
  only(partitions: Partitions): void;
}

export interface FollowOptions {
  topics: readonly string[];
  from?: 'start' | 'end';
  /** By default, all. */
  partitions?: Partitions;
  /** Never called concurrently. After a retryable error it gets the same records again. */
  onBatch(batch: Batch): void | Promise<void>;
}

export interface Assignment {
  /** The partitions owned, each at its committed offset, or at its start if it has none. */
  positions: Position[];
  /** Aborted when the partitions are to be given up. `commit` still works until the work returns. */
  signal: AbortSignal;
  /** False if the group may have moved on without us, as after a long pause. */
  isCurrent(): boolean;
  /** It is refused if the partitions have passed to someone else. */
  commit(positions: readonly Position[]): Promise<void>;
}

export interface GroupOptions {
  groupId: string;
  topics: readonly string[];
  /** With this, a member keeps its partitions where it can, and `members` shows the note. All of a group or none have it. */
  stickyNote?: string;
  /**
   * Runs for each assignment, while heartbeats go on by themselves. A rebalance waits for it to return
   * once its signal is aborted. After a retryable error it runs again, from the committed offsets.
   */
  work(assignment: Assignment): Promise<void>;
  /** Told of each retryable error of the work, or of the membership. */
  onRetry?(error: TripstitchError): void;
}

export interface Member {
  note: string;
  /** In rising order. */
  partitions: number[];
}

export interface FencedProducer {
  /** Writes all or nothing. After any failure the producer is spent: read the outcome, and make another. */
  send(records: readonly OutgoingRecord[]): Promise<void>;
  close(): Promise<void>;
}

export interface Kafka {
  /** Creates those that are missing. If none is, it needs no right to create any. */
  ensureTopics(specs: readonly TopicSpec[]): Promise<void>;
  /** Throws what creating the topic would throw, and creates nothing. */
  checkCreation(spec: TopicSpec): Promise<void>;
  /** Those of the rights that the broker refuses. It changes nothing. */
  missingRights(rights: readonly Right[]): Promise<Right[]>;
  /** Undefined if there is no such topic. */
  partitionCount(topic: string): Promise<number | undefined>;
  topicConfig(topic: string): Promise<Map<string, string>>;
  offsets(topics: readonly string[], edge: 'start' | 'end'): Promise<Position[]>;
  /** A group's offsets, or the partition's start where it has none. */
  committed(groupId: string, topics: readonly string[]): Promise<Position[]>;
  memberCount(groupId: string): Promise<number>;
  /** Those of a sticky group, or none while it is between two generations. */
  members(groupId: string): Promise<Member[]>;
  /** Resolves when all replicas have the records. Order holds within a partition. */
  send(records: readonly OutgoingRecord[]): Promise<void>;
  /** Fences every earlier producer with this id, and aborts what they left open. */
  fencedProducer(transactionalId: string): Promise<FencedProducer>;
  /**
   * Yields what each fetch brings, every few seconds even if that is no records, until `signal` aborts.
   * While records keep coming, a small fetch waits up to `gatherMs` for more.
   */
  read(from: readonly Position[], signal?: AbortSignal, gatherMs?: number): AsyncIterable<Batch[]>;
  /** Reads whole topics, outside any group, and carries on through broker restarts. */
  follow(options: FollowOptions): Follower;
  joinGroup(options: GroupOptions): Running;
  /** Stop followers and groups first. */
  close(): Promise<void>;
}

export function partitionKey({ topic, partition }: TopicPartition): string {
  return `${topic}:${partition}`;
}

/** How many offsets lie between `positions` and `ends`. */
export function distance(positions: readonly Position[], ends: readonly Position[]): number {
  const reached = new Map(positions.map((position) => [partitionKey(position), position.offset]));
  return ends.reduce((sum, end) => {
    return sum + Math.max(0, Number(end.offset - (reached.get(partitionKey(end)) ?? 0n)));
  }, 0);
}

/** Reads up to the ends that the topics have now, by default from their starts. */
export async function* readToEnd(
  kafka: Kafka,
  topics: readonly string[],
  { from, signal }: { from?: readonly Position[]; signal?: AbortSignal } = {},
): AsyncGenerator<Batch> {
  const ends = new Map((await kafka.offsets(topics, 'end')).map((end) => [partitionKey(end), end.offset]));
  const isUnread = (position: Position): boolean =>
    position.offset < (ends.get(partitionKey(position)) ?? 0n);
  const unread = (from ?? (await kafka.offsets(topics, 'start'))).filter(isUnread);
  const open = new Set(unread.map(partitionKey));
  if (open.size === 0) return;
  for await (const batches of kafka.read(unread, signal)) {
    for (const batch of batches.filter((candidate) => open.has(partitionKey(candidate)))) {
      const end = ends.get(partitionKey(batch)) ?? 0n;
      if (batch.offset >= end) open.delete(partitionKey(batch));
      const records = batch.records.filter(({ offset }) => offset < end);
      yield { ...batch, records, offset: batch.offset < end ? batch.offset : end };
    }
    if (open.size === 0) return;
  }
  signal?.throwIfAborted();
}
