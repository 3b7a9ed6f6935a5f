// A search has three steps, each a call to every shard for a whole batch of cookies. All that passes is plain data, and
// a shard keeps nothing of a search between its steps.
import type { SearchPlan } from '../index/plan.js';
import type { Query } from '../index/query.js';
import type { CountRequest, Counts } from '../index/shard.js';
import type { Ranking } from '../index/tiers.js';
import type { Neighbour } from '../index/vectors/top-list.js';
import type { Probe } from '../index/vectors/vector-index.js';
import type { Candidate, Explanation } from './scorer.js';

export interface ShardSteps {
  /** How many of the shard's cookies hold each key. The sums give exact rarity. */
  count(request: CountRequest): Counts;
  /** The shard's best hits by the cheap ranking, and its nearest Siamese neighbours. */
  rank(request: RankRequest): Ranked;
  /**
   * Scores those of its hits that are among the best of all shards. It is asked again for each further tier, and for
   * the other cookies of the logins of promising hits.
   */
  score(request: ScoreRequest): ScoredHits[];
  /** Outside a search: the evidence on those pairs whose other cookie the shard holds. */
  explain(request: ExplainRequest): (Explanation | undefined)[];
}

export type Step = keyof ShardSteps;
export type RequestOf<Name extends Step> = Parameters<ShardSteps[Name]>[0];
export type AnswerOf<Name extends Step> = ReturnType<ShardSteps[Name]>;

/** One step, with what each shard is sent, by its place. */
export interface Question {
  step: Step;
  requestFor(place: number): unknown;
}

/** Work that yields its questions and is handed every shard's answer, so that shards may be near or far. */
export type Asking<Result> = Generator<Question, Result, unknown[]>;

export function* ask<Name extends Step>(
  step: Name,
  requestFor: (place: number) => RequestOf<Name>,
): Asking<AnswerOf<Name>[]> {
  return (yield { step, requestFor }) as AnswerOf<Name>[];
}

export function answerStep(shard: ShardSteps, step: Step, request: unknown): unknown {
  return shard[step](request as never);
}

/** Does the work on a shard that is the whole pool. */
export function askAlone<Result>(shard: ShardSteps, work: Asking<Result>): Result {
  let next = work.next();
  while (!next.done) next = work.next([answerStep(shard, next.value.step, next.value.requestFor(0))]);
  return next.value;
}

export interface RankRequest {
  poolCookies: number;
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

/** What one shard is to score for one query in one round. */
export interface Wanted {
  query: Query;
  slots: number[];
  /** So many of the first slots are the tier by which it is decided whether to read the next. */
  tier: number;
  /** Their cookies are scored too, unless they are among the slots or have been `read` before. */
  logins: string[];
  read: number[];
  /** Hits past the end of the search, which only fill up a long list. They are scored as hopeless at best. */
  fillers: number[];
}

export interface ScoreRequest {
  queries: Wanted[];
  /** Hits that score less are left out of the answer, but for the best `atLeast` of each query. */
  floor: number;
  atLeast: number;
}

/** A cookie that a query found, with its slot in the shard that holds it. */
export interface Hit extends Candidate {
  slot: number;
}

export interface ScoredHits {
  hits: Hit[];
  /** How many of the tier were scored, and how many of those had any hope. */
  tried: number;
  hopeful: number;
  /** The slots that the logins brought. */
  siblings: number[];
  /** Those of the promising hits. */
  logins: string[];
}

export interface ExplainRequest {
  pairs: { query: Query; otherCookieId: string }[];
  /** Only so many of each pair's strongest. */
  reasons: number;
}
