import type { Linear } from '../../support/ml/linear.js';
import { TableBuilder } from '../../support/ml/table.js';
import type { Entry } from '../../index/entry.js';
import { SAMPLED_FIELDS, type Sampling } from '../../scoring/pair-sampler.js';
import { SCORE_FLOOR } from '../../scoring/scorer.js';
import type { Finders } from '../../scoring/search.js';
import type { Threads } from '../../scoring/threads.js';
import { Comparer } from './comparer.js';
import type { Coverage, Lesson } from './coverage.js';
import type { People, Plan } from './folds.js';
import type { Labels } from './labels.js';
import type { LoginRates } from './login-rates.js';
import type { Pool } from './pool.js';
import type { Sighting } from '../../linking/login-share.js';

export interface RowSource {
  pool: Pool;
  options: Sampling['options'];
  finders: Finders;
  threads: Threads;
  labels: Labels;
  width: number;
  plan: Plan;
}

async function eachPair(
  { pool, options, finders, threads, width }: RowSource,
  queries: readonly Entry[],
  sampling: Omit<Sampling, 'options'>,
  visit: (entry: Entry, other: Entry, pair: { row: Float32Array; chance: number; stride: number }) => void,
): Promise<void> {
  const slots = queries.map(({ slot }) => slot);
  for await (const { pairs, rows } of threads.sample(pool.shard, { ...sampling, options }, finders, slots)) {
    for (let at = 0, start = 0; at < pairs.length; at += SAMPLED_FIELDS, start += width) {
      const pair = { row: rows.subarray(start, start + width), chance: pairs[at + 2], stride: pairs[at + 3] };
      visit(pool.entries[pairs[at]], pool.entries[pairs[at + 1]], pair);
    }
  }
}

async function rowsOf(
  source: RowSource,
  queries: readonly Entry[],
  sampling: Omit<Sampling, 'options'>,
  lessonOf: (same: boolean | undefined, other: Entry) => Lesson | undefined,
): Promise<TableBuilder<People>> {
  const { pool, options, finders, labels, width } = source;
  const rows = new TableBuilder<People>(width);
  await eachPair(source, queries, sampling, (entry, other, { row, stride }) => {
    const lesson = lessonOf(labels.same(entry, other), other);
    if (lesson) rows.add(row, lesson.label, [entry.person, other.person], stride * lesson.weight);
  });
  const comparer = new Comparer(pool, options, finders);
  for (const [entry, other] of labels.ruledApart)
    rows.add(comparer.describe(entry, other), false, [NaN, NaN]);
  return rows;
}

/** The rows for a first, rough model: the queries' labelled partners, and a sample of their labelled strangers. */
export function collectFirstRows(source: RowSource, queries: Entry[]): Promise<TableBuilder<People>> {
  return rowsOf(source, queries, { withAnonymous: false }, (same) =>
    same === undefined ? undefined : { label: same, weight: 1 },
  );
}

/**
 * The rows of the queries' candidates that teach something. The negatives are thus the very pairs that will be met
 * in use: strangers who share something rare. Pairs that the `pruner` gives up are left out, or only `thinned`.
 */
export function collectRows(
  source: RowSource,
  coverage: Coverage,
  queries: Entry[],
  pruner: Linear,
  hopeless: 'left out' | 'thinned' = 'left out',
): Promise<TableBuilder<People>> {
  const rough = { models: [{ linear: pruner }], hopelessBelow: source.plan.pruneBelow, hopeless };
  return rowsOf(source, queries, { withAnonymous: coverage.isSparse, rough }, (same, other) => {
    if (other.login === undefined) return coverage.anonymous(other);
    return same === undefined ? undefined : coverage.labelled(same);
  });
}

/** The queries' candidates, with or without logins, each scored by the fold's model that never saw the query. */
export async function collectSightings(
  source: RowSource,
  queries: Entry[],
  linears: Linear[],
  rates: LoginRates,
): Promise<Sighting[]> {
  const { labels, plan } = source;
  // These models know only labelled strangers, who are at least this share of all.
  const models = linears.map((linear, fold) => ({
    heldOut: plan.pairFolds[fold],
    linear: { ...linear, bias: linear.bias + Math.log(rates.overall) },
  }));
  const rough = { models, hopelessBelow: SCORE_FLOOR, hopeless: 'left out' } as const;
  const sightings: Sighting[] = [];
  await eachPair(source, queries, { withAnonymous: true, rough }, (entry, other, { chance }) => {
    const { cookieId, login = '' } = entry;
    const same = labels.same(entry, other);
    if (same !== undefined || other.login === undefined)
      sightings.push({ cookieId, login, score: chance, rate: rates.of(other), same });
  });
  return sightings;
}
