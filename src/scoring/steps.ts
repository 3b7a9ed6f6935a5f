// A search has four steps, each a call to every shard for a whole batch of cookies. All that passes is plain data, and
// a shard keeps nothing of a search between its steps.
import type { SearchPlan } from '../index/plan.js';
import type { Query } from '../index/query.js';
import type { CountRequest, Counts } from '../index/shard.js';
import type { Ranking } from '../index/tiers.js';
import type { Neighbour } from '../index/vectors/top-list.js';
import type { Probe } from '../index/vectors/vector-index.js';
import type { Candidate } from './scorer.js';

export interface ShardSteps {
  /** How many of the shard's cookies hold each key. The sums give exact rarity. */
  count(request: CountRequest): Counts;
  /** The shard's best hits by the cheap ranking, and its nearest Siamese neighbours. */
  rank(request: RankRequest): Ranked;
  /** Scores those of its hits that are among the best of all shards. */
  score(request: ScoreRequest): ScoredHits[];
  /** Scores the other cookies of the logins of promising hits. */
  siblings(request: SiblingsRequest): Hit[][];
}

export interface RankRequest {
  plans: SearchPlan[];
  /** The cookie of a probe is not its own neighbour. */
  probes: (Probe & { cookieId: string })[];
}

export interface Ranked {
  rankings: Ranking[];
  /** For each probe, the nearest first. */
  neighbours: Neighbour[][];
}

/** The slots that one shard is to score for one query. */
export interface Picks {
  tiers: number[][];
  neighbours: number[];
}

export interface ScoreRequest {
  queries: (Picks & {
    query: Query;
    /** Read every tier, hope or none. */
    exhaustive: boolean;
  })[];
  /** Hits that score less are left out of the answer. */
  floor: number;
}

/** A cookie that a query found, with its slot in the shard that holds it. */
export interface Hit extends Candidate {
  slot: number;
}

export interface ScoredHits {
  hits: Hit[];
  /** The slots that were looked at. */
  read: number[];
  /** Those of the promising hits. */
  logins: string[];
}

export interface SiblingsRequest {
  queries: { query: Query; logins: string[]; read: number[] }[];
  floor: number;
}
