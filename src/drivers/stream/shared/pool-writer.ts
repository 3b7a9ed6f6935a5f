import { randomUUID } from 'node:crypto';
import { homeOf } from '../../../matching/look.js';
import { decodeProfile, isRefusal } from '../../../profiles/codec.js';
import { unlessCorrupt } from '../control-state.js';
import type { KafkaRecord, OutgoingRecord } from '../kafka/kafka.js';
import { LateWrites } from '../matcher/late-writes.js';
import { versionOf } from '../matcher/profile-copies.js';
import {
  addTotals,
  type Census,
  NO_TOTALS,
  type PartitionHead,
  partitionHead,
  type Totals,
} from './census.js';
import { IndexWriter } from './index-writer.js';
import { Edits, type Ledger } from './ledger.js';
import { type Copy, encodeCopy, inPool, readCopies, TABLE } from './pool-tables.js';
import { Scan } from './scan.js';

export interface Arrival {
  partition: number;
  record: KafkaRecord;
}

export interface Written {
  changed: { cookieId: string; partition: number; offset: number; home?: number }[];
  /** The cookies that are not in the pool, and may have a shortlist. */
  left: string[];
}

type Copies = Map<string, Copy | undefined>;

function copyOf(cookieId: string, { partition, record }: Arrival): Copy | undefined {
  const { value: profile, timestamp: changedAt } = record;
  if (profile === null) return undefined;
  const read = isRefusal(profile) ? undefined : unlessCorrupt(() => decodeProfile(profile));
  const kind = isRefusal(profile) ? 'refused' : read?.events ? 'seen' : 'unseen';
  const logins = [...(read?.bags.login?.keys() ?? [])];
  const home = read && homeOf(read);
  return { version: versionOf(cookieId, profile), partition, changedAt, kind, logins, profile, home };
}

function totalsOf({ kind, profile, version }: Copy, changes: number): Totals {
  return { cookies: 1, indexed: Number(kind === 'seen'), bytes: profile.length, digest: version, changes };
}

export function ask(edits: Edits, cookieId: string, partition: number): void {
  edits.put(TABLE.asked, cookieId, `${partition} ${randomUUID()}`);
}

/**
 * Writes some partitions of the profiles topic to the pool's ledger: the copies, every index, and the scoring that
 * is then owed, all in one commit. Calls must follow one another, and after a failure it is spent.
 */
export class PoolWriter {
  readonly heads: Map<number, PartitionHead> = new Map();
  private readonly lateWrites: LateWrites;
  private indexes = new Map<string, IndexWriter>();
  /** The copies that the call under way has read, as it has changed them. */
  private copies: Copies = new Map();

  constructor(
    private readonly ledger: Ledger,
    private readonly forgotten: ReadonlySet<string>,
  ) {
    const get = (cookieId: string): { bytes: string } | undefined => {
      const copy = inPool(this.copies.get(cookieId));
      return copy && { bytes: copy.profile.toString('latin1') };
    };
    this.lateWrites = new LateWrites({ get }, forgotten);
  }

  /** `census` is that of the ledger's opening. */
  async resume(partitions: readonly number[], census: Census): Promise<void> {
    const empty = { ...NO_TOTALS, offset: 0, isCopied: false, indexes: {}, at: 0 };
    for (const partition of partitions) this.heads.set(partition, census.partitions.get(partition) ?? empty);
    await this.keepIndexes(census);
    for (const scan = new Scan(this.ledger, TABLE.late, partitions); !scan.isDone;) {
      const { partition, entries } = await scan.next();
      for (const [cookieId] of entries) this.lateWrites.uncorrected.set(cookieId, partition);
    }
  }

  /** From now on it maintains the live indexes of this census. */
  async keepIndexes({ live }: Census): Promise<void> {
    const indexes = new Map<string, IndexWriter>();
    for (const { id } of live)
      indexes.set(id, this.indexes.get(id) ?? (await IndexWriter.open(this.ledger, id)));
    this.indexes = indexes;
  }

  /** `moves` say how far each partition has then been read. */
  async copy(arrivals: readonly Arrival[], moves: Map<number, Partial<PartitionHead>>): Promise<Written> {
    const keyed = arrivals.flatMap((one) =>
      one.record.key ? { ...one, cookieId: String(one.record.key) } : [],
    );
    const before = await this.read(keyed.map(({ cookieId }) => cookieId));
    const { copies, lateWrites } = this;
    const edits = new Edits();
    const last = new Map<string, Arrival>();
    for (const arrival of keyed) {
      const { cookieId, partition, record } = arrival;
      const [held, wasLate] = [copies.get(cookieId), lateWrites.uncorrected.has(cookieId)];
      // A refusal may have been copied by an earlier owner, and it makes older profiles late.
      if (held?.kind === 'refused')
        lateWrites.isLate(cookieId, partition, { ...record, value: held.profile });
      const isLate = lateWrites.isLate(cookieId, partition, record);
      if (isLate && !wasLate) edits.put(TABLE.late(partition), cookieId, '');
      if (wasLate && !isLate) edits.delete(TABLE.late(partition), cookieId);
      if (isLate) continue;
      copies.set(cookieId, copyOf(cookieId, arrival));
      last.set(cookieId, arrival);
    }
    return this.store(before, last, edits, moves);
  }

  /** Removes those of the forgotten cookies that these partitions hold. */
  async erase(cookieIds: readonly string[]): Promise<Written> {
    const before = await this.read(cookieIds);
    for (const [cookieId, copy] of before)
      if (!copy || !this.heads.has(copy.partition)) before.delete(cookieId);
    return this.store(before, new Map(), new Edits(), new Map());
  }

  /** The records that mend the late writes in those partitions which have been read to their end. */
  async corrections(topic: string, isAtEnd: (partition: number) => boolean): Promise<OutgoingRecord[]> {
    const cookieIds = [...this.lateWrites.uncorrected].flatMap(([id, partition]) =>
      isAtEnd(partition) ? id : [],
    );
    await this.read(cookieIds);
    return cookieIds.map((cookieId) => this.lateWrites.correction(topic, cookieId));
  }

  /** Adds a page of cookies to an index that lacks them. False if none does. */
  async build(): Promise<boolean> {
    for (const [id, index] of this.indexes) {
      const lacking = [...this.heads].filter(([, head]) => head.indexes[id] !== true);
      if (lacking.length === 0) continue;
      const [edits, moves] = [new Edits(), new Map<number, Partial<PartitionHead>>()];
      for (const [partition, { cookies, indexes }] of lacking) {
        const page = await this.ledger.scan(TABLE.cookies(partition), indexes[id] as string | undefined);
        await this.read(page.entries.map(([cookieId]) => cookieId));
        await index.update(this.copies, edits);
        const kept = Object.entries(indexes).filter(([other]) => this.indexes.has(other));
        moves.set(partition, { indexes: { ...Object.fromEntries(kept), [id]: page.cursor ?? true } });
        if (cookies > 0) break;
      }
      await this.commit(edits, moves);
      return true;
    }
    return false;
  }

  async commit(edits: Edits, moves: Map<number, Partial<PartitionHead>>): Promise<void> {
    if (moves.size === 0) return;
    const next = [...moves].map(([partition, move]): [number, PartitionHead] => [
      partition,
      { ...(this.heads.get(partition) as PartitionHead), ...move, at: Date.now() },
    ]);
    await this.ledger.commit(edits, Object.fromEntries(next.map(([at, head]) => [partitionHead(at), head])));
    for (const [partition, head] of next) this.heads.set(partition, head);
  }

  /** Returns the copies as they are stored. In `copies`, those of forgotten cookies are gone already. */
  private async read(cookieIds: readonly string[]): Promise<Copies> {
    const distinct = [...new Set(cookieIds)];
    const stored = await readCopies(this.ledger, distinct);
    this.copies = new Map(distinct.map((id, at) => [id, this.forgotten.has(id) ? undefined : stored[at]]));
    return new Map(distinct.map((id, at) => [id, stored[at]]));
  }

  private async store(
    before: Copies,
    last: ReadonlyMap<string, Arrival>,
    edits: Edits,
    moves: Map<number, Partial<PartitionHead>>,
  ): Promise<Written> {
    const written: Written = { changed: [], left: [] };
    const changed: Copies = new Map();
    for (const [cookieId, old] of before) {
      const [copy, arrival] = [this.copies.get(cookieId), last.get(cookieId)];
      const partition = arrival?.partition ?? old?.partition;
      if (partition === undefined || !this.heads.has(partition)) continue;
      // In a first copy, compaction may have left only the tombstone, while the shortlist is still there. Later, a
      // tombstone for a cookie that has gone already must not bring its id back into Redis.
      const mayHaveShortlist = inPool(old) ?? (arrival && !this.heads.get(partition)?.isCopied);
      if (!inPool(copy) && mayHaveShortlist) {
        ask(edits, cookieId, partition);
        written.left.push(cookieId);
      }
      if (copy?.version === old?.version) continue;
      changed.set(cookieId, copy);
      const move = { ...(this.heads.get(partition) as PartitionHead), ...moves.get(partition) };
      moves.set(partition, move);
      this.replace(cookieId, [old, copy], edits, move);
      if (inPool(copy))
        written.changed.push({
          cookieId,
          partition,
          offset: Number(arrival?.record.offset),
          home: copy?.home,
        });
    }
    for (const index of this.indexes.values()) await index.update(changed, edits);
    await this.commit(edits, moves);
    return written;
  }

  private replace(cookieId: string, copies: (Copy | undefined)[], edits: Edits, totals: Totals): void {
    if (copies[1]) edits.put(TABLE.copies, cookieId, encodeCopy(copies[1]));
    else edits.delete(TABLE.copies, cookieId);
    const [old, copy] = copies.map(inPool);
    for (const login of old?.logins ?? [])
      if (!copy?.logins.includes(login)) edits.remove(TABLE.logins, login, cookieId);
    for (const login of copy?.logins ?? [])
      if (!old?.logins.includes(login)) edits.add(TABLE.logins, login, cookieId);
    if (old) addTotals(totals, totalsOf(old, Number(!copy)), -1);
    if (old && old.partition !== copy?.partition) {
      edits.delete(TABLE.cookies(old.partition), cookieId);
      edits.delete(TABLE.owed(old.partition), cookieId);
    }
    if (copy === undefined) return;
    addTotals(totals, totalsOf(copy, 1));
    if (old?.partition !== copy.partition) edits.put(TABLE.cookies(copy.partition), cookieId, '');
    edits.put(TABLE.owed(copy.partition), cookieId, `${copy.version} `);
  }
}
