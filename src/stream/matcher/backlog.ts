import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Position } from '../kafka/kafka.js';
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
  partitions: ReadonlySet<number> | 'all' = new Set();

  constructor(
    private readonly replica: Replica,
    settings: MatcherSettings,
  ) {
    this.waiting = new WaitingCookies(settings);
    replica.on('profile', (cookieId) => this.review(cookieId, true));
    replica.on('shortlist', (cookieId) => this.review(cookieId, false));
  }

  owns(partition: number): boolean {
    return this.partitions === 'all' || this.partitions.has(partition);
  }

  assign(partitions: Backlog['partitions']): void {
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
    let seen = 0;
    for (const [cookieId, record] of this.replica.shortlists) {
      if (++seen % SURVEY_SLICE_COOKIES === 0) await yieldToEvents();
      this.judge(cookieId, record, standard);
    }
  }

  judgeArrival(cookieId: string, standard: Omit<Standard, 'erasures'> | undefined): void {
    const { shortlists, pool, control } = this.replica;
    const record = shortlists.get(cookieId);
    if (record && standard)
      this.judge(cookieId, record, {
        ...standard,
        erasures: pool.removals > 0 || control.erased.size > 0,
      });
  }

  private judge(cookieId: string, record: HeldShortlist, standard: Standard): void {
    const { stamp } = record;
    if (!this.owns(stamp.partition) || this.waiting.has(cookieId) || this.orphans.has(cookieId)) return;
    const reason =
      standard.erasures && this.namesLeaver(cookieId, record)
        ? 'erasure'
        : shortfallOf(stamp, standard, this.replica.pool);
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

  private namesLeaver(cookieId: string, { packed }: HeldShortlist): boolean {
    const candidates = unpackShortlist(cookieId, packed, this.replica.pool)?.candidates ?? [];
    return candidates.some((candidate) => !this.replica.pool.get(candidate.cookieId));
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
