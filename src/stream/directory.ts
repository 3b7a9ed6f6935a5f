import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { FeedEntry } from '../engine/feed.js';
import type { Directory, DirectoryStatus } from '../engine/directory.js';
import type { EventReader } from '../input/sources/reader.js';
import { matchId, type Membership, type Pair, type Verdict } from '../linking/decisions.js';
import type { RulingChange } from '../linking/clustering/rulings.js';
import type { Candidate, Explanation } from '../scoring/scorer.js';
import { decodeProfile, decodeStoredProfile } from '../profiles/codec.js';
import type { BagName } from '../profiles/bags.js';
import type { ConsentTimes } from '../profiles/consent.js';
import { hasLogin, loginKeys } from '../profiles/logins.js';
import type { Profile } from '../profiles/profile.js';
import type { ControlState } from './control-state.js';
import type { Published } from './linker/published.js';
import { unpackShortlist } from './matcher/held-shortlist.js';
import type { Matcher } from './matcher/matcher.js';
import type { Replica } from './matcher/replica.js';
import { notReady, pairOf, TopicDirectory } from './topic-directory.js';

const PROFILES_BETWEEN_PAUSES = 2000;

function decodeCopy(bytes: string, wanted?: ReadonlySet<BagName>): Profile {
  return decodeProfile(Buffer.from(bytes, 'latin1'), wanted);
}

/** Answers from the topics that every matcher follows, so all replicas agree with each other and with subscribers. */
export class StreamDirectory extends TopicDirectory implements Directory {
  constructor(
    private readonly matcher: Matcher,
    reader: EventReader,
  ) {
    super(matcher, reader);
  }

  status(): DirectoryStatus {
    const { replica, backlog, indexing } = this.matcher;
    return { cookies: replica.pool.size, waiting: backlog.waiting.size, ...indexing.status };
  }

  profiles(cookieIds: readonly string[], wanted?: ReadonlySet<BagName>): Profile[] {
    const entries = cookieIds.flatMap((cookieId) => this.replica.pool.get(cookieId) ?? []);
    return entries.map(({ bytes }) => decodeCopy(bytes, wanted));
  }

  /** Such requests are rare, so they search the pool, and no index of logins takes up memory. */
  async cookiesOfLogin(login: string): Promise<string[]> {
    const { replica } = this;
    await replica.sync('profiles');
    const keys = loginKeys(login, this.reader.settings.userKeySecret);
    const encoded = keys.map((key) => Buffer.from(key).toString('latin1'));
    const cookieIds: string[] = [];
    let searched = 0;
    for (const cookieId of replica.pool.cookieIds()) {
      const bytes = replica.pool.get(cookieId)?.bytes ?? '';
      if (encoded.some((key) => bytes.includes(key)) && hasLogin(decodeCopy(bytes), keys))
        cookieIds.push(cookieId);
      if (++searched % PROFILES_BETWEEN_PAUSES === 0) await yieldToOthers();
    }
    return cookieIds;
  }

  consentOf(cookieId: string): ConsentTimes | undefined {
    const { pool } = this.replica;
    const bytes = pool.get(cookieId)?.bytes ?? pool.refusals.get(cookieId);
    return bytes === undefined ? undefined : decodeStoredProfile(Buffer.from(bytes, 'latin1')).consent;
  }

  async foresee(profile: Profile, minProbability?: number): Promise<Pair[]> {
    const { indexing, linking } = this.matcher;
    const shortlist = await indexing.index?.preview(profile);
    const pairs = shortlist && (await linking.decider.foresee(shortlist, minProbability));
    return pairs?.filter((pair) => this.isKept(pair)) ?? [];
  }

  heirsOf(travellerId: string): readonly string[] {
    return this.published.formerIds.heirsOf(travellerId);
  }

  membership(cookieId: string): Membership | undefined {
    return this.isErased(cookieId) ? undefined : this.published.memberships.get(cookieId);
  }

  members(travellerId: string): string[] {
    return this.published
      .members(travellerId)
      .filter((cookieId) => !this.isErased(cookieId))
      .sort();
  }

  pairsOf(cookieId: string): Pair[] {
    return this.published
      .matchesOf(cookieId)
      .filter((pair) => this.isKept(pair))
      .map(pairOf);
  }

  *links(): Generator<Pair & { travellerId: string }> {
    for (const pair of this.published.pairs.values()) {
      const travellerId = this.membership(pair.cookieId)?.travellerId;
      if (pair.type === 'match' && travellerId !== undefined && this.isKept(pair))
        yield { ...pairOf(pair), travellerId };
    }
  }

  async explain(cookieId: string, otherCookieId: string): Promise<Explanation | undefined> {
    return (await this.matcher.indexing.index?.explain([[cookieId, otherCookieId]]))?.[0];
  }

  async candidates(cookieId: string, count: number): Promise<{ cookieId: string; score: number }[]> {
    return (await this.matcher.indexing.index?.nearest(cookieId, count)) ?? [];
  }

  lastCandidates(cookieId: string): Candidate[] | undefined {
    const { pool, shortlists } = this.replica;
    const held = shortlists.get(cookieId);
    if (held === undefined || held.stamp.profile !== pool.get(cookieId)?.version) return undefined;
    return unpackShortlist(cookieId, held.packed)?.candidates.filter((other) => pool.get(other.cookieId));
  }

  recent(): FeedEntry[] {
    const entries = this.published.feed.recent().filter((entry) => this.isKept(entry));
    return entries.map((entry) => ({ ...pairOf(entry), type: entry.type, decidedAt: entry.decidedAt }));
  }

  protected get control(): ControlState {
    return this.replica.control;
  }

  protected syncControl(): Promise<void> {
    return this.replica.sync('control');
  }

  protected publishedMatch(cookieId: string, otherCookieId: string): Pair | undefined {
    const pair = this.published.pairs.get(matchId(cookieId, otherCookieId));
    return pair?.type === 'match' ? pair : undefined;
  }

  protected decide(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    return this.matcher.linking.decider.verdict(cookieId, otherCookieId);
  }

  protected async awaitRuling({ cookieId, otherCookieId }: RulingChange): Promise<void> {
    const { linking } = this.matcher;
    await linking.nextRound();
    const verdict = await this.decide(cookieId, otherCookieId);
    await this.awaitLinker(() => {
      const pair = this.publishedMatch(cookieId, otherCookieId);
      if (verdict?.kind !== 'linked') return pair === undefined;
      return pair !== undefined && (pair.source === 'manual') === (verdict.source === 'manual');
    });
    await linking.outlet.sync();
  }

  /** Half of the pool would give wrong answers, such as that a traveller to forget has fewer cookies. */
  private get replica(): Replica {
    if (this.matcher.isReady) return this.matcher.replica;
    throw notReady(`this matcher is not ready (${this.matcher.status().detail})`);
  }

  private get published(): Published {
    return this.replica && this.matcher.linking.published;
  }
}
