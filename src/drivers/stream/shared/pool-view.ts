import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { RoleContext } from '../context.js';
import type { Position } from '../kafka/kafka.js';
import { Census } from './census.js';
import { Ledger } from './ledger.js';
import { POOL_LEDGER } from './pool-tables.js';

/** What one matcher knows of the whole shared pool: its latest census, and tables to read. */
export class PoolView {
  readonly ledger: Ledger;
  census: Census = new Census();
  /** Of the profiles topic. */
  partitions: number = Infinity;
  /** When a change was last seen, by the monotonic clock. */
  changedAt: number = performance.now();
  /** Shortlists that name a cookie which has left are found by the linker, and not by a survey. */
  readonly removals: number = 0;

  constructor({ redis, settings }: RoleContext<KafkaSettings>) {
    this.ledger = new Ledger(redis, settings.prefix, POOL_LEDGER);
  }

  get size(): number {
    return this.census.totals.cookies;
  }

  get changes(): number {
    return this.census.totals.changes;
  }

  get digest(): number {
    return this.census.totals.digest;
  }

  /** False at first, and after Redis has lost data, until the whole topic has been read. */
  get isCopied(): boolean {
    return this.census.count(({ isCopied }) => isCopied) >= this.partitions;
  }

  /** Whether every matcher has scored all its cookies against the pool as it is. */
  get isSettled(): boolean {
    const { state } = this.census;
    return this.census.count(({ settled }) => settled === state) >= this.partitions;
  }

  /** How many partitions there are, how many are copied, and how many are in the newest model's index. */
  get progress(): Record<'all' | 'copied' | 'indexed', number> {
    const { census, partitions } = this;
    const newest = census.live.at(-1)?.id ?? '';
    return {
      all: Number.isFinite(partitions) ? partitions : 0,
      copied: census.count(({ isCopied }) => isCopied),
      indexed: census.count(({ indexes }) => indexes[newest] === true),
    };
  }

  hasCopied(ends: readonly Position[]): boolean {
    return ends.every(
      ({ partition, offset }) => (this.census.partitions.get(partition)?.offset ?? 0) >= offset,
    );
  }

  hasBuilt(id: string, census: Census = this.census): boolean {
    return census.count(({ isCopied, indexes }) => isCopied && indexes[id] === true) >= this.partitions;
  }

  async refresh(): Promise<void> {
    const census = new Census(await this.ledger.heads());
    if (census.totals.changes !== this.changes) this.changedAt = performance.now();
    this.census = census;
  }
}
