import { Feed } from '../../engine/feed.js';
import { History, spansOf } from '../../engine/history.js';
import { Memberships } from '../../engine/memberships.js';
import type { Batch } from '../kafka/kafka.js';
import { decodeMatch, decodeTraveller, exceptionOf, type MatchEvent } from '../kafka/records/output.js';
import type { Topics } from '../kafka/topics.js';
import { matchId } from '../../linking/decisions.js';
import { pairOf, PairTable } from '../../linking/pair-table.js';
import { Ints } from '../../support/flat/columns.js';
import { HashIndex } from '../../support/flat/hash-index.js';
import { Names } from '../../support/flat/names.js';
import { hashText } from '../../support/hash.js';
import { unlessCorrupt } from '../control-state.js';

/** The last event of a pair, less its evidence and what follows from its cookies. */
export type PublishedPair = Omit<MatchEvent, 'evidence' | 'eventTime' | 'matchId'>;

// An event's state is its revision, and then a bit for each of these.
const [RETRACTED, VERIFIED, REVISION] = [1, 2, 4];

/** What subscribers have been told: the matches and travellers topics as compaction would leave them. */
export class Published {
  readonly cookies = new Names();
  private readonly travellerIds = new Names();
  readonly memberships = new Memberships(this.cookies, this.travellerIds);
  readonly history = new History(this.cookies, this.travellerIds);
  readonly feed = new Feed();
  matches = 0;
  /** Records read so far. */
  records = 0;
  /** Retractions stay, as their records name cookies and carry the revision. */
  private readonly pairs = new PairTable();
  private readonly states = new Ints();
  private readonly versions = new Names();
  private readonly versionOf = new Ints();
  /** A tombstone has only its key. */
  private readonly keyHashes = new Ints();
  private readonly byKey = new HashIndex((row) => this.keyHashes.get(row));

  constructor(private readonly topics: Topics) {}

  apply({ topic, records }: Pick<Batch, 'topic' | 'records'>): void {
    this.records += records.length;
    if (topic === this.topics.matches) this.applyMatches(records);
    else this.applyTravellers(records);
  }

  /** Retracted pairs included. */
  eventsOf(cookieId: string): PublishedPair[] {
    return this.pairs.rowsOf(this.cookies.find(cookieId)).map((row) => this.eventIn(row));
  }

  eventBetween(cookieId: string, otherCookieId: string): PublishedPair | undefined {
    const row = this.pairs.between(this.cookies.find(cookieId), this.cookies.find(otherCookieId));
    return row === 0 ? undefined : this.eventIn(row);
  }

  matchesOf(cookieId: string): PublishedPair[] {
    return this.eventsOf(cookieId).filter(({ type }) => type === 'match');
  }

  *allMatches(): Generator<PublishedPair> {
    for (const row of this.pairs.all()) if (this.stands(row)) yield this.eventIn(row);
  }

  names(cookieId: string): boolean {
    return this.memberships.has(cookieId) || this.pairs.rowsOf(this.cookies.find(cookieId)).length > 0;
  }

  /** Some may come twice. */
  *cookieIds(): Generator<string> {
    yield* this.memberships.cookieIds();
    for (let cookie = 1; cookie < this.cookies.end; cookie++)
      if (this.pairs.rowsOf(cookie).length > 0) yield this.cookies.text(cookie);
  }

  private stands(row: number): boolean {
    return row !== 0 && (this.states.get(row) & RETRACTED) === 0;
  }

  private eventIn(row: number): PublishedPair {
    return {
      ...pairOf(this.pairs.get(row), (cookie) => this.cookies.text(cookie)),
      type: this.stands(row) ? 'match' : 'retraction',
      verified: (this.states.get(row) & VERIFIED) !== 0,
      revision: Math.floor(this.states.get(row) / REVISION),
      modelVersion: this.versions.text(this.versionOf.get(row)),
    };
  }

  private applyMatches(records: Batch['records']): void {
    for (const record of records) {
      const event = unlessCorrupt(() => decodeMatch(record));
      const key = String(record.key);
      if (event === null) this.deletePair(key);
      else if (event !== undefined) this.setPair(key, event, record.timestamp);
    }
  }

  private setPair(key: string, event: MatchEvent, decidedAt: number): void {
    const { cookies, pairs } = this;
    const { cookieId, matchedCookieId, type, probability, source, basis, verified, revision } = event;
    const [newer, older] = [cookies.hold(cookieId), cookies.hold(matchedCookieId)];
    const before = pairs.between(newer, older);
    const row = pairs.set(before, { newer, older, probability, source, basis });
    this.matches += Number(type === 'match') - Number(this.stands(before));
    this.states.set(
      row,
      revision * REVISION + (verified ? VERIFIED : 0) + (type === 'match' ? 0 : RETRACTED),
    );
    this.versions.assign(this.versionOf, row, event.modelVersion);
    this.feed.put(key, { cookieId, matchedCookieId, type, probability, source, basis, decidedAt });
    if (before !== 0) return [newer, older].forEach((cookie) => cookies.release(cookie));
    this.keyHashes.set(row, hashText(key));
    this.byKey.add(row);
  }

  private deletePair(key: string): void {
    const hash = hashText(key);
    const row = this.byKey.find(hash, (other) => {
      const event = this.keyHashes.get(other) === hash && this.eventIn(other);
      return event && matchId(event.cookieId, event.matchedCookieId) === key;
    });
    this.feed.delete(key);
    if (row === 0) return;
    const { newer, older } = this.pairs.get(row);
    this.matches -= Number(this.stands(row));
    this.byKey.delete(row);
    this.pairs.delete(row);
    this.versions.assign(this.versionOf, row, undefined);
    for (const cookie of [newer, older]) this.cookies.release(cookie);
  }

  private applyTravellers(records: Batch['records']): void {
    const removed: string[] = [];
    for (const record of records) {
      const event = unlessCorrupt(() => decodeTraveller(record));
      if (event === undefined) continue;
      const cookieId = String(record.key);
      if (event === null) {
        this.memberships.delete(cookieId);
        this.history.set(cookieId, []);
        removed.push(cookieId);
      } else {
        const previousTravellerId = event.previousTravellerId ?? undefined;
        this.memberships.set({ ...event, cookieId, previousTravellerId, ...exceptionOf(record) });
        const spans = spansOf(event.history ?? []);
        const decidedAt = spans.pop()?.[1] ?? record.timestamp;
        this.history.set(cookieId, [...spans, [event.travellerId, decidedAt]]);
      }
    }
    if (removed.length > 0) this.feed.add({ matches: [], retractions: [], removed }, 0);
  }
}
