import { type Entry, NO_SLOT } from '../index/entry.js';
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
  Ranked,
  RankRequest,
  ScoredHits,
  ScoreRequest,
  ShardSteps,
  Wanted,
} from './steps.js';

/** A hit this promising brings the other cookies of its login, if the shard holds no more than `MOST_SIBLINGS`. */
const PROMISING = 0.1;
const MOST_SIBLINGS = 32;
/** So that no link depends on how many candidates are listed. */
const BEST_FILLER = 0.999 * SCORE_FLOOR;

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
  /** Of the slots that are being read. */
  private scores = new Float64Array(0);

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

  rank({ poolCookies, plans, probes }: RankRequest): Ranked {
    const { shard, siamese } = this;
    // One more for the cookie itself, and one to show a tie.
    const nearest =
      probes.length > 0 && siamese
        ? siamese.search(probes, siamese.neighbours + 2, Math.min(1, shard.size / poolCookies) || 1)
        : [];
    return {
      rankings: plans.map((plan) => this.ranker.rank(plan)),
      neighbours: nearest.map((found, at) => {
        const own = shard.slotOf(probes[at].cookieId);
        return found.filter(({ id }) => id !== own);
      }),
    };
  }

  score({ queries, floor, atLeast }: ScoreRequest): ScoredHits[] {
    return queries.map((wanted) => this.read(wanted, floor, atLeast));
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
    // A preview has no slot, and must leave the shard as it was.
    shard.weigh(hit, query.poolCookies, query.entry.slot !== NO_SLOT);
    return this.describer.describe(query, hit);
  }

  private siblingsOf({ query, slots, logins, read }: Wanted): number[] {
    const { shard } = this;
    const siblings: number[] = [];
    const own = logins.length > 0 ? shard.slotOf(query.entry.cookieId) : undefined;
    for (const login of logins)
      for (const slot of shard.slotsWithLogin(login, MOST_SIBLINGS) ?? [])
        if (slot !== own && !read.includes(slot) && !slots.includes(slot)) siblings.push(slot);
    return siblings;
  }

  private read(wanted: Wanted, floor: number, atLeast: number): ScoredHits {
    const { judge, hit } = this;
    const { records } = this.shard;
    const { query } = wanted;
    const scored: ScoredHits = {
      hits: [],
      tried: 0,
      hopeful: 0,
      siblings: this.siblingsOf(wanted),
      logins: [],
    };
    // A cookie may have left since it was ranked.
    const slots = wanted.slots.filter((slot) => records.has(slot)).concat(scored.siblings);
    const searched = slots.length;
    for (const slot of wanted.fillers)
      if (records.has(slot) && !scored.siblings.includes(slot)) slots.push(slot);
    let { tier } = wanted;
    for (let at = 0; at < wanted.tier; at++) if (!records.has(wanted.slots[at])) tier--;
    records.preload(slots);
    this.siamese?.preload?.(slots);
    if (this.scores.length < 2 * slots.length) this.scores = new Float64Array(2 * slots.length);
    const { scores } = this;
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at];
      scores[at] = -1;
      if (judge.passesOver?.(query, slot)) continue;
      const most = at < searched ? Infinity : BEST_FILLER;
      const score = (scores[at] = Math.min(most, judge.score(query, hit, this.describe(query, slot))));
      if (at < tier) {
        scored.tried++;
        if (score >= SCORE_FLOOR) scored.hopeful++;
      }
      const login = score >= PROMISING ? records.login(slot) : undefined;
      if (login !== undefined) scored.logins.push(login);
    }
    const bar = Math.min(floor, this.leastOfBest(slots.length, atLeast));
    for (let at = 0; at < slots.length; at++) {
      if (scores[at] < bar) continue;
      const slot = slots[at];
      scored.hits.push({
        slot,
        cookieId: records.cookieId(slot),
        events: records.events(slot),
        score: scores[at],
      });
    }
    return scored;
  }

  /** The least of the `most` best among the first scores. */
  private leastOfBest(length: number, most: number): number {
    if (most === 0) return Infinity;
    if (length <= most) return 0;
    const { scores } = this;
    // The second half is room for a copy.
    scores.copyWithin(length, 0, length);
    return Math.max(0, scores.subarray(length, 2 * length).sort()[length - most]);
  }
}
