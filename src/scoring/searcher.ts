import type { Entry } from '../index/entry.js';
import type { SearchOptions } from '../index/plan.js';
import type { Query } from '../index/query.js';
import { Ranker } from '../index/ranker.js';
import { Cursor } from '../index/records.js';
import type { CountRequest, Counts, Shard } from '../index/shard.js';
import { type Learned, PairDescriber } from './pair-features.js';
import { type Explanation, SCORE_FLOOR } from './scorer.js';
import type { Siamese } from './siamese/siamese.js';
import type {
  ExplainRequest,
  Hit,
  Ranked,
  RankRequest,
  ScoredHits,
  ScoreRequest,
  ShardSteps,
  SiblingsRequest,
} from './steps.js';

/** Unless a query is exhaustive, its next tier is read only while one in so many of the last had any hope. */
const HOPEFUL_ONE_IN = 5;
/** A hit this promising brings the other cookies of its login, if the shard holds no more than `MOST_SIBLINGS`. */
const PROMISING = 0.1;
const MOST_SIBLINGS = 32;

export type PairOptions = SearchOptions & Learned & { timeGaps: boolean };

/** Makes a pair's score of its row: a model when serving, and a collector of rows in training. */
export interface PairJudge {
  /** The hit and the row are reused. */
  score(query: Query, hit: Cursor, row: Float32Array): number;
  /** Asked once of each hit, before the work of describing it. */
  passesOver?(query: Query, slot: number): boolean;
  explain?(query: Query, other: Entry, row: Float32Array, reasons: number): Explanation;
}

/** Answers the steps of a search for one shard, under one model. */
export class Searcher implements ShardSteps {
  private readonly ranker: Ranker;
  private readonly describer: PairDescriber;
  private readonly hit = new Cursor();

  constructor(
    private readonly shard: Shard,
    options: PairOptions,
    private readonly siamese: Siamese | undefined,
    private readonly judge: PairJudge,
  ) {
    this.ranker = new Ranker(shard, options);
    this.describer = new PairDescriber(shard.views, options, siamese);
  }

  count(request: CountRequest): Counts {
    return this.shard.count(request);
  }

  rank({ plans, probes }: RankRequest): Ranked {
    const { shard, siamese } = this;
    // One more for the cookie itself, and one to show a tie.
    const nearest = probes.length > 0 && siamese ? siamese.search(probes, siamese.neighbours + 2) : [];
    return {
      rankings: plans.map((plan) => this.ranker.rank(plan)),
      neighbours: nearest.map((found, at) => {
        const own = shard.slotOf(probes[at].cookieId);
        return found.filter(({ id }) => id !== own);
      }),
    };
  }

  score({ queries, floor }: ScoreRequest): ScoredHits[] {
    const { records } = this.shard;
    // A cookie may have left since it was ranked.
    return queries.map(({ query, slots }) =>
      this.read(
        query,
        slots.filter((slot) => records.has(slot)),
        floor,
      ),
    );
  }

  siblings({ queries, floor }: SiblingsRequest): Hit[][] {
    const { shard } = this;
    return queries.map(({ query, logins, read }) => {
      const own = shard.slotOf(query.entry.cookieId);
      const unread: number[] = [];
      for (const login of logins)
        for (const slot of shard.slotsWithLogin(login, MOST_SIBLINGS) ?? [])
          if (slot !== own && !read.includes(slot)) unread.push(slot);
      return this.read(query, unread, floor).hits;
    });
  }

  explain({ pairs, reasons }: ExplainRequest): (Explanation | undefined)[] {
    return pairs.map(({ query, otherCookieId }) => {
      const other = this.shard.get(otherCookieId);
      return other && this.judge.explain?.(query, other, this.describe(query, other.slot), reasons);
    });
  }

  /** The row of a query and any cookie of the shard. It is reused by the next call. */
  describe(query: Query, slot: number): Float32Array {
    const { shard, hit } = this;
    shard.records.moveTo(hit, slot);
    shard.weigh(hit, query.poolCookies);
    return this.describer.describe(query, hit);
  }

  private read(query: Query, slots: readonly number[], floor: number): ScoredHits {
    const { judge, hit } = this;
    const { records } = this.shard;
    const scored: ScoredHits = { hits: [], surplus: 0, logins: [] };
    records.preload(slots);
    for (const slot of slots) {
      if (judge.passesOver?.(query, slot)) continue;
      const score = judge.score(query, hit, this.describe(query, slot));
      scored.surplus += HOPEFUL_ONE_IN * Number(score >= SCORE_FLOOR) - 1;
      if (score >= floor)
        scored.hits.push({ slot, cookieId: records.cookieId(slot), events: hit.events, score });
      const login = score >= PROMISING ? records.login(slot) : undefined;
      if (login !== undefined) scored.logins.push(login);
    }
    return scored;
  }
}
