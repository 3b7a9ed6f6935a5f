import type { Heads } from './ledger.js';

export const INDEXES_HEAD = 'indexes';
/** An idle partition's head is written this often, which shows that the pool is in use. */
export const HEARTBEAT_MS = 60_000;
const PARTITION_HEAD = 'partition:';

/** What the ledger holds of one partition of the profiles topic. */
export interface PartitionHead extends Totals {
  /** Of the next record to copy. */
  offset: number;
  /** Whether the copy has reached the partition's end at least once. */
  isCopied: boolean;
  /** By index: true if it has all of the partition's cookies, and otherwise where its building goes on. */
  indexes: Partial<Record<string, string | true>>;
  /** The `Census.state` against which all its cookies were last scored. */
  settled?: string;
  /** When it was last written, since the epoch. */
  at: number;
}

export interface Totals {
  cookies: number;
  /** Those with an event, which have an entry. */
  indexed: number;
  bytes: number;
  /** The sum of the profiles' versions. */
  digest: number;
  changes: number;
}

/** Each model has an index of its own. */
export interface IndexName {
  id: string;
  model: string;
  /** When its building began, since the epoch. */
  since: number;
}

export interface IndexesHead {
  current?: IndexName;
  /** The one being built. */
  next?: IndexName;
}

export const NO_TOTALS: Totals = { cookies: 0, indexed: 0, bytes: 0, digest: 0, changes: 0 };

export function partitionHead(partition: number): string {
  return PARTITION_HEAD + partition;
}

export function addTotals(sum: Totals, more: Totals, sign: number = 1): void {
  sum.cookies += sign * more.cookies;
  sum.indexed += sign * more.indexed;
  sum.bytes += sign * more.bytes;
  sum.digest = (sum.digest + sign * more.digest) | 0;
  sum.changes += more.changes;
}

/** The whole shared pool at one moment, as its ledger's heads give it. */
export class Census {
  readonly epoch: string | undefined;
  readonly totals: Totals = { ...NO_TOTALS };
  readonly partitions: Map<number, PartitionHead> = new Map();
  readonly indexes: IndexesHead;

  constructor(readonly heads: Heads = { epoch: undefined, values: new Map() }) {
    this.epoch = heads.epoch;
    this.indexes = (heads.values.get(INDEXES_HEAD) ?? {}) as IndexesHead;
    for (const [name, value] of heads.values) {
      if (!name.startsWith(PARTITION_HEAD)) continue;
      this.partitions.set(Number(name.slice(PARTITION_HEAD.length)), value as PartitionHead);
      addTotals(this.totals, value as PartitionHead);
    }
  }

  /** The indexes that writers keep up to date. */
  get live(): IndexName[] {
    return [this.indexes.current, this.indexes.next].filter((index) => index !== undefined);
  }

  /** It differs after any change of the pool or the model. */
  get state(): string {
    return `${this.indexes.current?.id} ${this.totals.changes}`;
  }

  /** How many partitions are so. */
  count(test: (head: PartitionHead) => boolean): number {
    return [...this.partitions.values()].filter(test).length;
  }
}
