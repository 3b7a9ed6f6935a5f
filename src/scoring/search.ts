import type { Entry } from '../index/entry.js';
import type { HitMemo } from '../index/hit-memo.js';
import { Planner, type SearchOptions } from '../index/plan.js';
import { countRequest, type Query, queriesOf } from '../index/query.js';
import type { Shard } from '../index/shard.js';
import { tiersOf } from '../index/tiers.js';
import type { Neighbour } from '../index/vectors/top-list.js';
import type { Siamese } from './siamese/siamese.js';
import type { Hit, Picks, ShardSteps } from './steps.js';

/** Where hits come from, besides a search of the inverted index. */
export interface Finders {
  siamese?: Siamese;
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
    /** All of the pool, its own included. A memo serves only a lone shard. */
    private readonly shards: readonly ShardSteps[],
  ) {
    this.planner = new Planner(own.views, options);
  }

  count(entries: readonly Entry[]): Query[] {
    const request = countRequest(entries, this.own.views.length);
    const counts = this.shards.map((shard) => shard.count(request));
    const queries = queriesOf(entries, counts, this.own);
    for (const query of queries) query.vector = this.finders.siamese?.vectorOf(query.entry);
    return queries;
  }

  /** By query and shard, the hits that are worth scoring. */
  rank(queries: readonly Query[]): Picks[][] {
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
    const answers = this.shards.map((shard) => shard.rank(request));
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
  score(queries: readonly Query[], picks: readonly Picks[][], rules: ScoreRules): Hit[][] {
    const { floor, exhaustive = false, loginBlind = false } = rules;
    const scored = this.shards.map((shard, place) =>
      shard.score({
        queries: queries.map((query, at) => ({
          query,
          tiers: picks[at][place].tiers,
          neighbours: picks[at][place].neighbours,
          exhaustive: exhaustive || loginBlind || query.entry.login === undefined,
        })),
        floor,
      }),
    );
    const hits = queries.map((): Hit[] => []);
    const promising: { at: number; logins: string[] }[] = [];
    queries.forEach(({ entry }, at) => {
      const logins = new Set<string>();
      for (const answers of scored) {
        hits[at].push(...answers[at].hits);
        for (const login of answers[at].logins) logins.add(login);
      }
      if (logins.size > 0 && !(loginBlind && entry.login !== undefined))
        promising.push({ at, logins: [...logins] });
    });
    if (promising.length === 0) return hits;
    this.shards.forEach((shard, place) => {
      const asking = promising.map(({ at, logins }) => ({
        query: queries[at],
        logins,
        read: scored[place][at].read,
      }));
      shard
        .siblings({ queries: asking, floor })
        .forEach((found, index) => hits[promising[index].at].push(...found));
    });
    return hits;
  }
}
