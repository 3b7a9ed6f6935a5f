import type { Entry } from '../index/entry.js';
import type { HitMemo } from '../index/hit-memo.js';
import { Planner, type SearchOptions } from '../index/plan.js';
import { countRequest, type Query, queriesOf } from '../index/query.js';
import type { Counts, Shard } from '../index/shard.js';
import { TIERS, tiersOf } from '../index/tiers.js';
import type { Neighbour } from '../index/vectors/top-list.js';
import type { Siamese } from './siamese/siamese.js';
import { ask, type Asking, type Hit, type Picks, type ScoredHits, type Wanted } from './steps.js';

/** Where hits come from, besides a search of the inverted index. */
export interface Finders {
  siamese?: Siamese;
  /** It serves only a lone shard. */
  memo?: HitMemo;
}

export interface ScoreRules {
  /** Hits that score less are not returned, unless they are needed to make up `atLeast`. */
  floor: number;
  atLeast?: number;
  /** Without this, a search ends once its hits are hopeless. */
  exhaustive?: boolean;
  /** A cookie with a login is not given the siblings of its hits, so that its partners are no easier to find than others'. */
  loginBlind?: boolean;
}

/** By shard, the slots of the nearest of all. Those that tie for the last place are all left out. */
function nearestOf(byShard: readonly Neighbour[][], most: number): number[][] {
  const all = byShard.length === 1 ? byShard[0] : byShard.flat().sort((a, b) => b.similarity - a.similarity);
  const bar = Math.max(all[most]?.similarity ?? 0, 0);
  return byShard.map((found) => found.filter(({ similarity }) => similarity > bar).map(({ id }) => id));
}

/** Unless a search is exhaustive, its next tier is read only while one in so many of the last had any hope. */
const HOPEFUL_ONE_IN = 5;

/** How far the scoring of one query's hits has come. */
class Reading {
  readonly hits: Hit[] = [];
  /** By shard. */
  private readonly read: number[][];
  /** The tiers to read next. The neighbours come with the first. */
  private from = 0;
  private to: number;
  /** The tiers from this one on are to fill up the list. */
  private fillFrom = TIERS.length;
  private readonly wantsFillers: boolean;
  private readonly wantsSiblings: boolean;
  /** Those of the promising hits, of which the first `loginsAsked` have had their cookies scored. */
  private readonly logins: string[] = [];
  private loginsAsked = 0;

  constructor(
    private readonly query: Query,
    private readonly picks: readonly Picks[],
    { atLeast = 0, exhaustive = false, loginBlind = false }: ScoreRules,
  ) {
    this.wantsFillers = atLeast > TIERS[0];
    this.wantsSiblings = !loginBlind || query.entry.login === undefined;
    this.to = exhaustive ? TIERS.length : 1;
    this.read = picks.map(() => []);
  }

  /** By shard. They count as read from now on. */
  next(): Wanted[] {
    const { query, from, to } = this;
    const logins = this.logins.slice(this.loginsAsked);
    this.loginsAsked = this.logins.length;
    return this.picks.map(({ tiers, neighbours }, place) => {
      const read = this.read[place];
      const slots: number[] = [];
      for (let at = from; at < to; at++)
        for (const slot of tiers[at]) if (from === 0 || !read.includes(slot)) slots.push(slot);
      const tier = slots.length;
      if (from === 0) for (const slot of neighbours) if (!slots.includes(slot)) slots.push(slot);
      this.read[place] = read.concat(slots);
      const fillers: number[] = [];
      for (let at = this.fillFrom; at < TIERS.length; at++)
        for (const slot of tiers[at]) if (!read.includes(slot)) fillers.push(slot);
      return { query, slots, tier, logins, read: logins.length > 0 ? read : [], fillers };
    });
  }

  /** Takes every shard's answer, and returns whether there is more to read. */
  takeIn(answers: readonly ScoredHits[]): boolean {
    let [tried, hopeful] = [0, 0];
    answers.forEach((answer, place) => {
      this.hits.push(...answer.hits);
      this.read[place].push(...answer.siblings);
      tried += answer.tried;
      hopeful += answer.hopeful;
      if (this.wantsSiblings)
        for (const login of answer.logins) if (!this.logins.includes(login)) this.logins.push(login);
    });
    const goesOn = this.to < TIERS.length && HOPEFUL_ONE_IN * hopeful >= tried;
    this.fillFrom = this.wantsFillers && !goesOn ? this.to : TIERS.length;
    [this.from, this.to] = goesOn ? [this.to, this.to + 1] : [TIERS.length, TIERS.length];
    return goesOn || this.fillFrom < TIERS.length || this.logins.length > this.loginsAsked;
  }
}

/**
 * The side of a search that asks: it sends each step to every shard, and merges the answers. Training and serving
 * both go through it. The entries are those of its own shard, or of none.
 */
export class Search {
  private readonly planner: Planner;

  constructor(
    private readonly own: Shard,
    options: SearchOptions,
    private readonly finders: Finders,
  ) {
    this.planner = new Planner(own.views, options);
  }

  *counts(entries: readonly Entry[]): Asking<Counts[]> {
    const request = countRequest(entries, this.own.views.length);
    return yield* ask('count', () => request);
  }

  *count(entries: readonly Entry[]): Asking<Query[]> {
    return this.queriesOf(entries, yield* this.counts(entries));
  }

  queriesOf(entries: readonly Entry[], counts: readonly Counts[]): Query[] {
    const queries = queriesOf(entries, counts, this.own);
    for (const query of queries) query.vector = this.finders.siamese?.vectorOf(query.entry);
    return queries;
  }

  /** By query and shard, the hits that are worth scoring. The memo `keeps` them unless they won't be asked for again. */
  *rank(queries: readonly Query[], keeps: boolean = true): Asking<Picks[][]> {
    const { memo } = this.finders;
    const siamese = this.finders.siamese?.neighbours ? this.finders.siamese : undefined;
    const knownNeighbours = siamese && memo?.neighbours(siamese.neighbours);
    const unranked = queries.filter(({ entry }) => !memo?.tiers.has(entry.slot));
    const unprobed = queries.filter(({ entry }) => siamese && !knownNeighbours?.has(entry.slot));
    const probes = siamese && unprobed.length > 0 ? siamese.probesOf(unprobed) : [];
    const request = {
      poolCookies: queries.at(0)?.poolCookies ?? 0,
      plans: unranked.map((query) => this.planner.plan(query)),
      probes: probes.map(({ vector, cells, landmarks }, at) => ({
        vector,
        cells,
        landmarks,
        cookieId: unprobed[at].entry.cookieId,
      })),
    };
    const answers = yield* ask('rank', () => request);
    const tiers = unranked.map((_, at) => tiersOf(answers.map(({ rankings }) => rankings[at])));
    const nearest = unprobed.map((_, at) =>
      nearestOf(
        answers.map(({ neighbours }) => neighbours[at]),
        siamese?.neighbours ?? 0,
      ),
    );
    if (memo === undefined)
      return tiers.map((byShard, at) =>
        byShard.map((own, shard) => ({ tiers: own, neighbours: nearest[at]?.[shard] ?? [] })),
      );
    if (keeps) {
      unranked.forEach(({ entry }, at) => memo.tiers.set(entry.slot, tiers[at][0]));
      unprobed.forEach(({ entry }, at) => knownNeighbours?.set(entry.slot, nearest[at]));
    }
    let [ranked, probed] = keeps ? [unranked.length, unprobed.length] : [0, 0];
    return queries.map((query) => [
      {
        tiers: query === unranked.at(ranked) ? tiers[ranked++][0] : memo.tiers.get(query.entry.slot),
        neighbours:
          (query === unprobed.at(probed) ? nearest[probed++] : knownNeighbours?.get(query.entry.slot))?.[0] ??
          [],
      },
    ]);
  }

  /** Each query's scored hits, in no order. */
  *score(queries: readonly Query[], picks: readonly Picks[][], rules: ScoreRules): Asking<Hit[][]> {
    const { floor, atLeast = 0 } = rules;
    const readings = queries.map((query, at) => new Reading(query, picks[at], rules));
    for (let open = readings; open.length > 0;) {
      const wanted = open.map((reading) => reading.next());
      const scored = yield* ask('score', (place) => ({
        queries: wanted.map((byShard) => byShard[place]),
        floor,
        atLeast,
      }));
      open = open.filter((reading, at) => reading.takeIn(scored.map((answers) => answers[at])));
    }
    return readings.map(({ hits }) => hits);
  }
}
