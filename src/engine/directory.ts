import type { Outcome } from '../input/sources/outcome.js';
import type { RulingChange, SignedRuling } from '../linking/clustering/rulings.js';
import type { Membership, Pair, Verdict } from '../linking/decisions.js';
import type { Explanation } from '../scoring/scorer.js';
import type { BagName } from '../profiles/bags.js';
import type { ConsentTimes } from '../profiles/consent.js';
import type { Profile } from '../profiles/profile.js';
import type { AuditEntry } from './audit.js';
import type { FeedEntry } from './feed.js';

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
  /** Whether the data is simulated. */
  synthetic?: boolean;
}

export type Link = Pair & { travellerId: string };

/**
 * What is known of cookies and travellers, and the rulings that people can make. The HTTP API is
 * built on this alone. Unknown ids give empty answers. A method that cannot answer for now throws
 * a retryable `TripstitchError`.
 */
export interface Directory {
  status(): Awaitable<DirectoryStatus>;
  /** The profiles of those cookies that are held. Callers leave them unchanged. Bags that are not `wanted` may be missing. */
  profiles(cookieIds: readonly string[], wanted?: ReadonlySet<BagName>): Awaitable<Profile[]>;
  /** The cookies that have shown a login, which may be a source's user id or a `userKey`: see `loginKeys`. */
  cookiesOfLogin(login: string): Awaitable<readonly string[]>;
  isErased(cookieId: string): Awaitable<boolean>;
  /** When a cookie last refused and granted consent, if it has. */
  consentOf(cookieId: string): Awaitable<ConsentTimes | undefined>;
  /** Reads a record as ingest would, and learns nothing from it that ingest would use. */
  read(record: unknown): Outcome;
  /** The pairs that a cookie would get with this profile: see `Linker.foresee`. */
  foresee(profile: Profile, minProbability?: number): Awaitable<readonly Pair[]>;
  /** The cookies that had a traveller id which was merged away: see `FormerIds`. */
  heirsOf(travellerId: string): Awaitable<readonly string[]>;
  membership(cookieId: string): Awaitable<Membership | undefined>;
  members(travellerId: string): Awaitable<readonly string[]>;
  pairsOf(cookieId: string): Awaitable<readonly Pair[]>;
  /** Every link, once. A pool that no process holds gives those of a bounded sample of travellers. */
  links(): Iterable<Link> | AsyncIterable<Link>;
  /** Undefined until the first model exists. */
  verdict(cookieId: string, otherCookieId: string): Awaitable<Verdict | undefined>;
  explain(cookieId: string, otherCookieId: string): Awaitable<Explanation | undefined>;
  /** The cookies most like this one, linked or not, best first, with their scores as pairs. */
  candidates(cookieId: string, count: number): Awaitable<readonly { cookieId: string; score: number }[]>;
  /** The same as of the cookie's last scoring, if that is at hand and is of its present profile. */
  lastCandidates?(cookieId: string): readonly { cookieId: string; score: number }[] | undefined;
  /** The unit vector of one cookie, or of a traveller's cookies together. */
  vector(profiles: Profile[]): Awaitable<Float32Array>;
  /** The rulings in force that name a cookie or, without one, all of them. */
  rulings(cookieId?: string): Awaitable<readonly SignedRuling[]>;
  /** Oldest first. No entry names an erased cookie. */
  audit(): Awaitable<readonly AuditEntry[]>;
  /** The latest decisions, newest first. */
  recent(): Awaitable<readonly FeedEntry[]>;
  /** Done once the entry is durable. */
  record(entry: AuditEntry): Awaitable<void>;
  /** Done once the change and its entry are durable, and this directory's answers reflect them. */
  rule(change: RulingChange, entry: AuditEntry): Awaitable<void>;
  /** Done on the same terms. Cookies that are not held are barred too, as their events may be under way. */
  forget(cookieIds: readonly string[], entry: AuditEntry): Awaitable<void>;
}
