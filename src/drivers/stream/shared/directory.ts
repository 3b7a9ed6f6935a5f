import type { Directory, DirectoryStatus, FeedEntry, Link } from '../../../api/directory.js';
import type { EventReader } from '../../../input/sources/reader.js';
import type { Membership, Pair, Verdict } from '../../../linking/decisions.js';
import type { Candidate, Explanation } from '../../../matching/scorer.js';
import type { BagName } from '../../../profiles/bags.js';
import { decodeProfile, decodeStoredProfile } from '../../../profiles/codec.js';
import type { ConsentTimes } from '../../../profiles/consent.js';
import { loginKeys } from '../../../profiles/logins.js';
import type { Profile } from '../../../profiles/profile.js';
import type { ControlState } from '../control-state.js';
import { notReady, pairOf, TopicDirectory } from '../topic-directory.js';
import type { SharedLinking } from './linker/shared-linking.js';
import type { SharedMatcher } from './matcher.js';
import { inPool, readCopies, TABLE } from './pool-tables.js';
import type { Tables } from './tables.js';

/** Redis takes a negative limit as none. */
const ALL = -1;

/** Answers from Redis, so any matcher can. The tables follow an erasure by a moment, and its cookie is hidden at once. */
export class SharedDirectory extends TopicDirectory implements Directory {
  constructor(
    private readonly matcher: SharedMatcher,
    reader: EventReader,
  ) {
    super(matcher, reader);
  }

  status(): DirectoryStatus {
    const { view, indexes, waitingCookies } = this.matcher;
    return { cookies: view.size, waiting: waitingCookies, ...indexes.status };
  }

  async profiles(cookieIds: readonly string[], wanted?: ReadonlySet<BagName>): Promise<Profile[]> {
    const copies = await readCopies(this.pool, this.kept(cookieIds));
    return copies.flatMap((copy) => inPool(copy) ?? []).map(({ profile }) => decodeProfile(profile, wanted));
  }

  async cookiesOfLogin(login: string): Promise<string[]> {
    const { pool } = this;
    await this.matcher.awaitCopy();
    const found = await pool.members(TABLE.logins, loginKeys(login, this.reader.settings.userKeySecret), ALL);
    return this.kept([...new Set(found.flatMap(({ members }) => members))]);
  }

  async consentOf(cookieId: string): Promise<ConsentTimes | undefined> {
    const [copy] = await readCopies(this.pool, this.kept([cookieId]));
    return copy && decodeStoredProfile(copy.profile).consent;
  }

  async foresee(profile: Profile, minProbability?: number): Promise<Pair[]> {
    const { linking } = this;
    const shortlist = await this.matcher.withModel((scorer) => scorer.preview(profile));
    const pairs = shortlist && (await linking.foresee(shortlist, minProbability));
    return pairs?.filter((pair) => this.isKept(pair)) ?? [];
  }

  heirsOf(travellerId: string): Promise<string[]> {
    return this.linking.heirsOf(travellerId);
  }

  async membership(cookieId: string): Promise<Membership | undefined> {
    return this.isErased(cookieId) ? undefined : this.linking.membership(cookieId);
  }

  async members(travellerId: string): Promise<string[]> {
    return this.kept(await this.linking.members(travellerId));
  }

  async pairsOf(cookieId: string): Promise<Pair[]> {
    return (await this.linking.pairsOf(cookieId)).filter((pair) => this.isKept(pair));
  }

  async *links(): AsyncGenerator<Link> {
    for await (const link of this.linking.links()) if (this.isKept(link)) yield link;
  }

  async explain(cookieId: string, otherCookieId: string): Promise<Explanation | undefined> {
    if (this.isErased(cookieId) || this.isErased(otherCookieId)) return undefined;
    return (await this.matcher.withModel((scorer) => scorer.explain([[cookieId, otherCookieId]])))?.[0];
  }

  async candidates(cookieId: string, count: number): Promise<Candidate[]> {
    const nearest = await this.matcher.withModel((scorer) => scorer.nearest(cookieId, count));
    return (nearest ?? []).filter((one) => !this.isErased(one.cookieId)).slice(0, count);
  }

  async recent(): Promise<FeedEntry[]> {
    const entries = (await this.linking.recent()).filter((entry) => this.isKept(entry));
    return entries.map((entry) => ({ ...pairOf(entry), type: entry.type, decidedAt: entry.decidedAt }));
  }

  protected get control(): ControlState {
    if (!this.matcher.isStarted) throw notReady('this matcher is reading the control topic');
    return this.matcher.control.state;
  }

  protected async syncControl(): Promise<void> {
    if (this.control) await this.matcher.control.sync();
  }

  protected async publishedMatch(cookieId: string, otherCookieId: string): Promise<Pair | undefined> {
    const pair = await this.linking.pair(cookieId, otherCookieId);
    return pair?.type === 'match' ? pair : undefined;
  }

  protected decide(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    return this.linking.verdict(cookieId, otherCookieId);
  }

  protected awaitRuling(): Promise<void> {
    return this.matcher.linking.nextRound();
  }

  /** Half of the pool would give wrong answers, such as that a traveller to forget has fewer cookies. */
  private get pool(): Tables {
    const { view, isStarted, hasLinks } = this.matcher;
    if (isStarted && view.isCopied && hasLinks) return view.ledger;
    throw notReady(`the shared pool is not ready (${this.matcher.status().detail})`);
  }

  private get linking(): SharedLinking {
    return this.pool && this.matcher.linking;
  }

  private kept(cookieIds: readonly string[]): string[] {
    return cookieIds.filter((cookieId) => !this.isErased(cookieId));
  }
}
