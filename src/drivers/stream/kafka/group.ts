// Membership of a Kafka consumer group, apart from fetching. kafkajs's consumer heartbeats only between
// batches, so that a slow batch or a wait for Redis would cost it its partitions.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import type { ClusterLink } from './client.js';
import { protocolErrorOf } from './errors.js';
import type { GroupOptions, Position, Running, TopicPartition } from './kafka.js';
import { type Coordinator, findCoordinator } from './kafkajs.js';
import { byTopic, committedOffsets, partitionsOf } from './offsets.js';
import { isRetryable, persist, untilAborted } from './retry.js';

const REBALANCE_TIMEOUT_MS = 60_000;
const LEAVE_TIMEOUT_MS = 2000;

interface Generation {
  id: number;
  owned: TopicPartition[];
  /** The partitions that were shared out. When a topic gains some, the group must rebalance. */
  total: number;
  /** When the coordinator last took us for a member, by the monotonic clock. */
  confirmedAt: number;
}

export class GroupMember implements Running {
  readonly done: Promise<void>;
  private readonly link: ClusterLink;
  private readonly options: GroupOptions & { sessionTimeoutMs: number; logger?: Logger };
  private readonly stopping: AbortController = new AbortController();
  private readonly coordinators: WeakMap<Cluster, Coordinator> = new WeakMap();
  private memberId: string = '';

  constructor(link: ClusterLink, options: GroupMember['options']) {
    this.link = link;
    this.options = options;
    this.done = untilAborted(this.run(), this.stopping.signal).finally(() => this.leave());
    // The owner may look at `done` later than it fails.
    this.done.catch(() => undefined);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled([this.done]);
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    const { groupId, logger } = this.options;
    while (!signal.aborted) {
      const generation = await persist(() => this.join(), { signal, logger });
      logger?.info({ groupId, partitions: generation.owned.length }, 'joined the consumer group');
      await this.serve(generation);
    }
  }

  private ask<Result>(
    request: (coordinator: Coordinator, cluster: Cluster) => Promise<Result>,
  ): Promise<Result> {
    const { groupId } = this.options;
    return this.link.use(`take part in the group ${groupId}`, async (cluster) => {
      await partitionsOf(cluster, this.options.topics);
      const coordinator = this.coordinators.get(cluster) ?? (await findCoordinator(cluster, groupId));
      this.coordinators.set(cluster, coordinator);
      return request(coordinator, cluster).catch((error: unknown) => {
        if (protocolErrorOf(error) === 'UNKNOWN_MEMBER_ID') this.memberId = '';
        throw error;
      });
    });
  }

  private join(): Promise<Generation> {
    const { groupId, sessionTimeoutMs } = this.options;
    const topics = [...this.options.topics];
    return this.ask(async (coordinator, cluster) => {
      const assigner = kafkajs.PartitionAssigners.roundRobin({ cluster, groupId } as never);
      const joined = await coordinator.joinGroup({
        groupId,
        memberId: this.memberId,
        sessionTimeout: sessionTimeoutMs,
        rebalanceTimeout: REBALANCE_TIMEOUT_MS,
        groupProtocols: [assigner.protocol({ topics })],
      });
      const { memberId, generationId, members } = joined;
      this.memberId = memberId;
      await cluster.refreshMetadata();
      const total = (await partitionsOf(cluster, topics)).length;
      const groupAssignment = memberId === joined.leaderId ? await assigner.assign({ members, topics }) : [];
      const confirmedAt = performance.now();
      const synced = await coordinator.syncGroup({ groupId, memberId, generationId, groupAssignment });
      const { assignment = {} } =
        kafkajs.AssignerProtocol.MemberAssignment.decode(synced.memberAssignment) ?? {};
      // During a rolling change of topics, the leader may deal out some that we do not read.
      const owned = Object.entries(assignment)
        .filter(([topic]) => topics.includes(topic))
        .flatMap(([topic, partitions]) => partitions.map((partition) => ({ topic, partition })));
      return { id: generationId, owned, total, confirmedAt };
    });
  }

  /** Runs the work until this generation is over and the work has wound up. */
  private async serve(generation: Generation): Promise<void> {
    const { groupId, logger, sessionTimeoutMs } = this.options;
    const revoked = new AbortController();
    const finished = new AbortController();
    const { signal } = revoked;
    const revoke = (): void => revoked.abort();
    const member = { groupId, memberId: this.memberId, groupGenerationId: generation.id };

    const commit = async (positions: readonly Position[]): Promise<void> => {
      const topics = byTopic(positions, ({ partition, offset }) => ({ partition, offset: String(offset) }));
      if (topics.length > 0) await this.ask((coordinator) => coordinator.offsetCommit({ ...member, topics }));
    };
    const isCurrent = (): boolean => performance.now() - generation.confirmedAt < sessionTimeoutMs;
    const attempt = async (): Promise<void> => {
      const positions = await this.ask((_, cluster) => committedOffsets(cluster, groupId, generation.owned));
      if (!signal.aborted) await this.options.work({ positions, signal, commit, isCurrent });
      if (!signal.aborted) await once(signal, 'abort');
    };

    const reported = (): Promise<void> =>
      attempt().catch((error: unknown) => {
        if (isRetryable(error) && !signal.aborted) this.options.onRetry?.(error);
        throw error;
      });

    this.stopping.signal.addEventListener('abort', revoke);
    if (this.stopping.signal.aborted) revoke();
    const beating = untilAborted(this.beat(generation, revoke, finished.signal), finished.signal);
    beating.catch(revoke);
    try {
      await untilAborted(persist(reported, { signal, logger }), signal);
    } finally {
      this.stopping.signal.removeEventListener('abort', revoke);
      finished.abort();
      await beating;
    }
  }

  private async beat(generation: Generation, revoke: () => void, signal: AbortSignal): Promise<void> {
    const { groupId, topics, sessionTimeoutMs } = this.options;
    const member = { groupId, memberId: this.memberId, groupGenerationId: generation.id };
    for (;;) {
      await sleep(Math.min(1000, sessionTimeoutMs / 4), undefined, { signal });
      const sentAt = performance.now();
      try {
        await this.ask(async (coordinator, cluster) => {
          await coordinator.heartbeat(member);
          if ((await partitionsOf(cluster, topics)).length > generation.total) revoke();
        });
        generation.confirmedAt = sentAt;
      } catch (error) {
        if (!isRetryable(error)) throw error;
        const type = protocolErrorOf(error);
        if (type === 'REBALANCE_IN_PROGRESS') generation.confirmedAt = sentAt;
        if (type === 'UNKNOWN_MEMBER_ID' || type === 'ILLEGAL_GENERATION') generation.confirmedAt = -Infinity;
        if (type === 'REBALANCE_IN_PROGRESS' || sentAt - generation.confirmedAt > sessionTimeoutMs) revoke();
      }
    }
  }

  private async leave(): Promise<void> {
    const { memberId } = this;
    if (memberId !== '') {
      // If Kafka is away, the session times out instead.
      const leaving = this.ask((coordinator) =>
        coordinator.leaveGroup({ groupId: this.options.groupId, memberId }),
      );
      await Promise.race([Promise.allSettled([leaving]), sleep(LEAVE_TIMEOUT_MS, undefined, { ref: false })]);
    }
    await this.link.close();
  }
}
