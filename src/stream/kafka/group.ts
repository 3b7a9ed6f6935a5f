// Membership of a consumer group. kafkajs's consumer sends heartbeats only between batches, so a slow batch or a
// wait for Redis would cost it its partitions. It is therefore paused, and the work fetches for itself.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import type { Logger } from 'pino';
import { kafkaError } from './errors.js';
import { type GroupOptions, type Kafka, partitionKey, type Position, type Running } from './kafka.js';
import type { PatientAssigner } from './patches.js';
import { isRetryable, persist, untilAborted } from './retry.js';
import { stickyAssigner } from './sticky.js';

const LEAVE_TIMEOUT_MS = 2000;

type Options = GroupOptions & Pick<Kafka, 'committed'> & { sessionTimeoutMs: number; logger?: Logger };

/** One kafkajs consumer, from its first join until it fails or is stopped. */
class Session {
  private readonly options: Options;
  private readonly consumer: kafkajs.Consumer;
  private readonly ended: AbortController = new AbortController();
  private revoked: AbortController = new AbortController();
  private serving: Promise<void> = Promise.resolve();
  private failure: unknown;
  /** When the last request that showed us to be a member was sent, by the monotonic clock. */
  private confirmedAt: number = -Infinity;
  private commits: number = 0;

  /** `last` outlives the session. */
  constructor(client: kafkajs.Kafka, options: Options, last: { partitions: number[] }) {
    this.options = options;
    const heartbeatInterval = Math.min(1000, options.sessionTimeoutMs / 4);
    const { stickyNote: note } = options;
    const sharer =
      note === undefined ? kafkajs.PartitionAssigners.roundRobin : stickyAssigner(() => ({ note, ...last }));
    const assigner = (context: Parameters<kafkajs.PartitionAssigner>[0]): PatientAssigner => ({
      ...sharer(context),
      beforeJoin: () => this.windUp(),
    });
    const consumer = (this.consumer = client.consumer({
      groupId: options.groupId,
      partitionAssigners: [assigner],
      sessionTimeout: options.sessionTimeoutMs,
      heartbeatInterval: heartbeatInterval / 2,
      // While it is paused, this is how long it sleeps between heartbeats.
      maxWaitTimeInMs: heartbeatInterval,
      metadataMaxAge: 30_000,
      allowAutoTopicCreation: false,
      retry: { restartOnFailure: () => Promise.resolve(false) },
    }));
    const { REQUEST, HEARTBEAT, REBALANCING, GROUP_JOIN, COMMIT_OFFSETS, CRASH } = consumer.events;
    let askedAt = -Infinity;
    const confirm = (): void => void (this.confirmedAt = askedAt);
    consumer.on(REQUEST, ({ payload: { apiName, duration } }) => {
      if (apiName === 'Heartbeat' || apiName === 'SyncGroup') askedAt = performance.now() - duration;
    });
    consumer.on(HEARTBEAT, confirm);
    consumer.on(REBALANCING, confirm);
    consumer.on(COMMIT_OFFSETS, () => this.commits++);
    consumer.on(CRASH, ({ payload }) => {
      this.confirmedAt = -Infinity;
      this.fail(this.errorOf(payload.error));
    });
    consumer.on(GROUP_JOIN, ({ payload }) => {
      confirm();
      last.partitions = Object.values(payload.memberAssignment).flat();
      const before = this.windUp();
      const { signal } = (this.revoked = new AbortController());
      if (this.ended.signal.aborted) return;
      this.serving = before
        .then(() => this.serve(payload.memberAssignment, signal))
        .catch((error: unknown) => this.fail(error));
    });
  }

  /** Resolves once `signal` has aborted and the work has wound up. */
  async run(signal: AbortSignal): Promise<void> {
    const end = (): void => this.ended.abort();
    signal.addEventListener('abort', end);
    const joining = this.join().catch((error: unknown) => this.fail(this.errorOf(error)));
    await once(this.ended.signal, 'abort');
    signal.removeEventListener('abort', end);
    await this.windUp();
    // If Kafka is away, the session times out instead.
    const leaving = joining.then(() => this.consumer.disconnect()).catch(() => undefined);
    await Promise.race([leaving, sleep(LEAVE_TIMEOUT_MS, undefined, { ref: false })]);
    if (this.failure !== undefined) throw this.failure;
  }

  private async join(): Promise<void> {
    const { consumer } = this;
    const topics = [...this.options.topics];
    await consumer.connect();
    await consumer.subscribe({ topics, fromBeginning: true });
    const joined = consumer.run({ autoCommit: false });
    consumer.pause(topics.map((topic) => ({ topic })));
    await joined;
  }

  private errorOf(error: unknown): Error {
    return kafkaError(error, `take part in the group ${this.options.groupId}`);
  }

  private fail(error: unknown): void {
    if (this.failure === undefined || isRetryable(this.failure)) this.failure = error;
    this.ended.abort();
  }

  private windUp(): Promise<void> {
    this.revoked.abort();
    return this.serving;
  }

  private async commit(positions: readonly Position[], isOver: boolean): Promise<void> {
    if (positions.length === 0) return;
    const before = this.commits;
    try {
      const offsets = positions.map(({ topic, partition, offset }) => ({
        topic,
        partition,
        offset: String(offset),
      }));
      if (!isOver) await this.consumer.commitOffsets(offsets);
      // A consumer that has stopped returns as if it had committed.
      if (this.commits === before) throw new Error('this generation of the group is over');
    } catch (error) {
      throw this.errorOf(error);
    }
  }

  /** Runs the work until this generation is over and the work has wound up. */
  private async serve(assigned: Record<string, number[]>, signal: AbortSignal): Promise<void> {
    const { options } = this;
    const { groupId, logger, sessionTimeoutMs } = options;
    const topics = Object.keys(assigned);
    const owned = new Set(
      topics.flatMap((topic) => assigned[topic].map((partition) => partitionKey({ topic, partition }))),
    );
    logger?.info({ groupId, partitions: owned.size }, 'joined the consumer group');
    let isOver = false;
    const commit = (positions: readonly Position[]): Promise<void> => this.commit(positions, isOver);
    const isCurrent = (): boolean => !isOver && performance.now() - this.confirmedAt < sessionTimeoutMs;
    const attempt = async (): Promise<void> => {
      try {
        const positions = (await options.committed(groupId, topics)).filter((one) =>
          owned.has(partitionKey(one)),
        );
        if (!signal.aborted) await options.work({ positions, signal, commit, isCurrent });
      } catch (error) {
        if (isRetryable(error) && !signal.aborted) options.onRetry?.(error);
        throw error;
      }
      if (!signal.aborted) await once(signal, 'abort');
    };
    await untilAborted(persist(attempt, { signal, logger }), signal).finally(() => (isOver = true));
  }
}

export function joinGroup(client: kafkajs.Kafka, options: Options): Running {
  const stopping = new AbortController();
  const { signal } = stopping;
  const last = { partitions: [] };
  const session = (): Promise<void> =>
    new Session(client, options, last).run(signal).catch((error: unknown) => {
      if (isRetryable(error) && !signal.aborted) options.onRetry?.(error);
      throw error;
    });
  const done = untilAborted(persist(session, { signal, logger: options.logger }), signal);
  // The owner may look at `done` later than it fails.
  done.catch(() => undefined);
  return {
    done,
    async stop() {
      stopping.abort();
      await Promise.allSettled([done]);
    },
  };
}
