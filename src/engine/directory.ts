import type { Outcome } from '../input/sources/outcome.js';
import type { EventReader } from '../input/sources/reader.js';
import { hashUserId } from '../input/events/user-key.js';
import type { RulingChange, SignedRuling } from '../linking/clustering/rulings.js';
import type { Membership, Pair, Verdict } from '../linking/decisions.js';
import type { BagName } from '../profiles/bags.js';
import type { ConsentTimes } from '../profiles/consent.js';
import type { Profile } from '../profiles/profile.js';
import type { Candidate, Explanation } from '../scoring/scorer.js';
import type { AuditEntry } from './audit.js';
import type { Feed, FeedEntry } from './feed.js';
import type { Memberships } from './memberships.js';
import type { Command, Register } from './register.js';

export type Awaitable<Value> = Value | Promise<Value>;

export interface DirectoryStatus {
  /** Cookies in the pool. */
  cookies: number;
  /** Cookies that are yet to be matched. */
  waiting: number;
  /** Absent until the first model exists. */
  model?: { version: string; verified: boolean; threshold: number };
  /** While there is no model: what it waits for, and how far along that is. */
  awaiting?: string;
  /** Why the model links little or nothing by behaviour, if it does. */
  warning?: string;
}

export type Link = Pair & { travellerId: string };

/**
 * What a directory answers from: an `Engine` in this process, or a matcher's copy of the topics. A member that
 * cannot answer for now throws a retryable `TripstitchError`.
 */
export interface Holdings {
  readonly reader: EventReader;
  readonly register: Register;
  /** These two, and `pairsOf`, hold what has been published, which may lag behind an erasure. */
  readonly memberships: Memberships;
  readonly feed: Feed;
  pairsOf(cookieId: string): readonly Pair[];
  status(): DirectoryStatus;
  /** Of those cookies that are held, in order. Bags that are not `wanted` may be missing. */
  profilesOf(cookieIds: readonly string[], wanted?: ReadonlySet<BagName>): Awaitable<Profile[]>;
  /** The cookies that have shown this hashed login. */
  withLogin(userKey: string): Promise<string[]>;
  /** When a cookie last refused and granted consent, if it has. */
  consentOf(cookieId: string): Awaitable<ConsentTimes | undefined>;
  /** The candidates of the cookie's last scoring, if that was of its present profile. */
  lastCandidates(cookieId: string): readonly Candidate[] | undefined;
  /** The cookies most like this one, linked or not, best first. */
  candidates(cookieId: string, count: number): Awaitable<readonly Candidate[]>;
  explain(cookieId: string, otherCookieId: string): Awaitable<Explanation | undefined>;
  /** Undefined until the first model exists. */
  verdict(cookieId: string, otherCookieId: string): Awaitable<Verdict | undefined>;
  /** The pairs that a cookie would get with this profile: see `Linker.foresee`. */
  foresee(profile: Profile, minProbability?: number): Awaitable<readonly Pair[]>;
  /** Resolves once the register has all that others had written before the call. */
  catchUp?(): Promise<void>;
  /** Keeps the records that could not be read so far from bringing these hashed logins back. */
  forgetLogins?(userKeys: readonly string[]): Promise<void>;
  /** Done once what is published reflects the commands. A service has stored them by then. */
  write(commands: readonly Command[]): Awaitable<void>;
}

/**
 * What is known of cookies and travellers, and the rulings that people can make. The HTTP API, the commands and
 * `resolve` are built on this alone. Unknown and erased ids give empty answers.
 */
export class Directory {
  constructor(private readonly holdings: Holdings) {}

  status(): DirectoryStatus {
    return this.holdings.status();
  }

  /** Reads a record as ingest would, and learns nothing from it that ingest would use. */
  read(record: unknown): Outcome {
    return this.holdings.reader.peek(record);
  }

  /** The profiles of those cookies that are held. Callers leave them unchanged. */
  async profiles(cookieIds: readonly string[], wanted?: ReadonlySet<BagName>): Promise<Profile[]> {
    return this.holdings.profilesOf(cookieIds, wanted);
  }

  /** A login may be a user id or its hash. */
  cookiesOfLogin(login: string): Promise<string[]> {
    return this.holdings.withLogin(hashUserId(login, this.holdings.reader.settings.userKeySecret));
  }

  isErased(cookieId: string): boolean {
    return this.holdings.register.isErased(cookieId);
  }

  async consentOf(cookieId: string): Promise<ConsentTimes | undefined> {
    return this.holdings.consentOf(cookieId);
  }

  membership(cookieId: string): Membership | undefined {
    const latest = this.isErased(cookieId) ? undefined : this.holdings.memberships.get(cookieId);
    return latest && { cookieId, travellerId: latest.travellerId, since: latest.since };
  }

  members(travellerId: string): string[] {
    const cookieIds = this.holdings.memberships.members(travellerId);
    return cookieIds.filter((cookieId) => !this.isErased(cookieId)).sort();
  }

  /** The cookies that had a traveller id which was merged away. */
  heirsOf(travellerId: string): readonly string[] {
    return this.holdings.memberships.heirsOf(travellerId);
  }

  pairsOf(cookieId: string): Pair[] {
    return this.kept(this.holdings.pairsOf(cookieId));
  }

  /** Every link, once. */
  *links(): Generator<Link> {
    for (const { cookieId, travellerId } of this.holdings.memberships.values())
      for (const pair of this.pairsOf(cookieId))
        if (pair.cookieId === cookieId) yield { ...pair, travellerId };
  }

  /** The latest decisions, newest first. */
  recent(): FeedEntry[] {
    return this.kept(this.holdings.feed.recent());
  }

  async foresee(profile: Profile, minProbability?: number): Promise<Pair[]> {
    return this.kept(await this.holdings.foresee(profile, minProbability));
  }

  async verdict(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    if (this.isErased(cookieId) || this.isErased(otherCookieId))
      return { kind: 'apart', reason: 'unknown_cookie' };
    return this.holdings.verdict(cookieId, otherCookieId);
  }

  async explain(cookieId: string, otherCookieId: string): Promise<Explanation | undefined> {
    return this.holdings.explain(cookieId, otherCookieId);
  }

  async candidates(cookieId: string, count: number): Promise<readonly Candidate[]> {
    return this.holdings.candidates(cookieId, count);
  }

  /** The same without scoring, where the last scoring is at hand. */
  lastCandidates(cookieId: string): Candidate[] | undefined {
    return this.holdings.lastCandidates(cookieId)?.filter((other) => this.membership(other.cookieId));
  }

  /** The rulings in force that name a cookie or, without one, all of them. */
  rulings(cookieId?: string): SignedRuling[] {
    return this.holdings.register.rulings.list(cookieId);
  }

  async audit(): Promise<AuditEntry[]> {
    await this.holdings.catchUp?.();
    return this.holdings.register.audit();
  }

  /** Writes an audit entry, with the commands that it records. */
  async record(entry: AuditEntry, commands: readonly Command[] = []): Promise<void> {
    await this.holdings.write([{ kind: 'audit', ...entry }, ...commands]);
  }

  rule(change: RulingChange, entry: AuditEntry): Promise<void> {
    return this.record(entry, [change]);
  }

  /** Cookies that are not held are barred too, as their events may be under way. */
  forget(cookieIds: readonly string[], entry: AuditEntry): Promise<void> {
    const { at } = entry;
    return this.record(
      entry,
      cookieIds.map((cookieId) => ({ kind: 'forget', cookieId, reason: 'request', at })),
    );
  }

  /** Call it before their cookies are erased. A login may be a user id or its hash. */
  async forgetLogins(logins: readonly string[]): Promise<void> {
    const { userKeySecret } = this.holdings.reader.settings;
    await this.holdings.forgetLogins?.(logins.map((login) => hashUserId(login, userKeySecret)));
  }

  private kept<One extends Pair>(pairs: readonly One[]): One[] {
    return pairs.filter((pair) => !this.isErased(pair.cookieId) && !this.isErased(pair.matchedCookieId));
  }
}
