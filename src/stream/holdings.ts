import { setTimeout as sleep } from 'node:timers/promises';
import type { DirectoryStatus, Holdings } from '../engine/directory.js';
import type { Feed } from '../engine/feed.js';
import type { Memberships } from '../engine/memberships.js';
import type { Command, Register } from '../engine/register.js';
import type { EventReader } from '../input/sources/reader.js';
import { MOST_PAIRED } from '../linking/clustering/pairs.js';
import type { RulingChange } from '../linking/clustering/rulings.js';
import { travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { Pair, Verdict } from '../linking/decisions.js';
import { endingAt } from '../linking/steps.js';
import type { BagName } from '../profiles/bags.js';
import { decodeProfile, decodeStoredProfile, isRefusal } from '../profiles/codec.js';
import type { ConsentTimes } from '../profiles/consent.js';
import type { Profile } from '../profiles/profile.js';
import type { Candidate, Explanation } from '../scoring/scorer.js';
import { TripstitchError } from '../support/errors.js';
import { forgottenNote, noteKey } from './ingest/forgotten-logins.js';
import { controlRecord } from './kafka/records/control.js';
import type { Published } from './linker/published.js';
import { unpackShortlist } from './matcher/held-shortlist.js';
import type { Matcher } from './matcher/matcher.js';
import type { Replica } from './matcher/replica.js';
import type { OwnShard } from './shards/own-shard.js';

/** How long an answer waits for the linker, which may be failing over. */
const AGREEMENT_MS = 10_000;
const AGREEMENT_POLL_MS = 20;
/** A published link is an answer by itself, so it waits no longer than this for a busy linker's steps. */
const STEPS_MS = 3000;

function notReady(reason: string): TripstitchError {
  return new TripstitchError('TRIPSTITCH_NOT_READY', `${reason}: try again`, { retryable: true });
}

/**
 * What a matcher holds, or can ask of other shards. It comes from the topics, so all matchers agree with each other and with
 * subscribers. Commands go through the control topic, and a link counts once subscribers can see it.
 */
export class MatcherHoldings implements Holdings {
  constructor(
    private readonly matcher: Matcher,
    readonly reader: EventReader,
  ) {}

  get register(): Register {
    return this.replica.control;
  }

  get memberships(): Memberships {
    return this.published.memberships;
  }

  get feed(): Feed {
    return this.published.feed;
  }

  pairsOf(cookieId: string): Pair[] {
    return this.published.matchesOf(cookieId);
  }

  status(): DirectoryStatus {
    const { whole, backlog, indexing } = this.matcher;
    const waiting = whole.states.reduce((sum, state) => sum + state.waiting, backlog.waiting.size);
    return { cookies: whole.size, waiting, ...indexing.status };
  }

  async profilesOf(cookieIds: readonly string[], wanted?: ReadonlySet<BagName>): Promise<Profile[]> {
    const stored = await this.storedOf(cookieIds);
    return cookieIds.flatMap((cookieId, at) => {
      const bytes = stored[at];
      // Another shard may have yet to read an erasure.
      if (bytes === undefined || isRefusal(bytes) || this.register.isErased(cookieId)) return [];
      return decodeProfile(bytes, wanted);
    });
  }

  async withLogin(userKey: string): Promise<string[]> {
    const found = [this.shard.withLogin(userKey), this.matcher.whole.askOthers('withLogin', userKey)];
    return (await Promise.all(found)).flat(2).filter((cookieId) => !this.register.isErased(cookieId));
  }

  async consentOf(cookieId: string): Promise<ConsentTimes | undefined> {
    const [bytes] = await this.storedOf([cookieId]);
    return bytes === undefined
      ? this.replica.control.inheritance.consentOf(cookieId)
      : decodeStoredProfile(bytes).consent;
  }

  lastCandidates(cookieId: string): Candidate[] | undefined {
    const { pool, shortlists } = this.replica;
    const { isShared } = this.matcher.whole;
    const [held, own] = [shortlists.get(cookieId), pool.get(cookieId)];
    if (held === undefined || held.stamp.profile !== own?.version) return undefined;
    const candidates = unpackShortlist(cookieId, held.packed, pool)?.candidates;
    return candidates?.filter((other) =>
      isShared ? this.matcher.linking.listed.has(other.cookieId) : pool.get(other.cookieId),
    );
  }

  async candidates(cookieId: string, count: number): Promise<Candidate[]> {
    if (this.matcher.replica.pool.get(cookieId)) return this.matcher.shard.nearest(cookieId, count);
    return (await this.matcher.whole.askOthers('nearest', cookieId, count)).flat();
  }

  async explain(cookieId: string, otherCookieId: string): Promise<Explanation | undefined> {
    return (await this.matcher.searching.explain([[cookieId, otherCookieId]]))[0];
  }

  async foresee(profile: Profile, minProbability?: number): Promise<Pair[]> {
    const { indexing, linking } = this.matcher;
    const shortlist = await indexing.index?.preview(profile);
    return (shortlist && (await linking.decider.foresee(shortlist, minProbability))) ?? [];
  }

  async verdict(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    const published = (steps?: Verdict['steps']): Verdict | undefined => {
      const pair = this.publishedMatch(cookieId, otherCookieId);
      const travellerId = this.memberships.get(cookieId)?.travellerId;
      if (pair === undefined || travellerId === undefined) return undefined;
      const { probability, source, basis } = pair;
      return { kind: 'linked', travellerId, probability, source, basis, steps: endingAt(probability, steps) };
    };
    const deciding = this.matcher.linking.decider.verdict(cookieId, otherCookieId);
    const decided = await (published()
      ? Promise.race([deciding, sleep(STEPS_MS, undefined, { ref: false })])
      : deciding);
    const verdict = published(decided?.steps) ?? decided;
    if (verdict?.kind !== 'linked') return verdict;
    // Not every pair of so large a traveller is published.
    if (this.memberships.members(verdict.travellerId).length > MOST_PAIRED) return verdict;
    // Until a link is out, even its traveller's id is only this replica's guess.
    await this.awaitLinker(() => published() !== undefined);
    const linked = published(verdict.steps);
    if (linked) return linked;
    throw notReady('the link is decided but not yet published');
  }

  catchUp(): Promise<void> {
    return this.replica.sync('control');
  }

  async forgetLogins(userKeys: readonly string[]): Promise<void> {
    const keys = userKeys.map((userKey) => noteKey(userKey, this.reader.settings.userKeySecret));
    const { deadLetters } = this.replica.topics;
    await this.matcher.context.kafka.send(keys.map((key) => forgottenNote(deadLetters, key, Date.now())));
  }

  /** The topic has one partition, so an audit entry travels in one batch with what it records. */
  async write(commands: readonly Command[]): Promise<void> {
    const { topics } = this.replica;
    await this.matcher.context.kafka.send(commands.map((command) => controlRecord(topics.control, command)));
    await this.catchUp();
    const retired: string[] = [];
    for (const command of commands) {
      if (command.kind === 'forget') retired.push(...travellerIdsFrom(command.cookieId));
      else if (command.kind !== 'audit') await this.awaitRuling(command);
    }
    const isGone = (travellerId: string): boolean =>
      this.memberships.members(travellerId).every(this.register.isErased);
    await this.awaitLinker(() => retired.every(isGone));
  }

  /** See `ShardCalls.stored`. */
  private async storedOf(cookieIds: readonly string[]): Promise<(Buffer | undefined)[]> {
    const own = new Map(this.shard.stored(cookieIds));
    const missing = cookieIds.filter((cookieId) => !own.has(cookieId));
    const others = missing.length > 0 ? await this.matcher.whole.storedElsewhere(missing) : undefined;
    return cookieIds.map((cookieId) => {
      const bytes = own.get(cookieId) ?? others?.get(cookieId);
      return bytes === undefined ? undefined : Buffer.from(bytes, 'latin1');
    });
  }

  private publishedMatch(cookieId: string, otherCookieId: string): Pair | undefined {
    const pair = this.published.eventBetween(cookieId, otherCookieId);
    return pair?.type === 'match' ? pair : undefined;
  }

  private async awaitRuling({ cookieId, otherCookieId }: RulingChange): Promise<void> {
    const { linking } = this.matcher;
    await linking.nextRound();
    const verdict = await linking.decider.verdict(cookieId, otherCookieId);
    await this.awaitLinker(() => {
      const pair = this.publishedMatch(cookieId, otherCookieId);
      if (verdict?.kind !== 'linked') return pair === undefined;
      return pair !== undefined && (pair.source === 'manual') === (verdict.source === 'manual');
    });
    await linking.outlet.sync();
  }

  private async awaitLinker(isPublished: () => boolean): Promise<void> {
    const deadline = performance.now() + AGREEMENT_MS;
    while (!isPublished() && !this.matcher.isHeld && performance.now() < deadline)
      await sleep(AGREEMENT_POLL_MS);
  }

  /** Half of the pool would give wrong answers, such as that a traveller to forget has fewer cookies. */
  private get replica(): Replica {
    if (this.matcher.isReady && this.matcher.linking.isOpen) return this.matcher.replica;
    throw notReady(`this matcher is not ready (${this.matcher.status().detail})`);
  }

  private get shard(): OwnShard {
    return this.replica && this.matcher.shard;
  }

  private get published(): Published {
    return this.replica && this.matcher.linking.published;
  }
}
