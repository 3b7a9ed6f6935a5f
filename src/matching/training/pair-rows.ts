import { within } from '../../ml/committee.js';
import { logit, sigmoid } from '../../ml/forest.js';
import { CompiledLinear, type Linear } from '../../ml/linear.js';
import { TableBuilder } from '../../ml/table.js';
import type { Entry } from '../pool/entry.js';
import { SCORE_FLOOR } from '../scorer.js';
import type { Comparer } from '../scoring/comparer.js';
import type { Coverage, Lesson } from './coverage.js';
import type { People, Plan } from './folds.js';
import type { Labels } from './labels.js';
import type { LoginRates } from './login-rates.js';
import type { Sighting } from './login-share.js';

const NEGATIVE_STRIDE = 6;
/** Of the pairs that a rough model gives up, one in this many is kept to keep a better one honest. */
const HOPELESS_STRIDE = 30;

export interface RowSource {
  comparer: Comparer;
  labels: Labels;
  width: number;
  plan: Plan;
  /** Without it, only pairs of two labelled cookies are read, as they come. */
  coverage?: Coverage;
}

function lessonOf({ labels, coverage }: RowSource, entry: Entry, other: Entry): Lesson | undefined {
  if (other.login === undefined) return coverage?.anonymous(other);
  const same = labels.same(entry, other);
  return same === undefined ? undefined : (coverage?.labelled(same) ?? { label: same, weight: 1 });
}

/**
 * The rows of the queries' candidates that teach something. The negatives are thus the very pairs that will be met
 * in use: strangers who share something rare. Pairs that the `pruner` gives up are left out, or only `thinned`.
 */
export function collectRows(
  source: RowSource,
  queries: Entry[],
  pruner?: Linear,
  hopeless: 'left out' | 'thinned' = 'left out',
): TableBuilder<People> {
  const rows = new TableBuilder<People>(source.width);
  const pruneBelow = logit(source.plan.pruneBelow);
  const rough = pruner && new CompiledLinear(pruner);
  let skippable = 0;
  source.comparer.compare(queries, {
    labelledOnly: source.coverage?.isSparse !== true,
    loginBlind: source.coverage?.isSparse,
    exhaustive: rough === undefined,
    visit(entry, other, row) {
      const logOdds = rough?.logOdds(row) ?? pruneBelow;
      const isHopeless = logOdds < pruneBelow;
      const lesson = isHopeless && hopeless === 'left out' ? undefined : lessonOf(source, entry, other);
      if (lesson === undefined) return sigmoid(logOdds);
      // Before any pruning, negatives are so many that a sample of them tells as much.
      const stride = lesson.label === true ? 1 : !rough ? NEGATIVE_STRIDE : isHopeless ? HOPELESS_STRIDE : 1;
      if (stride === 1 || ++skippable % stride === 0)
        rows.add(row, lesson.label, [entry.person, other.person], stride * lesson.weight);
      return sigmoid(logOdds);
    },
  });
  for (const [entry, other] of source.labels.ruledApart)
    rows.add(source.comparer.describe(entry, other), false, [NaN, NaN]);
  return rows;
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
