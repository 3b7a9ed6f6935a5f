import { randomUUID } from 'node:crypto';
import { ByteReader, ByteWriter } from '../../../bytes.js';
import { TripstitchError } from '../../../errors.js';
import { refuseNewer } from '../kafka/records/versioned.js';
import type { Edits, ShardEdits } from './edits.js';
import { guarded, lostWrites, Tables } from './tables.js';

export { Edits } from './edits.js';

/** Goes up with any change to the keys, or to what a table holds. */
const FORMAT = 1;
const HEAD = 'head:';

/** Small JSON values by name, each as of its latest finished commit. */
export interface Heads {
  /** It changes whenever the ledger starts afresh. Undefined while there is no ledger. */
  epoch: string | undefined;
  values: Map<string, unknown>;
}

interface Root extends Heads {
  fields: Partial<Record<string, string>>;
  /** By head, the number of the commit that gave it its value. */
  commits: Map<string, number>;
}

interface Commit {
  heads: Record<string, unknown>;
  shards: ShardEdits[];
}

function encodeCommit({ heads, shards }: Commit): Buffer {
  const writer = new ByteWriter(0);
  writer.text(JSON.stringify([heads, shards.map(({ tables, bytes }) => [tables, bytes.length])]));
  return Buffer.concat([writer.take(), ...shards.map(({ bytes }) => bytes)]);
}

function decodeCommit(encoded: Buffer): Commit {
  const reader = new ByteReader(encoded);
  const [heads, shards] = JSON.parse(reader.text()) as [Commit['heads'], [string[], number][]];
  return { heads, shards: shards.map(([tables, length]) => ({ tables, bytes: reader.bytes(length) })) };
}

function isLoss(error: unknown): boolean {
  return error instanceof TripstitchError && error.code === 'TRIPSTITCH_REDIS_BEHIND';
}

/**
 * Tables in Redis that are derived from Kafka's topics. A Cluster has no transaction across its nodes, so a commit
 * is first written to a journal, and then each shard applies it exactly once. Whoever opens the ledger finishes
 * what a dead writer began. Readers may see a commit in one shard before another.
 *
 * A commit also sets heads, which hold the offsets that the tables cover. It is refused if one of them has changed
 * since this object opened the ledger, which fences out a former owner. After any failure, open it again.
 */
export class Ledger extends Tables {
  private epoch: string | undefined;
  /** By head, the commit on which this writer's next one builds. */
  private basis = new Map<string, number>();
  private readonly written = new Set<string>();

  /** Creates the ledger if there is none, and starts it afresh if its shards no longer agree. */
  async open(): Promise<Heads> {
    for (this.epoch = undefined; ;) {
      const { epoch, fields } = await this.root();
      try {
        if (fields.clearing !== undefined) await this.clear(fields.epoch as string);
        else if (epoch === undefined) throw lostWrites();
        else {
          await this.finishJournal(epoch);
          const { values, commits } = await this.audit(epoch);
          [this.epoch, this.basis] = [epoch, commits];
          this.written.clear();
          return { epoch, values };
        }
      } catch (error) {
        if (!isLoss(error)) throw error;
        await this.renew(fields.epoch);
      }
    }
  }

  /** Empties the ledger that was opened, for all its writers, and opens it again. */
  async restart(): Promise<Heads> {
    await this.renew(this.opened);
    return this.open();
  }

  /** Needs no `open`, and leaves the basis of this writer's commits as it is. */
  async heads(): Promise<Heads> {
    const { epoch, values } = await this.root();
    return { epoch, values };
  }

  /**
   * Throws TRIPSTITCH_REDIS_BEHIND if Redis has lost writes, so that what was read before the call can't be trusted.
   * A reader passes the epoch of its `heads`.
   */
  async verify(epoch: string = this.opened): Promise<Heads> {
    const own =
      epoch === this.epoch ? [...this.written].map((name) => [name, this.basis.get(name)] as const) : [];
    const { values, commits } = await this.audit(epoch);
    if (own.some(([name, seq = 0]) => (commits.get(name) ?? 0) < seq)) throw lostWrites();
    return { epoch, values };
  }

  /** `heads` must name at least one. Commits that share a head must follow one another. */
  async commit(edits: Edits, heads: Record<string, unknown>): Promise<void> {
    const epoch = this.opened;
    const commit = { heads, shards: edits.byShard() };
    const names = Object.keys(heads);
    const basis = JSON.stringify(Object.fromEntries(names.map((name) => [name, this.basis.get(name) ?? 0])));
    const seq = Number(await this.run('BEGIN', this.rootKeys, [epoch, basis, encodeCommit(commit)]));
    if (seq === 0)
      throw new TripstitchError('TRIPSTITCH_BUSY', 'another matcher has written meanwhile', {
        retryable: true,
      });
    await this.finish(epoch, seq, commit);
    for (const name of names) {
      this.basis.set(name, seq);
      this.written.add(name);
    }
  }

  /** For `replaceIf` and `deleteIf` edits that do no harm if they are lost or repeated. It needs no `open`. */
  async amend(edits: Edits, epoch: string): Promise<void> {
    if (edits.isEmpty) return;
    const shards = edits.byShard();
    await this.eachShard(
      async (at) => shards[at].bytes.length > 0 && this.apply(at, shards[at], [epoch, '', 0]),
    );
  }

  /** Deletes every key of the ledger. Nobody may be writing. */
  async destroy(): Promise<void> {
    await this.renew((await this.root()).fields.epoch);
    await this.open();
    await this.eachShard((shard) => this.client.unlink(this.key(shard, 'state')));
    await guarded(this.client.unlink(this.rootKeys));
  }

  private get opened(): string {
    if (this.epoch === undefined) throw lostWrites();
    return this.epoch;
  }

  private get rootKeys(): string[] {
    return [this.key(0, 'root'), this.key(0, 'journal')];
  }

  private async root(): Promise<Root> {
    const fields: Root['fields'] = await guarded(this.client.hgetall(this.rootKeys[0]));
    refuseNewer('the shared pool in Redis', fields.format, FORMAT);
    const epoch = fields.clearing === undefined ? fields.epoch : undefined;
    const root: Root = { epoch, fields, values: new Map(), commits: new Map() };
    for (const [field, text = ''] of Object.entries(fields)) {
      if (!field.startsWith(HEAD)) continue;
      const [seq, value] = JSON.parse(text) as [number, unknown];
      root.commits.set(field.slice(HEAD.length), seq);
      root.values.set(field.slice(HEAD.length), value);
    }
    return root;
  }

  /** Every commit goes to every shard, so a shard's count of them lies between those finished and those begun. */
  private async audit(epoch: string): Promise<Root> {
    const before = await this.root();
    const states = await this.eachShard((shard) =>
      this.client.hmget(this.key(shard, 'state'), 'epoch', 'applied'),
    );
    const after = await this.root();
    const [least, most] = [Number(before.fields.finished), Number(after.fields.begun)];
    const agrees = ([own, applied]: (string | null)[]): boolean =>
      own === epoch && Number(applied) >= least && Number(applied) <= most;
    if (before.epoch !== epoch || after.epoch !== epoch || !states.every(agrees)) throw lostWrites();
    return after;
  }

  private async finishJournal(epoch: string): Promise<void> {
    const journal = await guarded(this.client.hgetallBuffer(this.rootKeys[1]));
    for (const [seq, encoded] of Object.entries(journal))
      await this.finish(epoch, Number(seq), decodeCommit(encoded));
  }

  private async finish(epoch: string, seq: number, { heads, shards }: Commit): Promise<void> {
    const [writer] = Object.keys(heads);
    await this.eachShard((shard) => this.apply(shard, shards[shard], [epoch, writer, seq]));
    const fields = Object.entries(heads).flatMap(([name, value]) => [
      HEAD + name,
      JSON.stringify([seq, value]),
    ]);
    await this.run('FINISH', this.rootKeys, [epoch, seq, ...fields]);
  }

  private apply(shard: number, { tables, bytes }: ShardEdits, of: (string | number)[]): Promise<unknown> {
    const keys = [this.key(shard, 'state'), this.key(shard, 'register')];
    return this.run(
      'APPLY',
      [...keys, ...tables.map((table) => this.tableKey(shard, table))],
      [...of, bytes],
    );
  }

  private async renew(epoch: string = ''): Promise<void> {
    await this.run('RENEW', this.rootKeys, [epoch, randomUUID(), FORMAT]);
  }

  private async clear(epoch: string): Promise<void> {
    const cleared = await this.eachShard(async (shard) => {
      const keys = [this.key(shard, 'state'), this.key(shard, 'register')];
      return this.run('CLEAR', [...keys, ...(await this.client.smembers(keys[1]))], [epoch]);
    });
    if (cleared.every(Boolean)) await this.run('CLEARED', this.rootKeys.slice(0, 1), [epoch]);
  }
}
