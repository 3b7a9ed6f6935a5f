import { within } from '../../support/ml/committee.js';
import { sigmoid } from '../../support/ml/forest.js';
import { CompiledLinear, type Linear } from '../../support/ml/linear.js';
import { TableBuilder } from '../../support/ml/table.js';
import type { Entry } from '../../index/entry.js';
import { SCORE_FLOOR } from '../../scoring/scorer.js';
import type { Comparer } from './comparer.js';
import type { Coverage, Lesson } from './coverage.js';
import type { People, Plan } from './folds.js';
import type { Labels } from './labels.js';
import type { LoginRates } from './login-rates.js';
import type { Sighting } from '../../linking/login-share.js';

/** Before any model can tell them apart, negatives are so many that one in this many tells as much. */
const NEGATIVE_STRIDE = 6;
/** A negative that a rough model gives less than this chance is kept the more seldom, and weighs the more. */
const EASY = 0.02;
/** The most pairs that one stands for: where it has some hope, and where the rough model gives it up. */
const MOST_EASY_STRIDE = 8;
const HOPELESS_STRIDE = 30;

export interface RowSource {
  comparer: Comparer;
  labels: Labels;
  width: number;
  plan: Plan;
}

function lessonOf(labels: Labels, coverage: Coverage, entry: Entry, other: Entry): Lesson | undefined {
  if (other.login === undefined) return coverage.anonymous(other);
  const same = labels.same(entry, other);
  return same === undefined ? undefined : coverage.labelled(same);
}

function withRulings(rows: TableBuilder<People>, { labels, comparer }: RowSource): TableBuilder<People> {
  for (const [entry, other] of labels.ruledApart)
    rows.add(comparer.describe(entry, other), false, [NaN, NaN]);
  return rows;
}

/** The rows for a first, rough model: the queries' labelled partners, and a sample of their labelled strangers. */
export function collectFirstRows(source: RowSource, queries: Entry[]): TableBuilder<People> {
  const { comparer, labels, width } = source;
  const rows = new TableBuilder<People>(width);
  let strangers = 0;
  comparer.compare(queries, {
    exhaustive: true,
    passesOver(entry, other) {
      const same = labels.same(entry, other);
      return same === undefined || (!same && ++strangers % NEGATIVE_STRIDE !== 0);
    },
    visit(entry, other, row) {
      const same = entry.login === other.login;
      rows.add(row, same, [entry.person, other.person], same ? 1 : NEGATIVE_STRIDE);
      return 0;
    },
  });
  return withRulings(rows, source);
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
): TableBuilder<People> {
  const { comparer, labels, width, plan } = source;
  const rows = new TableBuilder<People>(width);
  const rough = new CompiledLinear(pruner);
  const strideAt = (chance: number): number =>
    chance < plan.pruneBelow ? HOPELESS_STRIDE : Math.max(1, Math.min(MOST_EASY_STRIDE, EASY / chance));
  let owed = 0;
  comparer.compare(queries, {
    passesOver: (_, other) => other.login === undefined && !coverage.isSparse,
    loginBlind: coverage.isSparse,
    visit(entry, other, row) {
      const chance = sigmoid(rough.logOdds(row));
      if (chance < plan.pruneBelow && hopeless === 'left out') return chance;
      const lesson = lessonOf(labels, coverage, entry, other);
      if (lesson === undefined) return chance;
      const stride = lesson.label === true ? 1 : strideAt(chance);
      if ((owed += 1 / stride) < 1) return chance;
      owed--;
      rows.add(row, lesson.label, [entry.person, other.person], stride * lesson.weight);
      return chance;
    },
  });
  return withRulings(rows, source);
}

/** The queries' candidates, with or without logins, each scored by the fold's model that never saw the query. */
export function collectSightings(
  { comparer, labels, plan }: RowSource,
  queries: Entry[],
  linears: Linear[],
  rates: LoginRates,
): Sighting[] {
  const models = linears.map((linear) => new CompiledLinear(linear));
  const sightings: Sighting[] = [];
  comparer.compare(queries, {
    loginBlind: true,
    visit(entry, other, row) {
      const fold = plan.pairFolds.findIndex((range) => within(entry.person, range));
      // These models know only labelled strangers, who are at least this share of all.
      const score = sigmoid(models[Math.max(fold, 0)].logOdds(row) + Math.log(rates.overall));
      const same = labels.same(entry, other);
      if (score >= SCORE_FLOOR && (same !== undefined || other.login === undefined))
        sightings.push({
          cookieId: entry.cookieId,
          login: entry.login ?? '',
          score,
          rate: rates.of(other),
          same,
        });
      return score;
    },
  });
  return sightings;
}
