import { Feed } from '../../engine/feed.js';
import { History, spansOf } from '../../engine/history.js';
import { Memberships } from '../../engine/memberships.js';
import type { Batch } from '../kafka/kafka.js';
import { decodeMatch, decodeTraveller, exceptionOf, type MatchEvent } from '../kafka/records/output.js';
import type { Topics } from '../kafka/topics.js';
import type { Membership } from '../../linking/decisions.js';
import { Lists } from '../../support/lists.js';
import { unlessCorrupt } from '../control-state.js';

/** The last event of a pair, less its evidence. */
export type PublishedPair = Omit<MatchEvent, 'evidence' | 'eventTime'>;

/** What subscribers have been told: the matches and travellers topics as compaction would leave them. */
export class Published {
  /** By match id. Retractions stay, as their records name cookies and carry the revision. */
  readonly pairs = new Map<string, PublishedPair>();
  readonly memberships = new Memberships();
  readonly history = new History();
  readonly feed = new Feed();
  matches = 0;
  /** Records read so far. */
  records = 0;
  private readonly pairsByCookie = new Lists<string, PublishedPair>();
  private modelVersion = '';

  constructor(private readonly topics: Topics) {}

  apply({ topic, records }: Pick<Batch, 'topic' | 'records'>): void {
    this.records += records.length;
    if (topic === this.topics.matches) this.applyMatches(records);
    else this.applyTravellers(records);
  }

  /** Retracted pairs included. */
  eventsOf(cookieId: string): readonly PublishedPair[] {
    return this.pairsByCookie.of(cookieId);
  }

  matchesOf(cookieId: string): PublishedPair[] {
    return this.eventsOf(cookieId).filter(({ type }) => type === 'match');
  }

  names(cookieId: string): boolean {
    return this.memberships.has(cookieId) || this.pairsByCookie.has(cookieId);
  }

  /** Some may come twice. */
  *cookieIds(): Generator<string> {
    yield* this.memberships.cookieIds();
    yield* this.pairsByCookie.keys();
  }

  private applyMatches(records: Batch['records']): void {
    for (const record of records) {
      const event = unlessCorrupt(() => decodeMatch(record));
      if (event === undefined) continue;
      const matchId = String(record.key);
      const before = this.pairs.get(matchId);
      if (before?.type === 'match') this.matches--;
      if (event === null) {
        this.pairs.delete(matchId);
        this.feed.delete(matchId);
        if (before)
          for (const id of [before.cookieId, before.matchedCookieId]) this.pairsByCookie.drop(id, before);
        continue;
      }
      const { type, probability, source, basis, verified, revision } = event;
      if (event.modelVersion !== this.modelVersion) this.modelVersion = event.modelVersion;
      const pair = {
        matchId: before?.matchId ?? matchId,
        type,
        cookieId: this.heldId(event.cookieId),
        matchedCookieId: this.heldId(event.matchedCookieId),
        probability,
        source,
        basis,
        verified,
        revision,
        modelVersion: this.modelVersion,
      };
      this.pairs.set(matchId, pair);
      if (type === 'match') this.matches++;
      for (const id of [pair.cookieId, pair.matchedCookieId]) this.pairsByCookie.put(id, pair, before);
      this.feed.put(matchId, { ...pair, decidedAt: record.timestamp });
    }
  }

  /** The copy of a cookie's id that is held already, so that no record's own stays in memory too. */
  private heldId(cookieId: string): string {
    return this.memberships.get(cookieId)?.cookieId ?? cookieId;
  }

  private applyTravellers(records: Batch['records']): void {
    const removed: string[] = [];
    for (const record of records) {
      const event = unlessCorrupt(() => decodeTraveller(record));
      if (event === undefined) continue;
      const cookieId = String(record.key);
      if (event === null) {
        this.memberships.delete(cookieId);
        this.history.spans.delete(cookieId);
        removed.push(cookieId);
      } else {
        const previousTravellerId = event.previousTravellerId ?? undefined;
        this.memberships.set({ ...event, cookieId, previousTravellerId, ...exceptionOf(record) });
        const held = this.memberships.get(cookieId) as Membership;
        const spans = spansOf(event.history ?? []);
        const decidedAt = spans.pop()?.[1] ?? record.timestamp;
        this.history.restore(held.cookieId, spans.concat([[held.travellerId, decidedAt]]));
      }
    }
    if (removed.length > 0) this.feed.add({ matches: [], retractions: [], removed }, 0);
  }
}
