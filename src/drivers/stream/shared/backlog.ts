import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { MatcherSettings } from '../../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import type { Position } from '../kafka/kafka.js';
import { topicsOf } from '../kafka/topics.js';
import { shortfallOf, type StaleReason, type Standard } from '../matcher/standard.js';
import { WaitingCookies } from '../matcher/waiting.js';
import { Edits } from './edits.js';
import { neighboursFirst } from './neighbours-first.js';
import { inPool, readCopies, type Scoring, TABLE } from './pool-tables.js';
import type { PoolView } from './pool-view.js';
import type { Written } from './pool-writer.js';
import { Scan } from './scan.js';
import type { Page } from './tables.js';

/** Changed cookies beyond this many wait in the ledger alone. */
const MOST_WAITING = 50_000;
/** Work is read from the ledger while there is less of it here than this. */
const WINDOW = 2000;

/** A waiting cookie's record on the profiles topic. One that was found in the ledger has no offset. */
interface Change {
  partition: number;
  offset?: number;
  home?: number;
}

/** What the backlog said of a batch's cookies before they were scored. */
export type Taken = Map<string, { change: Change | undefined; ask: Buffer | undefined }>;

/**
 * The work that a matcher owes on its own partitions. All of it is in the ledger, where the next owner finds it.
 * This holds a bounded part, and scans the ledger's tables for more.
 */
export class SharedBacklog {
  readonly waiting: WaitingCookies;
  readonly stale: Map<string, StaleReason | 'changed'> = new Map();
  partitions: readonly number[] = [];
  private readonly changes = new Map<string, Change>();
  private readonly asks = new Map<string, Buffer>();
  /** Which tables may hold work that is neither here nor ahead of a scan. */
  private readonly unread = { owed: false, asked: false };
  private scans: { owed?: Scan; asked?: Scan; survey?: Scan } = {};
  private standard: Standard | undefined;
  private surveyedState = '';

  constructor(
    private readonly view: PoolView,
    private readonly context: RoleContext<KafkaSettings & MatcherSettings>,
  ) {
    this.waiting = new WaitingCookies(context.settings);
  }

  /** Whether changed cookies are known to wait, or may wait, for longer than their quiet period. */
  get isBehind(): boolean {
    if (this.unread.owed || this.scans.owed !== undefined) return true;
    for (const { offset } of this.changes.values()) if (offset === undefined) return true;
    return [...this.stale.values()].includes('changed');
  }

  /** Whether the ledger has no work that is not here. */
  get isScanned(): boolean {
    return !this.unread.owed && !this.unread.asked && Object.values(this.scans).every((scan) => !scan);
  }

  assign(partitions: readonly number[]): void {
    this.partitions = partitions;
    for (const part of [this.waiting, this.stale, this.changes, this.asks]) part.clear();
    this.unread.owed = this.unread.asked = partitions.length > 0;
    this.scans = {};
  }

  note({ changed, left }: Written): void {
    for (const { cookieId, ...change } of changed) {
      this.stale.delete(cookieId);
      if (this.waiting.size < MOST_WAITING || this.waiting.has(cookieId)) this.wait(cookieId, change);
      else this.unread.owed = true;
    }
    for (const cookieId of left) this.drop(cookieId);
    if (left.length > 0) this.noteAsks();
  }

  noteAsks(): void {
    this.unread.asked = this.partitions.length > 0;
  }

  /** Begins again, and keeps what an unfinished survey was looking for. */
  survey(standard: Standard): void {
    const growth = standard.growth || (this.scans.survey !== undefined && this.standard?.growth === true);
    this.standard = { ...standard, growth };
    this.surveyedState = this.view.census.state;
    this.scans.survey = this.scanOf(TABLE.cookies);
  }

  /** Reads a page of each table that has work, as far as there is room. Returns whether it read any. */
  async refill(): Promise<boolean> {
    const { scans, unread, stale } = this;
    if (unread.asked && !scans.asked)
      [scans.asked, unread.asked] = [this.scanOf(() => TABLE.asked, [0]), false];
    if (unread.owed && !scans.owed) [scans.owed, unread.owed] = [this.scanOf(TABLE.owed), false];
    const read = [
      await this.advance('asked', this.view.isCopied, (entries) => this.takeAsks(entries)),
      await this.advance('owed', Math.min(this.waiting.size, stale.size) < WINDOW),
      await this.advance('survey', stale.size < WINDOW && !scans.owed),
    ];
    return read.includes(true);
  }

  due(now: number, limit: number): Map<string, number> {
    const homeOf = (cookieId: string): number => this.changes.get(cookieId)?.home ?? 0;
    return neighboursFirst(this.waiting.due(now, Infinity), limit, homeOf);
  }

  take(cookieIds: readonly string[]): Taken {
    return new Map(cookieIds.map((id) => [id, { change: this.changes.get(id), ask: this.asks.get(id) }]));
  }

  /** Call it once Kafka has the shortlists. A cookie that has changed since, or been asked for again, stays owed. */
  async finish(
    taken: Taken,
    scored: Map<string, Scoring & { partition: number; profile: number }>,
    epoch: string,
  ): Promise<void> {
    const edits = new Edits();
    for (const [cookieId, { partition, profile, model, poolSize, poolDigest }] of scored) {
      const ask = taken.get(cookieId)?.ask;
      edits.replaceIf(TABLE.cookies(partition), cookieId, '', JSON.stringify([model, poolSize, poolDigest]));
      edits.deleteIf(TABLE.owed(partition), cookieId, `${profile} `);
      if (ask) edits.deleteIf(TABLE.asked, cookieId, ask);
    }
    await this.view.ledger.amend(edits, epoch);
    for (const [cookieId, { change, ask }] of taken) {
      if (this.changes.get(cookieId) === change) this.drop(cookieId);
      if (ask && !scored.has(cookieId)) this.noteAsks();
      this.asks.delete(cookieId);
    }
  }

  /** For each partition, the first record that still awaits scoring. */
  scoredUpTo(copied: readonly Position[]): Position[] {
    if (this.isBehind) return [];
    const lowest = new Map<number, number>();
    for (const { partition, offset = 0 } of this.changes.values())
      lowest.set(partition, Math.min(offset, lowest.get(partition) ?? Infinity));
    return copied.map((position) => ({
      ...position,
      offset: BigInt(lowest.get(position.partition) ?? position.offset),
    }));
  }

  private scanOf(tableOf: (partition: number) => string, partitions = this.partitions): Scan | undefined {
    return partitions.length > 0 ? new Scan(this.view.ledger, tableOf, partitions) : undefined;
  }

  private async advance(
    name: keyof SharedBacklog['scans'],
    hasRoom: boolean,
    use?: (entries: Page['entries']) => Promise<void>,
  ): Promise<boolean> {
    const scan = this.scans[name];
    if (scan === undefined || !hasRoom) return false;
    const { partition, entries } = await scan.next(use);
    if (this.scans[name] !== scan) return true;
    for (const [cookieId, value] of name === 'asked' ? [] : entries) {
      if (this.waiting.has(cookieId)) continue;
      if (name === 'survey') this.judge(cookieId, value);
      else if (this.waiting.size < WINDOW) this.wait(cookieId, { partition });
      else this.stale.set(cookieId, 'changed');
    }
    if (scan.isDone) this.scans[name] = undefined;
    return true;
  }

  private judge(cookieId: string, stored: Buffer): void {
    if (stored.length === 0 || this.standard === undefined) return;
    const [model, poolSize, digest] = JSON.parse(stored.toString()) as [string, number, number | null];
    // Once the pool has changed again, no scoring can settle it.
    const settling = this.standard.settling && this.view.census.state === this.surveyedState;
    const scoring = { model, poolSize, poolDigest: digest ?? undefined };
    const reason = shortfallOf(scoring, { ...this.standard, settling }, this.view);
    if (reason !== undefined && !this.stale.has(cookieId)) this.stale.set(cookieId, reason);
  }

  /** The shortlist of a cookie that has left is deleted here, since that needs no model. */
  private async takeAsks(entries: Page['entries']): Promise<void> {
    const { kafka, settings } = this.context;
    const { ledger, census } = this.view;
    const own = entries.filter(([, ask]) => this.partitions.includes(parseInt(ask.toString())));
    const copies = await readCopies(
      ledger,
      own.map(([cookieId]) => cookieId),
    );
    const gone = own.filter((_, at) => !inPool(copies[at]));
    const edits = new Edits();
    for (const [cookieId, ask] of gone) edits.deleteIf(TABLE.asked, cookieId, ask);
    if (gone.length > 0) {
      // A Redis that has lost a copy must not cost the cookie its shortlist, and with it its traveller.
      await ledger.verify(census.epoch);
      await kafka.send(gone.map(([key]) => ({ topic: topicsOf(settings).shortlists, key, value: null })));
      await ledger.amend(edits, census.epoch ?? '');
    }
    for (const [cookieId, ask] of own.filter((_, at) => inPool(copies[at]))) {
      if (this.asks.size >= WINDOW && !this.asks.has(cookieId)) return this.noteAsks();
      this.asks.set(cookieId, Buffer.from(ask));
      if (!this.waiting.has(cookieId) && !this.stale.has(cookieId)) this.stale.set(cookieId, 'erasure');
    }
  }

  private wait(cookieId: string, change: Change): void {
    this.stale.delete(cookieId);
    this.waiting.touch(cookieId, performance.now());
    this.changes.set(cookieId, change);
  }

  private drop(cookieId: string): void {
    for (const part of [this.waiting, this.stale, this.changes, this.asks]) part.delete(cookieId);
  }
}
