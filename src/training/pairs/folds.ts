import type { Threads } from '../../scoring/threads.js';
import type { BoostOptions } from '../../support/ml/boosting.js';
import { type Members, type Range, within } from '../../support/ml/committee.js';
import { CompiledLinear, type Linear, type LinearOptions, trainLinear } from '../../support/ml/linear.js';
import { labelAt, type Table, type TableBuilder } from '../../support/ml/table.js';

/**
 * A person's place in [0, 1) follows from their oldest cookie, so it seldom changes. Every model, whatever its
 * size and age, has trees that never saw these people: that is what makes two models comparable.
 */
export const HELD_OUT: Range = [0.8, 1];

/** The last holds all of `HELD_OUT`. */
const THIRDS: Range[] = [
  [0, 0.34],
  [0.34, 0.67],
  [0.67, 1],
];
const FIFTHS: Range[] = [[0, 0.2], [0.2, 0.4], [0.4, 0.6], [0.6, 0.8], HELD_OUT];
/** With fewer labelled cookies than this, a model that lacks a third of them is much worse than the mean of all. */
const FEW = 1500;
/** With more labelled cookies than this, people are plentiful enough to serve one purpose each. */
export const PLENTY = 30_000;
export const LARGE_POOL = 20_000;
/** The most labelled cookies that each of the two stages learns from. */
const MOST_PAIR_COOKIES = 30_000;
const MOST_REHEARSED_COOKIES = 8000;

/** Which people do what. Each fold is the range that one forest leaves out. */
export interface Plan {
  /** Pairs less likely than this skip the trees. A large pool can afford fewer of them, and a shorter search. */
  pruneBelow: number;
  postingBudget: number;
  pairFolds: Range[];
  /** The people whose pair scores are out of sample, and so fit for a rehearsal. */
  rehearsedPeople: Range;
}

export function planFor(labelledCookies: number, cookies: number): Plan {
  const folds = labelledCookies < FEW ? FIFTHS : THIRDS;
  if (labelledCookies <= PLENTY)
    return {
      pruneBelow: cookies > LARGE_POOL ? 0.002 : 0.0005,
      postingBudget: cookies > LARGE_POOL ? 1600 : 3200,
      pairFolds: folds,
      rehearsedPeople: [0, 1],
    };
  const share = Math.min(0.5, MOST_PAIR_COOKIES / labelledCookies);
  return {
    pruneBelow: 0.004,
    postingBudget: 1600,
    pairFolds: [[share, 1]],
    rehearsedPeople: [1 - Math.min(0.5, MOST_REHEARSED_COOKIES / labelledCookies), 1],
  };
}

/** The people of a row. It is left out of a fold that leaves out either. */
export type People = readonly [number, number];

/** A fold's rows. */
function foldTable(rows: TableBuilder<People>, folds: Range[], fold: number): Table {
  const range = folds[fold];
  // A lone fold leaves out most people, so a row stays for its first person alone.
  if (folds.length === 1) return rows.table(([first]) => !within(first, range));
  const table = rows.table(([first, second]) => !within(first, range) && !within(second, range));
  // A negative has two people to be left out by, and a positive has one. Unmended, that would inflate the odds.
  const kept = 1 - (range[1] - range[0]);
  return {
    ...table,
    weights: table.weights?.map((weight, row) => (labelAt(table, row) === false ? weight / kept : weight)),
  };
}

/** Fits each fold's linear model. The folds share most rows, so each starts from the one before. */
export function trainLinears(rows: TableBuilder<People>, folds: Range[], options: LinearOptions): Linear[] {
  let start: Linear | undefined;
  return folds.map((_, fold) => (start = trainLinear(foldTable(rows, folds, fold), { ...options, start })));
}

/** Fits each fold's trees to what its linear model leaves unexplained. */
export function trainCommittee(
  rows: TableBuilder<People>,
  folds: Range[],
  linears: Linear[],
  options: Partial<BoostOptions>,
  threads: Pick<Threads, 'fit'>,
): Promise<Members> {
  const members = folds.map(async (heldOut, fold) => {
    const table = foldTable(rows, folds, fold);
    const linear = linears[fold];
    const compiled = new CompiledLinear(linear);
    const offsets = new Float32Array(table.labels.length).map((_, row) =>
      compiled.logOdds(table.rows, row * table.width),
    );
    return {
      heldOut,
      linear,
      forest: await threads.fit({ ...table, offsets }, { ...options, seed: (options.seed ?? 1) + fold }),
    };
  });
  return Promise.all(members);
}
