import { setTimeout as sleep } from 'node:timers/promises';
import type { Directory, DirectoryStatus, FeedEntry } from '../../api/directory.js';
import { TripstitchError } from '../../errors.js';
import { type Control, controlRecord } from './kafka/records/control.js';
import { matchId, type Membership, type Pair, type Verdict } from '../../linking/decisions.js';
import type { Ruling } from '../../matching/ruling.js';
import { operatingPoint } from '../../linking/operating-point.js';
import type { Explanation } from '../../matching/scorer.js';
import { profileVector } from '../../matching/scoring/vector.js';
import { decodeProfile } from '../../profiles/codec.js';
import type { Profile } from '../../profiles/profile.js';
import type { Published } from './linker/published.js';
import type { Matcher } from './matcher/matcher.js';
import type { Replica } from './matcher/replica.js';

/** How long an answer waits for the linker, which may be failing over. */
const AGREEMENT_MS = 10_000;
const AGREEMENT_POLL_MS = 20;

function pairOf({ cookieId, matchedCookieId, probability, source }: Pair): Pair {
  return { cookieId, matchedCookieId, probability, source };
}

/** Answers from the topics that every matcher follows, so all replicas agree with each other and with subscribers. */
export class StreamDirectory implements Directory {
  constructor(private readonly matcher: Matcher) {}

  status(): DirectoryStatus {
    const { replica, backlog, indexing, context } = this.matcher;
    const model = indexing.index?.model;
    return {
      cookies: replica.pool.size,
      waiting: backlog.waiting.size,
      model: model && {
        version: model.version,
        verified: model.verified,
        threshold: operatingPoint(model, context.settings).threshold,
      },
    };
  }

  profiles(cookieIds: readonly string[]): Profile[] {
    const entries = cookieIds.flatMap((cookieId) => this.replica.pool.get(cookieId) ?? []);
    return entries.map(({ bytes }) => decodeProfile(Buffer.from(bytes, 'latin1')));
  }

  membership(cookieId: string): Membership | undefined {
    return this.isForgotten(cookieId) ? undefined : this.published.memberships.get(cookieId);
  }

  members(travellerId: string): string[] {
    return this.published
      .members(travellerId)
      .filter((cookieId) => !this.isForgotten(cookieId))
      .sort();
  }

  pairsOf(cookieId: string): Pair[] {
    return this.published
      .matchesOf(cookieId)
      .filter((pair) => this.isKept(pair))
      .map(pairOf);
  }

  async verdict(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    if (this.isForgotten(cookieId) || this.isForgotten(otherCookieId))
      return { kind: 'apart', reason: 'unknown_cookie' };
    const published = (): Verdict | undefined => {
      const pair = this.published.pairs.get(matchId(cookieId, otherCookieId));
      const travellerId = this.membership(cookieId)?.travellerId;
      if (pair?.type !== 'match' || travellerId === undefined) return undefined;
      return { kind: 'linked', travellerId, probability: pair.probability, source: pair.source };
    };
    const verdict = published() ?? (await this.matcher.linking.decider.verdict(cookieId, otherCookieId));
    if (verdict?.kind !== 'linked') return verdict;
    // A link counts once subscribers can see it. Until then, even its traveller's id is only this replica's guess.
    await this.awaitLinker(() => published() !== undefined);
    const linked = published();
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
    return (await this.matcher.indexing.index?.shortlist(cookieId, count))?.candidates.slice(0, count) ?? [];
  }

  vector(profiles: Profile[]): Float32Array {
    return profileVector(profiles);
  }

  rulingsOf(cookieId: string): Ruling[] {
    return this.replica.control
      .inForce()
      .filter((ruling) => [ruling.cookieId, ruling.otherCookieId].includes(cookieId));
  }

  recent(): FeedEntry[] {
    const entries = this.published.feed.recent().filter((entry) => this.isKept(entry));
    return entries.map((entry) => ({ ...pairOf(entry), type: entry.type, decidedAt: entry.decidedAt }));
  }

  async rule(ruling: Ruling): Promise<void> {
    const { linking } = this.matcher;
    const { cookieId, otherCookieId } = ruling;
    await this.command([{ ...ruling, at: Date.now() }]);
    await linking.nextRound();
    const isLinked = (await linking.decider.verdict(cookieId, otherCookieId))?.kind === 'linked';
    const isPublished = (): boolean => {
      const pair = this.published.pairs.get(matchId(cookieId, otherCookieId));
      return isLinked
        ? pair?.type === 'match' && pair.source !== 'model' && pair.source !== 'traveller'
        : pair?.type !== 'match';
    };
    await this.awaitLinker(isPublished);
    await linking.outlet.sync();
  }

  forget(cookieIds: readonly string[]): Promise<void> {
    return this.command(
      cookieIds.map((cookieId) => ({ kind: 'forget', cookieId, reason: 'request', at: Date.now() })),
    );
  }

  /** Half of the pool would give wrong answers, such as that a traveller to forget has fewer cookies. */
  private get replica(): Replica {
    const { ready, detail } = this.matcher.status();
    if (ready) return this.matcher.replica;
    throw new TripstitchError('TRIPSTITCH_NOT_READY', `this matcher is not ready (${detail}): try again`, {
      retryable: true,
    });
  }

  private get published(): Published {
    return this.replica && this.matcher.linking.published;
  }

  private isForgotten(cookieId: string): boolean {
    return this.replica.control.forgotten.has(cookieId);
  }

  private isKept({ cookieId, matchedCookieId }: Pair): boolean {
    return !this.isForgotten(cookieId) && !this.isForgotten(matchedCookieId);
  }

  private async awaitLinker(isPublished: () => boolean): Promise<void> {
    const deadline = performance.now() + AGREEMENT_MS;
    while (!isPublished() && !this.matcher.isHeld && performance.now() < deadline)
      await sleep(AGREEMENT_POLL_MS);
  }

  private async command(controls: Control[]): Promise<void> {
    const { replica } = this;
    await this.matcher.context.kafka.send(
      controls.map((control) => controlRecord(replica.topics.control, control)),
    );
    await replica.sync('control');
  }
}
