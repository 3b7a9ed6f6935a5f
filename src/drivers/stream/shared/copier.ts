import { setTimeout as sleep } from 'node:timers/promises';
import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { RoleContext } from '../context.js';
import type { Batch, Position } from '../kafka/kafka.js';
import { TOMBSTONES_KEPT_MS, topicsOf } from '../kafka/topics.js';
import { gentleRestMs } from '../loop.js';
import { Census, HEARTBEAT_MS, type PartitionHead } from './census.js';
import { Edits, Ledger } from './ledger.js';
import { POOL_LEDGER } from './pool-tables.js';
import { type Arrival, PoolWriter, type Written } from './pool-writer.js';

/** Of one commit. Larger ones share more of their keys, and hold up Redis for longer. */
const COMMIT_RECORDS = 2500;
const ERASED_AT_ONCE = 5000;
const GATHER_MS = 50;
const TEND_EVERY_MS = 250;
const CHECK_EVERY_MS = 1000;

export interface CopierHost {
  forgotten: ReadonlySet<string>;
  /** Hears that the ledger has been opened, so that all that was known of it may be out of date. */
  opened(this: void): void;
  written(this: void, written: Written): void;
  corrected(this: void, records: number): void;
  /** The `Census.state` against which all these partitions' cookies have been scored, if any. */
  settled(this: void): string | undefined;
}

/** Keeps the pool's ledger up to date with some partitions of the profiles topic, until its first failure. */
export class Copier {
  private readonly ledger: Ledger;
  private readonly writer: PoolWriter;
  private readonly topic: string;
  private readonly ends = new Map<number, number>();
  private unerased: string[];
  private turn: Promise<unknown> = Promise.resolve();
  private checkedAt = performance.now();

  constructor(
    private readonly partitions: readonly number[],
    private readonly host: CopierHost,
    private readonly context: RoleContext<KafkaSettings>,
  ) {
    this.ledger = new Ledger(context.redis, context.settings.prefix, POOL_LEDGER);
    this.writer = new PoolWriter(this.ledger, host.forgotten);
    this.topic = topicsOf(context.settings).profiles;
    this.unerased = [...host.forgotten];
  }

  /** How far each partition has been copied. */
  get positions(): Position[] {
    const { topic } = this;
    return Array.from(this.writer.heads, ([partition, { offset }]) => ({
      topic,
      partition,
      offset: BigInt(offset),
    }));
  }

  /** Records not yet copied, as of the last fetch. */
  get lag(): number {
    return this.partitions.reduce((sum, partition) => sum + this.lagOf(partition), 0);
  }

  get isIdle(): boolean {
    return this.writer.heads.size > 0 && this.lag + this.unerased.length === 0;
  }

  erase(cookieId: string): void {
    this.unerased.push(cookieId);
  }

  async run(stopping: AbortSignal): Promise<void> {
    const census = await this.open();
    await this.writer.resume(this.partitions, census);
    this.host.opened();
    const failing = new AbortController();
    const signal = AbortSignal.any([stopping, failing.signal]);
    const tasks = [this.read(signal), this.tend(signal)];
    await Promise.all(tasks).finally(() => {
      failing.abort();
      return Promise.allSettled(tasks);
    });
  }

  private lagOf(partition: number): number {
    return Math.max(0, (this.ends.get(partition) ?? 0) - (this.writer.heads.get(partition)?.offset ?? 0));
  }

  /** A copy that is ahead of the topic is of another, and an old one may have missed a tombstone. */
  private async open(): Promise<Census> {
    const census = new Census(await this.ledger.open());
    const ends = await this.context.kafka.offsets([this.topic], 'end');
    for (const { partition, offset } of ends) this.ends.set(partition, Number(offset));
    const isSound = (partition: number): boolean => {
      const { offset = 0, at = Infinity } = census.partitions.get(partition) ?? {};
      return offset <= (this.ends.get(partition) ?? 0) && Date.now() - at < TOMBSTONES_KEPT_MS;
    };
    return this.partitions.every(isSound) ? census : new Census(await this.ledger.restart());
  }

  /** After a failure, the turns that wait fail with it. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(work);
    this.turn = result;
    return result;
  }

  private async read(signal: AbortSignal): Promise<void> {
    for await (const batches of this.context.kafka.read(this.positions, signal, GATHER_MS)) {
      for (const { partition, end } of batches) this.ends.set(partition, Number(end));
      const arrivals = batches.flatMap(({ partition, records }) =>
        records.map((record) => ({ partition, record })),
      );
      for (let at = 0; at === 0 || at < arrivals.length; at += COMMIT_RECORDS) {
        if (signal.aborted) return;
        const isLast = at + COMMIT_RECORDS >= arrivals.length;
        await this.inTurn(() => this.copy(arrivals.slice(at, at + COMMIT_RECORDS), isLast ? batches : []));
      }
    }
  }

  private async copy(arrivals: Arrival[], finished: readonly Batch[]): Promise<void> {
    const moves = new Map<number, Partial<PartitionHead>>();
    for (const { partition, record } of arrivals) moves.set(partition, { offset: Number(record.offset) + 1 });
    for (const { partition, offset } of finished) {
      if (Number(offset) !== this.writer.heads.get(partition)?.offset)
        moves.set(partition, { offset: Number(offset) });
    }
    if (moves.size > 0) this.host.written(await this.writer.copy(arrivals, moves));
  }

  /** All but the reading: erasures, the building of indexes, the heads, and checks that Redis has lost nothing. */
  private async tend(signal: AbortSignal): Promise<void> {
    const firstEnds = new Map(this.ends);
    while (!signal.aborted) {
      const pauseMs = await this.inTurn(async () => {
        const began = performance.now();
        const census = await this.takeCensus();
        await this.writer.keepIndexes(census);
        const cookieIds = this.unerased.slice(0, ERASED_AT_ONCE);
        if (cookieIds.length > 0) this.host.written(await this.writer.erase(cookieIds));
        this.unerased = this.unerased.slice(cookieIds.length);
        await this.writer.commit(new Edits(), this.news(firstEnds));
        if (!(await this.writer.build())) return this.unerased.length > 0 ? 0 : TEND_EVERY_MS;
        return census.indexes.current ? gentleRestMs(began) : 0;
      });
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  private async takeCensus(): Promise<Census> {
    if (performance.now() - this.checkedAt < CHECK_EVERY_MS) return new Census(await this.ledger.heads());
    const census = new Census(await this.ledger.verify());
    const corrections = await this.writer.corrections(this.topic, (partition) => this.lagOf(partition) === 0);
    await this.context.kafka.send(corrections);
    this.host.corrected(corrections.length);
    this.checkedAt = performance.now();
    return census;
  }

  /** What the heads should say, where they don't. */
  private news(firstEnds: ReadonlyMap<number, number>): Map<number, Partial<PartitionHead>> {
    const moves = new Map<number, Partial<PartitionHead>>();
    for (const [partition, head] of this.writer.heads) {
      const isCopied =
        head.isCopied || (head.offset >= (firstEnds.get(partition) ?? 0) && this.unerased.length === 0);
      const settled = this.host.settled() ?? head.settled;
      if (isCopied !== head.isCopied || settled !== head.settled || Date.now() - head.at > HEARTBEAT_MS)
        moves.set(partition, { isCopied, settled });
    }
    return moves;
  }
}
