import type { FeedEntry } from '../../../../api/directory.js';
import { Feed } from '../../../../api/feed.js';
import { formerIdsOf } from '../../../../api/former-ids.js';
import { matchId, type MembershipChange } from '../../../../linking/decisions.js';
import type { Draft } from '../../../../linking/stored/draft.js';
import { isTold, jsonCodec, type ToldPair } from '../../../../linking/stored/rows.js';
import type { Sheet } from '../../../../linking/stored/tables.js';
import { unlessCorrupt } from '../../control-state.js';
import type { KafkaRecord } from '../../kafka/kafka.js';
import { decodeMatch, decodeTraveller, type MatchEvent } from '../../kafka/records/output.js';
import type { Head } from './head.js';

const FEED_KEY = 'recent';

export type OutputRecord = Pick<KafkaRecord, 'value' | 'headers' | 'timestamp'> & {
  key: Buffer | string | null;
};

/** A membership, with the traveller ids that lead on to its cookie. */
type Placed = MembershipChange & ReturnType<typeof formerIdsOf>;

function placed(membership: MembershipChange | undefined): Placed | undefined {
  return membership && { ...membership, ...formerIdsOf(membership) };
}

function idsIn(membership: Placed | undefined): string[] {
  if (membership === undefined) return [];
  const { travellerId, previousTravellerId, own } = membership;
  return [travellerId, ...own, ...(previousTravellerId === undefined ? [] : [previousTravellerId])];
}

function toldPair({ evidence: _evidence, eventTime: _eventTime, ...pair }: MatchEvent): ToldPair {
  return pair;
}

function drop(list: string[], item: string): void {
  const at = list.indexOf(item);
  if (at >= 0) list.splice(at, 1);
}

/** Keeps the tables of what subscribers have been told: the output topics, as compaction would leave them. */
export class Mirror {
  readonly memberships = {
    has: (cookieId: string): boolean => this.draft.told.get(cookieId).membership !== undefined,
  };
  /** By match id, the two cookies, which a tombstone does not name. */
  private readonly pairs: Sheet<{ value?: string[] }>;
  private readonly feed: Sheet<{ value?: FeedEntry[] }>;

  constructor(
    private readonly draft: Draft,
    private readonly counts: Pick<Head, 'matches' | 'sizes'>,
  ) {
    this.pairs = draft.sheet('pairs', jsonCodec<string[]>());
    this.feed = draft.sheet('feed', jsonCodec<FeedEntry[]>());
  }

  eventsOf(cookieId: string): readonly ToldPair[] {
    return this.draft.told.get(cookieId).pairs;
  }

  names(cookieId: string): boolean {
    return isTold(this.draft.told.get(cookieId));
  }

  /** Newest first. */
  async recent(): Promise<FeedEntry[]> {
    await this.feed.load([FEED_KEY]);
    return this.feed.get(FEED_KEY).value ?? [];
  }

  /** Returns the cookies concerned. */
  async applyMatches(records: readonly OutputRecord[]): Promise<string[]> {
    if (records.length === 0) return [];
    const { told } = this.draft;
    const read = records.flatMap((record) => {
      const event = unlessCorrupt(() => decodeMatch(record));
      return event === undefined
        ? []
        : { key: String(record.key), pair: event && toldPair(event), at: record.timestamp };
    });
    const [recent] = await Promise.all([this.recent(), this.pairs.load(read.map(({ key }) => key))]);
    const endsOf = ({ key, pair }: (typeof read)[number]): string[] =>
      pair ? [pair.cookieId, pair.matchedCookieId] : (this.pairs.get(key).value ?? []);
    const cookieIds = read.flatMap(endsOf);
    await told.load(cookieIds);

    const feed = new Feed();
    for (const entry of recent.toReversed()) feed.put(matchId(entry.cookieId, entry.matchedCookieId), entry);
    for (const record of read) {
      const { key, pair, at } = record;
      const rows = endsOf(record).map((cookieId) => told.edit(cookieId));
      const before = rows.at(0)?.pairs.find((one) => one.matchId === key);
      this.counts.matches += Number(pair?.type === 'match') - Number(before?.type === 'match');
      for (const row of rows)
        row.pairs = [...row.pairs.filter((one) => one.matchId !== key), ...(pair ? [pair] : [])];
      this.pairs.edit(key).value = pair ? endsOf(record).sort() : undefined;
      if (pair === null) feed.delete(key);
      else {
        const { cookieId, matchedCookieId, probability, source, basis, type } = pair;
        feed.put(key, { cookieId, matchedCookieId, probability, source, basis, type, decidedAt: at });
      }
    }
    this.feed.edit(FEED_KEY).value = feed.recent();
    return cookieIds;
  }

  /** Returns the cookies concerned. */
  async applyTravellers(records: readonly OutputRecord[]): Promise<string[]> {
    const { told, travellers } = this.draft;
    const read = records.flatMap((record) => {
      const event = unlessCorrupt(() => decodeTraveller(record));
      if (event === undefined) return [];
      const cookieId = String(record.key);
      if (event === null) return { cookieId, after: undefined };
      const { travellerId, since, change, previousTravellerId } = event;
      return {
        cookieId,
        after: placed({
          cookieId,
          travellerId,
          since,
          change,
          previousTravellerId: previousTravellerId ?? undefined,
        }),
      };
    });
    const cookieIds = read.map(({ cookieId }) => cookieId);
    await told.load(cookieIds);
    const current = new Map(cookieIds.map((cookieId) => [cookieId, placed(told.get(cookieId).membership)]));
    await travellers.load([...current.values(), ...read.map(({ after }) => after)].flatMap(idsIn));
    for (const { cookieId, after } of read) {
      const before = current.get(cookieId);
      if (before) this.leave(before);
      if (after) this.join(after);
      current.set(cookieId, after);
      told.edit(cookieId).membership = after;
    }
    return cookieIds;
  }

  private leave(membership: Placed): void {
    const { travellers } = this.draft;
    const { cookieId, travellerId } = membership;
    this.countTraveller(travellerId, -1);
    for (const { members, leavers, heirs } of idsIn(membership).map((id) => travellers.edit(id)))
      for (const list of [members, leavers, heirs]) drop(list, cookieId);
    this.countTraveller(travellerId, +1);
  }

  private join({ cookieId, travellerId, previousTravellerId, own, inherited }: Placed): void {
    const { travellers } = this.draft;
    this.countTraveller(travellerId, -1);
    travellers.edit(travellerId).members.push(cookieId);
    this.countTraveller(travellerId, +1);
    if (previousTravellerId !== undefined) travellers.edit(previousTravellerId).leavers.push(cookieId);
    for (const id of own) travellers.edit(id).heirs.unshift(cookieId);
    for (const id of inherited) travellers.edit(id).heirs.push(cookieId);
  }

  private countTraveller(travellerId: string, step: number): void {
    const { sizes } = this.counts;
    const size = this.draft.travellers.get(travellerId).members.length;
    while (sizes.length <= size) sizes.push(0);
    if (size > 0) sizes[size] += step;
  }
}
