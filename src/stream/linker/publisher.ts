import { retiredBy, type Span, validitiesOf, withId, withoutIds } from '../../engine/history.js';
import type { OutgoingRecord } from '../kafka/kafka.js';
import type { MatchEvent, OutputEncoder } from '../kafka/records/output.js';
import { matchId, type MembershipChange, type Pair } from '../../linking/decisions.js';
import type { Explanation } from '../../scoring/scorer.js';
import type { Topics } from '../kafka/topics.js';
import type { Decisions } from './decider.js';
import type { Listed } from './listed.js';
import type { LinkerMetrics } from './metrics.js';
import type { Outlet } from './outlet.js';
import type { Published, PublishedPair } from './published.js';

/** Of each kind of record, so that a transaction ends well within its time limit. */
const TRANSACTION_RECORDS = 4000;
const EVIDENCE_REASONS = 5;

export interface PublisherDeps {
  topics: Pick<Topics, 'matches' | 'travellers'>;
  /** What subscribers have been told. The outlet keeps it up to date. */
  published: Published;
  outlet: Pick<Outlet, 'write'>;
  encoder: OutputEncoder;
  metrics: LinkerMetrics;
  /** The model in use, which a swap may replace at any time. */
  model: () => { version: string; verified: boolean } | undefined;
  listed: Pick<Listed, 'get'>;
  explain: (pairs: [string, string][], reasons: number) => Promise<(Explanation | undefined)[]>;
}

/** A change of membership, with the cookie's history after it. */
type Move = MembershipChange & { spans: readonly Span[] };

function keyOf({ cookieId, matchedCookieId }: Pair): string {
  return matchId(cookieId, matchedCookieId);
}

function distinct(pairs: PublishedPair[]): PublishedPair[] {
  return [...new Map(pairs.map((pair) => [keyOf(pair), pair])).values()];
}

/** Turns decisions into events. After a failure the linker starts again from `Published`, so none is lost. */
export class Publisher {
  constructor(private readonly deps: PublisherDeps) {}

  /** `gone` cookies are left to `erase`. */
  async publish(decisions: Decisions, gone: { has(cookieId: string): boolean }): Promise<void> {
    const { changes, updated, erased } = decisions;
    const isKept = (pair: Pair): boolean => !gone.has(pair.cookieId) && !gone.has(pair.matchedCookieId);
    const matches = [...changes.matches, ...this.newlyVerified(decisions)];
    const { published } = this.deps;
    const memberships = this.movesOf(changes.memberships, erased);
    // Those of a cookie that has just been erased are out already.
    const retractions = changes.retractions.filter(
      (pair) => published.names(pair.cookieId) && published.names(pair.matchedCookieId),
    );
    const most = Math.max(matches.length, retractions.length, memberships.length);
    for (let at = 0; at < most; at += TRANSACTION_RECORDS) {
      const part = <Item>(items: Item[]): Item[] => items.slice(at, at + TRANSACTION_RECORDS);
      const explained = await this.explained(part(matches).filter(isKept));
      const events = [
        ...part(retractions).map((pair) => this.event('retraction', pair)),
        ...explained,
      ].filter(isKept);
      const moves = part(memberships).filter(({ cookieId }) => !gone.has(cookieId));
      await this.write(events, moves, []);
      for (const event of explained) this.observe(event, updated);
    }
  }

  /** Retractions for those who act on events, and then tombstones, so that compaction leaves no trace. */
  async erase(cookieIds: string[]): Promise<void> {
    const { published, topics, metrics } = this.deps;
    for (let at = 0; at < cookieIds.length; at += TRANSACTION_RECORDS) {
      const part = cookieIds.slice(at, at + TRANSACTION_RECORDS);
      const pairs = distinct(part.flatMap((cookieId) => published.eventsOf(cookieId)));
      const members = part.filter((cookieId) => published.memberships.has(cookieId));
      const retractions = pairs
        .filter(({ type }) => type === 'match')
        .map((pair) => this.event('retraction', pair));
      await this.write(
        retractions,
        [],
        [
          ...pairs.map((pair) => ({ topic: topics.matches, key: keyOf(pair), value: null })),
          ...members.map((key) => ({ topic: topics.travellers, key, value: null })),
        ],
      );
      metrics.travellerChanges.inc({ change: 'removed' }, members.length);
    }
  }

  /** A cookie whose history names an id that these erasures retire has its membership stated again without it. */
  private movesOf(changes: readonly MembershipChange[], erased: readonly string[]): Move[] {
    const { history, memberships } = this.deps.published;
    const [retired, now] = [retiredBy(erased), Date.now()];
    const moved = new Map<string, readonly Span[]>();
    const moves = changes.map((change): Move => {
      const before = moved.get(change.cookieId) ?? withoutIds(history.of(change.cookieId), retired);
      const spans = withId(before, change.travellerId, now);
      moved.set(change.cookieId, spans);
      return { ...change, spans };
    });
    for (const cookieId of history.naming(retired)) {
      if (moved.has(cookieId)) continue;
      const spans = withoutIds(history.of(cookieId), retired);
      const { travellerId, since, exception } = memberships.get(cookieId) as MembershipChange;
      moves.push({ cookieId, travellerId, since, exception, change: 'created', spans });
    }
    return moves;
  }

  private async write(events: MatchEvent[], moves: Move[], tombstones: OutgoingRecord[]): Promise<void> {
    const { encoder, outlet, metrics } = this.deps;
    const records = [
      ...events.map((event) => encoder.match(event)),
      ...moves.map(({ previousTravellerId = null, exception, spans, ...move }) =>
        encoder.traveller(
          {
            ...move,
            previousTravellerId,
            eventTime: this.eventTime([move.cookieId]),
            history: validitiesOf(spans),
          },
          exception,
        ),
      ),
      ...tombstones,
    ];
    if (records.length === 0) return;
    await outlet.write(records);
    for (const { type, source } of events) metrics[type].inc({ source });
    for (const { change } of moves) metrics.travellerChanges.inc({ change });
  }

  private async explained(pairs: Pair[]): Promise<MatchEvent[]> {
    if (pairs.length === 0) return [];
    const ids = pairs.map(({ cookieId, matchedCookieId }): [string, string] => [cookieId, matchedCookieId]);
    const explanations = await this.deps.explain(ids, EVIDENCE_REASONS);
    return pairs.map((pair, at) => ({
      ...this.event('match', pair),
      evidence: explanations[at]?.evidence ?? [],
    }));
  }

  private event(type: MatchEvent['type'], pair: Pair): MatchEvent {
    const { cookieId, matchedCookieId, probability, source, basis } = pair;
    const before = this.deps.published.eventBetween(cookieId, matchedCookieId);
    return {
      matchId: keyOf(pair),
      type,
      cookieId,
      matchedCookieId,
      probability,
      source,
      basis,
      verified: type === 'match' ? this.isVerified(pair) : (before?.verified ?? false),
      revision: (before?.revision ?? 0) + 1,
      modelVersion: this.deps.model()?.version ?? before?.modelVersion ?? '',
      eventTime: this.eventTime([cookieId, matchedCookieId]),
      evidence: [],
    };
  }

  /** Of the latest event behind a decision. The record's own timestamp tells when the decision was made. */
  private eventTime(cookieIds: string[]): number {
    const times = cookieIds.map((cookieId) => this.deps.listed.get(cookieId)?.lastSeen ?? Date.now());
    return Math.round(Math.max(...times));
  }

  /** For a while after a swap, a pair may still rest on the scores of the model before. */
  private isVerified({ cookieId, matchedCookieId }: Pair): boolean {
    const { model, listed } = this.deps;
    return [model(), listed.get(cookieId), listed.get(matchedCookieId)].every(
      (basis) => basis?.verified === true,
    );
  }

  /** Pairs that stand as they were, but for the first verified model's word on them. */
  private newlyVerified({ changes, updated, isWhole }: Decisions): Pair[] {
    const { published } = this.deps;
    const pairs = isWhole
      ? published.allMatches()
      : [...updated.keys()].flatMap((id) => published.matchesOf(id));
    const unverified: PublishedPair[] = [];
    for (const pair of pairs) if (!pair.verified && this.isVerified(pair)) unverified.push(pair);
    if (unverified.length === 0) return [];
    const changed = new Set([...changes.matches, ...changes.retractions].map(keyOf));
    return distinct(unverified).filter((pair) => !changed.has(keyOf(pair)));
  }

  private observe(event: MatchEvent, updated: Decisions['updated']): void {
    const { metrics } = this.deps;
    if (event.source === 'model' || event.source === 'traveller')
      metrics.probability.observe(event.probability);
    const causes = [event.cookieId, event.matchedCookieId].filter((cookieId) => updated.has(cookieId));
    const stamps = causes.map((cookieId) => updated.get(cookieId)?.stamp);
    // A pair that came of a rescoring, or of a third cookie's change, has no time of its own to count from.
    if (stamps.length === 0 || stamps.some((stamp) => stamp?.dueAt === undefined)) return;
    const secondsSince = (time: 'changedAt' | 'dueAt'): number =>
      Math.max(0, Date.now() - Math.max(...stamps.map((stamp) => stamp?.[time] ?? 0))) / 1000;
    metrics.timeToMatch.observe(secondsSince('changedAt'));
    metrics.delay.observe(secondsSince('dueAt'));
  }
}
