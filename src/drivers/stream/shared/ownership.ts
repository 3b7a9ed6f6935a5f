import { setTimeout as sleep } from 'node:timers/promises';
import type { Counter } from 'prom-client';
import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { RoleContext } from '../context.js';
import type { Assignment, Running } from '../kafka/kafka.js';
import { isRetryable, persist, untilAborted } from '../kafka/retry.js';
import { matcherGroup, topicsOf } from '../kafka/topics.js';
import { correctionsCounter } from '../matcher/metrics.js';
import type { SharedBacklog } from './backlog.js';
import { Copier, type CopierHost } from './copier.js';

const COMMIT_EVERY_MS = 1000;

export interface OwnerHost extends Pick<CopierHost, 'forgotten' | 'written' | 'settled'> {
  backlog: SharedBacklog;
  /** Hears that the partitions, or all that was known of them, have changed. */
  assigned(partitions: readonly number[]): void;
}

/** A matcher's part in the consumer group: it copies the partitions that it is given to the shared pool. */
export class Ownership {
  partitions: readonly number[] = [];
  copier: Copier | undefined;
  private assignment: Assignment | undefined;
  private group: Running | undefined;
  private readonly corrected: Counter;

  constructor(
    private readonly host: OwnerHost,
    private readonly context: RoleContext<KafkaSettings>,
  ) {
    this.corrected = correctionsCounter(context.registry);
    context.retries.inc({ step: 'copy' }, 0);
  }

  /** Whether this matcher is the linker, and chooses the index. */
  get leads(): boolean {
    return this.partitions.includes(0) && this.assignment?.isCurrent() === true;
  }

  start(): void {
    const { kafka, settings, fail } = this.context;
    this.group = kafka.joinGroup({
      groupId: matcherGroup(settings.prefix),
      topics: [topicsOf(settings).profiles],
      work: (assignment) => this.own(assignment),
    });
    this.group.done.catch(fail);
  }

  async stop(): Promise<void> {
    await this.group?.stop();
  }

  private async own(assignment: Assignment): Promise<void> {
    const failing = new AbortController();
    const signal = AbortSignal.any([assignment.signal, failing.signal]);
    [this.assignment, this.partitions] = [assignment, assignment.positions.map(({ partition }) => partition)];
    const copying = untilAborted(
      persist(() => this.copy(signal), { signal, logger: this.context.logger }),
      signal,
    );
    const tasks = [copying, this.commitOffsets(assignment, signal)];
    try {
      await Promise.all(tasks);
    } finally {
      failing.abort();
      await Promise.allSettled(tasks);
      [this.assignment, this.partitions, this.copier] = [undefined, [], undefined];
      this.host.assigned([]);
    }
  }

  private async copy(signal: AbortSignal): Promise<void> {
    const { host, partitions, context } = this;
    if (partitions.length === 0) return;
    const opened = (): void => host.assigned(partitions);
    const corrected = (records: number): void => this.corrected.inc(records);
    this.copier = new Copier(partitions, { ...host, opened, corrected }, context);
    try {
      await this.copier.run(signal);
    } catch (error) {
      if (isRetryable(error)) context.retries.inc({ step: 'copy' });
      this.copier = undefined;
      host.assigned([]);
      throw error;
    }
  }

  /** The offsets only tell Kafka's tools the lag: the ledger says where to read on. */
  private async commitOffsets(assignment: Assignment, signal: AbortSignal): Promise<void> {
    const committed = new Map(assignment.positions.map(({ partition, offset }) => [partition, offset]));
    while (!signal.aborted) {
      await sleep(COMMIT_EVERY_MS, undefined, { signal }).catch(() => undefined);
      const { backlog } = this.host;
      const moved = backlog
        .scoredUpTo(backlog.partitions.length > 0 ? (this.copier?.positions ?? []) : [])
        .filter(({ partition, offset }) => offset !== committed.get(partition));
      await assignment.commit(moved);
      for (const { partition, offset } of moved) committed.set(partition, offset);
    }
  }
}
