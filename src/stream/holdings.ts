import { setTimeout as sleep } from 'node:timers/promises';
import type { DirectoryStatus, Holdings } from '../engine/directory.js';
import type { Feed } from '../engine/feed.js';
import type { Memberships } from '../engine/memberships.js';
import type { Command, Register } from '../engine/register.js';
import type { EventReader } from '../input/sources/reader.js';
import { MOST_PAIRED } from '../linking/clustering/pairs.js';
import type { RulingChange } from '../linking/clustering/rulings.js';
import { travellerIdsFrom } from '../linking/clustering/travellers.js';
import { matchId, type Pair, type Verdict } from '../linking/decisions.js';
import { endingAt } from '../linking/steps.js';
import type { BagName } from '../profiles/bags.js';
import { decodeProfile, decodeStoredProfile } from '../profiles/codec.js';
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

/** How long an answer waits for the linker, which may be failing over. */
const AGREEMENT_MS = 10_000;
const AGREEMENT_POLL_MS = 20;
/** A published link is an answer by itself, so it waits no longer than this for a busy linker's steps. */
const STEPS_MS = 3000;

function notReady(reason: string): TripstitchError {
  return new TripstitchError('TRIPSTITCH_NOT_READY', `${reason}: try again`, { retryable: true });
}

/**
 * What a matcher holds: the topics that every matcher follows, so all replicas agree with each other and with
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
    const { replica, backlog, indexing } = this.matcher;
    return { cookies: replica.pool.size, waiting: backlog.waiting.size, ...indexing.status };
  }

  cookieIds(): Iterable<string> {
    return this.replica.pool.cookieIds();
  }

  profile(cookieId: string, wanted?: ReadonlySet<BagName>): Profile | undefined {
    const held = this.replica.pool.get(cookieId);
    return held && decodeProfile(Buffer.from(held.bytes, 'latin1'), wanted);
  }

  mentions(cookieId: string, text: string): boolean {
    return this.replica.pool.get(cookieId)?.bytes.includes(text) === true;
  }

  consentOf(cookieId: string): ConsentTimes | undefined {
    const { pool } = this.replica;
    const bytes = pool.get(cookieId)?.bytes ?? pool.refusals.get(cookieId);
    return bytes === undefined
      ? this.replica.control.inheritance.consentOf(cookieId)
      : decodeStoredProfile(Buffer.from(bytes, 'latin1')).consent;
  }

  lastCandidates(cookieId: string): Candidate[] | undefined {
    const { pool, shortlists } = this.replica;
    const held = shortlists.get(cookieId);
    if (held === undefined || held.stamp.profile !== pool.get(cookieId)?.version) return undefined;
    return unpackShortlist(cookieId, held.packed, pool)?.candidates.filter((other) =>
      pool.get(other.cookieId),
    );
  }

  async candidates(cookieId: string, count: number): Promise<Candidate[]> {
    return (await this.matcher.indexing.index?.nearest(cookieId, count)) ?? [];
  }

  async explain(cookieId: string, otherCookieId: string): Promise<Explanation | undefined> {
    return (await this.matcher.indexing.index?.explain([[cookieId, otherCookieId]]))?.[0];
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

  catchUp(what: 'profiles' | 'register'): Promise<void> {
    return this.replica.sync(what === 'register' ? 'control' : what);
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
    await this.catchUp('register');
    const retired: string[] = [];
    for (const command of commands) {
      if (command.kind === 'forget') retired.push(...travellerIdsFrom(command.cookieId));
      else if (command.kind !== 'audit') await this.awaitRuling(command);
    }
    const isGone = (travellerId: string): boolean =>
      this.memberships.members(travellerId).every(this.register.isErased);
    await this.awaitLinker(() => retired.every(isGone));
  }

  private publishedMatch(cookieId: string, otherCookieId: string): Pair | undefined {
    const pair = this.published.pairs.get(matchId(cookieId, otherCookieId));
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
    if (this.matcher.isReady) return this.matcher.replica;
    throw notReady(`this matcher is not ready (${this.matcher.status().detail})`);
  }

  private get published(): Published {
    return this.replica && this.matcher.linking.published;
  }
}
