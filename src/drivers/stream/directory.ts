import { setImmediate as yieldToOthers, setTimeout as sleep } from 'node:timers/promises';
import type { AuditEntry } from '../../api/audit.js';
import type { Directory, DirectoryStatus, FeedEntry } from '../../api/directory.js';
import { TripstitchError } from '../../errors.js';
import type { Outcome } from '../../input/sources/outcome.js';
import type { EventReader } from '../../input/sources/reader.js';
import { type Control, controlRecord } from './kafka/records/control.js';
import { matchId, type Membership, type Pair, type Verdict } from '../../linking/decisions.js';
import type { RulingChange, SignedRuling, Undo } from '../../linking/clustering/rulings.js';
import { travellerIdsFrom } from '../../linking/clustering/travellers.js';
import { operatingPoint } from '../../linking/operating-point.js';
import { endingAt } from '../../linking/steps.js';
import type { Explanation } from '../../matching/scorer.js';
import { profileVector } from '../../matching/scoring/vector.js';
import { decodeProfile, decodeStoredProfile } from '../../profiles/codec.js';
import type { BagName } from '../../profiles/bags.js';
import type { ConsentTimes } from '../../profiles/consent.js';
import { hasLogin, loginKeys } from '../../profiles/logins.js';
import type { Profile } from '../../profiles/profile.js';
import type { Published } from './linker/published.js';
import type { Matcher } from './matcher/matcher.js';
import type { Replica } from './matcher/replica.js';

/** How long an answer waits for the linker, which may be failing over. */
const AGREEMENT_MS = 10_000;
const AGREEMENT_POLL_MS = 20;
/** A published link is an answer by itself, so it waits no longer than this for a busy linker's steps. */
const STEPS_MS = 3000;
const PROFILES_BETWEEN_PAUSES = 2000;

function pairOf({ cookieId, matchedCookieId, probability, source, basis }: Pair): Pair {
  return { cookieId, matchedCookieId, probability, source, basis };
}

function decodeCopy(bytes: string, wanted?: ReadonlySet<BagName>): Profile {
  return decodeProfile(Buffer.from(bytes, 'latin1'), wanted);
}

/** Answers from the topics that every matcher follows, so all replicas agree with each other and with subscribers. */
export class StreamDirectory implements Directory {
  constructor(
    private readonly matcher: Matcher,
    private readonly reader: EventReader,
  ) {}

  status(): DirectoryStatus {
    const { replica, backlog, indexing, context } = this.matcher;
    const model = indexing.index?.model;
    return {
      cookies: replica.pool.size,
      waiting: backlog.waiting.size,
      awaiting: model ? undefined : indexing.awaiting,
      model: model && {
        version: model.version,
        verified: model.verified,
        threshold: operatingPoint(model, context.settings).threshold,
      },
    };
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

  isErased(cookieId: string): boolean {
    return this.replica.control.forgotten.has(cookieId);
  }

  consentOf(cookieId: string): ConsentTimes | undefined {
    const { pool } = this.replica;
    const bytes = pool.get(cookieId)?.bytes ?? pool.refusals.get(cookieId);
    return bytes === undefined ? undefined : decodeStoredProfile(Buffer.from(bytes, 'latin1')).consent;
  }

  read(record: unknown): Outcome {
    return this.reader.peek(record);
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

  async verdict(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    if (this.isErased(cookieId) || this.isErased(otherCookieId))
      return { kind: 'apart', reason: 'unknown_cookie' };
    const published = (steps?: Verdict['steps']): Verdict | undefined => {
      const pair = this.published.pairs.get(matchId(cookieId, otherCookieId));
      const travellerId = this.membership(cookieId)?.travellerId;
      if (pair?.type !== 'match' || travellerId === undefined) return undefined;
      return {
        kind: 'linked',
        travellerId,
        probability: pair.probability,
        source: pair.source,
        basis: pair.basis,
        steps: endingAt(pair.probability, steps),
      };
    };
    const { decider } = this.matcher.linking;
    const decide = (): Promise<Verdict | undefined> => decider.verdict(cookieId, otherCookieId);
    const decided = await (published()
      ? Promise.race([decide(), sleep(STEPS_MS, undefined, { ref: false })])
      : decide());
    const verdict = published(decided?.steps) ?? decided;
    if (verdict?.kind !== 'linked') return verdict;
    // A link counts once subscribers can see it. Until then, even its traveller's id is only this replica's guess.
    await this.awaitLinker(() => published() !== undefined);
    const linked = published(verdict.steps);
    if (linked) return linked;
    throw new TripstitchError(
      'TRIPSTITCH_NOT_READY',
      'the link is decided but not yet published: try again',
      { retryable: true },
    );
  }

  async explain(cookieId: string, otherCookieId: string): Promise<Explanation | undefined> {
    return (await this.matcher.indexing.index?.explain([[cookieId, otherCookieId]]))?.[0];
  }

  async candidates(cookieId: string, count: number): Promise<{ cookieId: string; score: number }[]> {
    return (await this.matcher.indexing.index?.nearest(cookieId, count)) ?? [];
  }

  vector(profiles: Profile[]): Float32Array {
    return profileVector(profiles);
  }

  rulings(cookieId?: string): SignedRuling[] {
    return this.replica.control.inForce(cookieId);
  }

  async audit(): Promise<AuditEntry[]> {
    await this.replica.sync('control');
    return this.replica.control.audit();
  }

  recent(): FeedEntry[] {
    const entries = this.published.feed.recent().filter((entry) => this.isKept(entry));
    return entries.map((entry) => ({ ...pairOf(entry), type: entry.type, decidedAt: entry.decidedAt }));
  }

  record(entry: AuditEntry): Promise<void> {
    return this.command([], entry);
  }

  async rule(change: RulingChange, entry: AuditEntry): Promise<void> {
    const { linking } = this.matcher;
    const { cookieId, otherCookieId } = change;
    await this.command([change.kind === 'undo' ? change : { ...change, at: entry.at }], entry);
    await linking.nextRound();
    const verdict = await linking.decider.verdict(cookieId, otherCookieId);
    const isPublished = (): boolean => {
      const pair = this.published.pairs.get(matchId(cookieId, otherCookieId));
      if (verdict?.kind !== 'linked') return pair?.type !== 'match';
      return pair?.type === 'match' && (pair.source === 'manual') === (verdict.source === 'manual');
    };
    await this.awaitLinker(isPublished);
    await linking.outlet.sync();
  }

  async forget(cookieIds: readonly string[], entry: AuditEntry): Promise<void> {
    await this.command(
      cookieIds.map((cookieId) => ({ kind: 'forget', cookieId, reason: 'request', at: entry.at })),
      entry,
    );
    const retired = cookieIds.flatMap(travellerIdsFrom);
    await this.awaitLinker(() => retired.every((travellerId) => this.members(travellerId).length === 0));
  }

  /** Half of the pool would give wrong answers, such as that a traveller to forget has fewer cookies. */
  private get replica(): Replica {
    if (this.matcher.isReady) return this.matcher.replica;
    const { detail } = this.matcher.status();
    throw new TripstitchError('TRIPSTITCH_NOT_READY', `this matcher is not ready (${detail}): try again`, {
      retryable: true,
    });
  }

  private get published(): Published {
    return this.replica && this.matcher.linking.published;
  }

  private isKept({ cookieId, matchedCookieId }: Pair): boolean {
    return !this.isErased(cookieId) && !this.isErased(matchedCookieId);
  }

  private async awaitLinker(isPublished: () => boolean): Promise<void> {
    const deadline = performance.now() + AGREEMENT_MS;
    while (!isPublished() && !this.matcher.isHeld && performance.now() < deadline)
      await sleep(AGREEMENT_POLL_MS);
  }

  /** The topic has one partition, so the entry travels in one batch with what it records. */
  private async command(controls: (Control | Undo)[], entry: AuditEntry): Promise<void> {
    const { replica } = this;
    const all = [{ kind: 'audit' as const, ...entry }, ...controls];
    await this.matcher.context.kafka.send(
      all.map((control) => controlRecord(replica.topics.control, control)),
    );
    await replica.sync('control');
  }
}
