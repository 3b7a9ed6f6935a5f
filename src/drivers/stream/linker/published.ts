import { Feed } from '../../../api/feed.js';
import { FormerIds } from '../../../api/former-ids.js';
import type { Batch } from '../kafka/kafka.js';
import { decodeMatch, decodeTraveller, type MatchEvent } from '../kafka/records/output.js';
import type { Topics } from '../kafka/topics.js';
import type { PublishedMembership } from '../../../linking/clustering/travellers.js';
import { unlessCorrupt } from '../control-state.js';

/** The last event of a pair, less its evidence. */
export type PublishedPair = Omit<MatchEvent, 'evidence' | 'eventTime'>;

function addTo(lists: Map<string, string[]>, key: string, item: string): number {
  const list = [...(lists.get(key) ?? []), item];
  lists.set(key, list);
  return list.length;
}

function dropFrom(lists: Map<string, string[]>, key: string, item: string): number {
  const list = (lists.get(key) ?? []).filter((other) => other !== item);
  if (list.length > 0) lists.set(key, list);
  else lists.delete(key);
  return list.length;
}

/** What subscribers have been told: the matches and travellers topics as compaction would leave them. */
export class Published {
  /** By match id. Retractions stay, as their records name cookies and carry the revision. */
  readonly pairs = new Map<string, PublishedPair>();
  readonly memberships = new Map<string, PublishedMembership>();
  /** How many travellers there are of each size. */
  readonly sizes: number[] = [];
  readonly feed = new Feed();
  readonly formerIds = new FormerIds();
  matches = 0;
  /** Records read so far. */
  records = 0;
  private readonly matchIdsByCookie = new Map<string, string[]>();
  private readonly cookiesByTraveller = new Map<string, string[]>();

  constructor(private readonly topics: Topics) {}

  apply({ topic, records }: Pick<Batch, 'topic' | 'records'>): void {
    this.records += records.length;
    if (topic === this.topics.matches) this.applyMatches(records);
    else this.applyTravellers(records);
  }

  /** Retracted pairs included. */
  eventsOf(cookieId: string): PublishedPair[] {
    return (this.matchIdsByCookie.get(cookieId) ?? []).flatMap((matchId) => this.pairs.get(matchId) ?? []);
  }

  matchesOf(cookieId: string): PublishedPair[] {
    return this.eventsOf(cookieId).filter(({ type }) => type === 'match');
  }

  members(travellerId: string): readonly string[] {
    return this.cookiesByTraveller.get(travellerId) ?? [];
  }

  names(cookieId: string): boolean {
    return this.memberships.has(cookieId) || this.matchIdsByCookie.has(cookieId);
  }

  /** Some may come twice. */
  *cookieIds(): Generator<string> {
    yield* this.memberships.keys();
    yield* this.matchIdsByCookie.keys();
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
        for (const id of before ? [before.cookieId, before.matchedCookieId] : [])
          dropFrom(this.matchIdsByCookie, id, matchId);
        continue;
      }
      const {
        type,
        cookieId,
        matchedCookieId,
        probability,
        source,
        basis,
        verified,
        revision,
        modelVersion,
      } = event;
      const pair = {
        matchId,
        type,
        cookieId,
        matchedCookieId,
        probability,
        source,
        basis,
        verified,
        revision,
        modelVersion,
      };
      this.pairs.set(matchId, pair);
      if (type === 'match') this.matches++;
      if (!before) for (const id of [cookieId, matchedCookieId]) addTo(this.matchIdsByCookie, id, matchId);
      this.feed.put(matchId, { ...pair, decidedAt: record.timestamp });
    }
  }

  private applyTravellers(records: Batch['records']): void {
    const removed: string[] = [];
    for (const record of records) {
      const event = unlessCorrupt(() => decodeTraveller(record));
      if (event === undefined) continue;
      const cookieId = String(record.key);
      const before = this.memberships.get(cookieId);
      if (before) this.resize(dropFrom(this.cookiesByTraveller, before.travellerId, cookieId), -1);
      if (event === null) {
        this.memberships.delete(cookieId);
        this.formerIds.drop(cookieId);
        removed.push(cookieId);
      } else {
        this.formerIds.note({ ...event, previousTravellerId: event.previousTravellerId ?? undefined });
        const { travellerId, since } = event;
        const previousTravellerId = event.previousTravellerId ?? undefined;
        this.memberships.set(cookieId, { cookieId, travellerId, since, previousTravellerId });
        this.resize(addTo(this.cookiesByTraveller, event.travellerId, cookieId), +1);
      }
    }
    if (removed.length > 0) this.feed.add({ matches: [], retractions: [], removed }, 0);
  }

  private resize(size: number, by: number): void {
    this.sizes[size - by] = (this.sizes[size - by] ?? 0) - 1;
    this.sizes[size] = (this.sizes[size] ?? 0) + 1;
  }
}
