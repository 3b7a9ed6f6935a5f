import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Partitions, Position } from '../kafka/kafka.js';
import type { WholePool } from '../shards/whole-pool.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { Replica } from './replica.js';
import { type HeldShortlist, unpackShortlist } from './held-shortlist.js';
import { shortfallOf, type StaleReason, type Standard } from './standard.js';
import { WaitingCookies } from './waiting.js';

const SURVEY_SLICE_COOKIES = 2000;

/**
 * The work that a matcher owes on its own partitions. It is the difference between the profiles and the
 * shortlists, so it needs no storage of its own, and the next owner of a partition finds the same.
 */
export class Backlog {
  /** Cookies whose shortlist is not of their present profile. */
  readonly waiting: WaitingCookies;
  /** Cookies whose profile is unchanged, but whose shortlist is out of date. */
  readonly stale = new Map<string, StaleReason>();
  /** Cookies that have a shortlist and no profile. */
  readonly orphans = new Set<string>();
  partitions: Partitions = new Set();

  constructor(
    private readonly replica: Replica,
    private readonly whole: WholePool,
    settings: MatcherSettings,
  ) {
    this.waiting = new WaitingCookies(settings);
    replica.on('profile', (cookieId) => this.review(cookieId, true));
    replica.on('shortlist', (cookieId) => this.review(cookieId, false));
  }

  owns(partition: number): boolean {
    return this.partitions === 'all' || this.partitions.has(partition);
  }

  assign(partitions: Partitions): void {
    const { pool, shortlists } = this.replica;
    this.partitions = partitions;
    this.waiting.clear();
    this.stale.clear();
    this.orphans.clear();
    for (const cookieId of pool.cookieIds()) this.review(cookieId, false);
    for (const cookieId of shortlists.keys()) if (!pool.get(cookieId)) this.review(cookieId, false);
  }

  /** Goes through all shortlists, a slice at a time, and notes those that fall short of the standard. */
  async survey(standard: Standard): Promise<void> {
    let slice: [string, HeldShortlist][] = [];
    for (const item of this.replica.shortlists) {
      if (slice.push(item) < SURVEY_SLICE_COOKIES) continue;
      await this.judgeSlice(slice, standard);
      slice = [];
      await yieldToEvents();
    }
    await this.judgeSlice(slice, standard);
  }

  judgeArrival(cookieId: string, standard: Omit<Standard, 'erasures'> | undefined): void {
    const { shortlists, pool, control } = this.replica;
    const record = shortlists.get(cookieId);
    if (!record || !standard || !this.isJudged(cookieId, record)) return;
    // Only a survey asks the other shards who has left them.
    const hasLeft = (other: string): boolean =>
      this.whole.isShared ? control.erased.has(other) : !pool.get(other);
    const mayNameLeaver = pool.removals > 0 || control.erased.size > 0;
    this.judge(cookieId, record, standard, mayNameLeaver && this.namedBy(cookieId, record).some(hasLeft));
  }

  private async judgeSlice(slice: [string, HeldShortlist][], standard: Standard): Promise<void> {
    const judged = slice.filter((item) => this.isJudged(...item));
    const named = standard.erasures ? judged.map((item) => this.namedBy(...item)) : [];
    const leavers = await this.whole.lacking(named.flat());
    judged.forEach(([cookieId, record], at) => {
      if (this.replica.shortlists.get(cookieId) === record && this.isJudged(cookieId, record))
        this.judge(cookieId, record, standard, named[at]?.some((other) => leavers.has(other)) ?? false);
    });
  }

  private isJudged(cookieId: string, { stamp }: HeldShortlist): boolean {
    return this.owns(stamp.partition) && !this.waiting.has(cookieId) && !this.orphans.has(cookieId);
  }

  private judge(
    cookieId: string,
    { stamp }: HeldShortlist,
    standard: Omit<Standard, 'erasures'>,
    namesLeaver: boolean,
  ): void {
    const reason = namesLeaver ? 'erasure' : shortfallOf(stamp, standard, this.whole);
    if (reason !== undefined) this.stale.set(cookieId, reason);
  }

  /** Cookies whose last record on the profiles topic is out of date. */
  uncorrected(): string[] {
    const owned = [...this.replica.lateWrites.uncorrected].filter(([, partition]) => this.owns(partition));
    return owned.map(([cookieId]) => cookieId);
  }

  /** How far each partition owned has been read. */
  owned(): Position[] {
    const read = this.replica.followers.get('profiles')?.positions() ?? [];
    return read.filter(({ partition }) => this.owns(partition));
  }

  /** For each partition owned, the first profile record that still awaits scoring. */
  scoredUpTo(): Position[] {
    const { pool } = this.replica;
    const lowest = new Map<number, number>();
    for (const cookieId of this.waiting.cookieIds()) {
      const entry = pool.get(cookieId);
      if (entry) lowest.set(entry.partition, Math.min(entry.offset, lowest.get(entry.partition) ?? Infinity));
    }
    return this.owned().map((position) => ({
      ...position,
      offset: BigInt(lowest.get(position.partition) ?? position.offset),
    }));
  }

  private namedBy(cookieId: string, { packed }: HeldShortlist): string[] {
    const candidates = unpackShortlist(cookieId, packed, this.replica.pool)?.candidates ?? [];
    return candidates.map((candidate) => candidate.cookieId);
  }

  private review(cookieId: string, profileChanged: boolean): void {
    const entry = this.replica.pool.get(cookieId);
    const stamp = this.replica.shortlists.get(cookieId)?.stamp;
    const isOwned = this.owns(entry?.partition ?? stamp?.partition ?? -1);
    this.stale.delete(cookieId);
    if (isOwned && stamp && !entry) this.orphans.add(cookieId);
    else this.orphans.delete(cookieId);
    if (!isOwned || !entry || entry.version === stamp?.profile) this.waiting.delete(cookieId);
    else if (profileChanged || !this.waiting.has(cookieId)) this.waiting.touch(cookieId, performance.now());
  }
}
