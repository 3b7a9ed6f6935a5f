import type { Entry } from '../index/entry.js';
import type { HitMemo } from '../index/hit-memo.js';
import { Planner, type SearchOptions } from '../index/plan.js';
import { countRequest, type Query, queriesOf } from '../index/query.js';
import type { Counts, Shard } from '../index/shard.js';
import { TIERS, tiersOf } from '../index/tiers.js';
import type { Neighbour } from '../index/vectors/top-list.js';
import type { Siamese } from './siamese/siamese.js';
import { ask, type Asking, type Hit, type Picks, type ScoredHits } from './steps.js';

/** Where hits come from, besides a search of the inverted index. */
export interface Finders {
  siamese?: Siamese;
  /** It serves only a lone shard. */
  memo?: HitMemo;
}

export interface ScoreRules {
  /** Hits that score less are not returned. */
  floor: number;
  /**
   * A cookie with a login is placed already, and is scored only for others' sake, so its search ends once its hits
   * are hopeless. With this it does not.
   */
  exhaustive?: boolean;
  /** Treat a cookie with a login as one without, so that its partners with logins are no easier to find than the rest. */
  loginBlind?: boolean;
}

/** By shard, the slots of the nearest of all. Those that tie for the last place are all left out. */
function nearestOf(byShard: readonly Neighbour[][], most: number): number[][] {
  const all = byShard.length === 1 ? byShard[0] : byShard.flat().sort((a, b) => b.similarity - a.similarity);
  const bar = Math.max(all[most]?.similarity ?? 0, 0);
  return byShard.map((found) => found.filter(({ similarity }) => similarity > bar).map(({ id }) => id));
}

/** How far the scoring of one query's hits has come. */
interface Reading {
  query: Query;
  // By shard.
  picks: readonly Picks[];
  read: number[][];
  /** The tiers to read next. The neighbours come with the last. */
  from: number;
  to: number;
  hits: Hit[];
  logins: Set<string>;
}

/** By shard. They count as read from now on. */
function nextSlots({ picks, read, from, to }: Reading): number[][] {
  return picks.map(({ tiers, neighbours }, place) => {
    const all = read[place];
    const before = all.length;
    for (const tier of tiers.slice(from, to)) all.push(...tier);
    if (to === TIERS.length) all.push(...neighbours.filter((slot) => !all.includes(slot)));
    return all.slice(before);
  });
}

/** Takes every shard's answer, and returns whether there is more to read. */
function takeIn(reading: Reading, answers: readonly ScoredHits[]): boolean {
  for (const { hits, logins } of answers) {
    reading.hits.push(...hits);
    for (const login of logins) reading.logins.add(login);
  }
  const { to } = reading;
  const hasHope = answers.reduce((sum, { surplus }) => sum + surplus, 0) >= 0;
  [reading.from, reading.to] = hasHope ? [to, to + 1] : [TIERS.length, TIERS.length];
  return to < TIERS.length;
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

  /** By query and shard, the hits that are worth scoring. */
  *rank(queries: readonly Query[]): Asking<Picks[][]> {
    const { siamese, memo } = this.finders;
    const knownNeighbours = siamese && memo?.neighbours(siamese.neighbours);
    const unranked = queries.filter(({ entry }) => !memo?.tiers.has(entry.slot));
    const unprobed = queries.filter(({ entry }) => siamese && !knownNeighbours?.has(entry.slot));
    const probes = siamese && unprobed.length > 0 ? siamese.probesOf(unprobed) : [];
    const request = {
      plans: unranked.map((query) => this.planner.plan(query)),
      probes: probes.map(({ vector, cells }, at) => ({
        vector,
        cells,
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
    unranked.forEach(({ entry }, at) => memo.tiers.set(entry.slot, tiers[at][0]));
    unprobed.forEach(({ entry }, at) => knownNeighbours?.set(entry.slot, nearest[at]));
    return queries.map(({ entry: { slot } }) => [
      { tiers: memo.tiers.get(slot), neighbours: knownNeighbours?.get(slot)[0] ?? [] },
    ]);
  }

  /** The last two steps: each query's scored hits, in no order. */
  *score(queries: readonly Query[], picks: readonly Picks[][], rules: ScoreRules): Asking<Hit[][]> {
    const { floor, exhaustive = false, loginBlind = false } = rules;
    const readings = queries.map((query, at): Reading => {
      const isExhaustive = exhaustive || loginBlind || query.entry.login === undefined;
      const read = picks[at].map((): number[] => []);
      return {
        query,
        picks: picks[at],
        from: 0,
        to: isExhaustive ? TIERS.length : 1,
        read,
        hits: [],
        logins: new Set(),
      };
    });
    for (let open = readings; open.length > 0;) {
      const round = open;
      const slots = round.map(nextSlots);
      const scored = yield* ask('score', (place) => ({
        queries: round.map(({ query }, at) => ({ query, slots: slots[at][place] })),
        floor,
      }));
      open = round.filter((reading, at) =>
        takeIn(
          reading,
          scored.map((answers) => answers[at]),
        ),
      );
    }
    const hits = readings.map((reading) => reading.hits);
    const promising = readings.filter(
      ({ query, logins }) => logins.size > 0 && !(loginBlind && query.entry.login !== undefined),
    );
    if (promising.length === 0) return hits;
    const siblings = yield* ask('siblings', (place) => ({
      queries: promising.map(({ query, logins, read }) => ({
        query,
        logins: [...logins],
        read: read[place],
      })),
      floor,
    }));
    for (const answers of siblings) answers.forEach((found, at) => promising[at].hits.push(...found));
    return hits;
  }
}
