import { within } from '../../support/ml/committee.js';
import { LEAST_HOLDERS } from '../../index/background.js';
import { type Entry, mainKeyIndex } from '../../index/entry.js';
import type { Pool } from './pool.js';
import { kindOf, type Kinds } from '../../index/signals/kinds.js';
import { evenSample } from './choose-views.js';
import { HELD_OUT } from './folds.js';

const MOST_PEOPLE = 10_000;
const MOST_COOKIES_A_PERSON = 8;
const MOST_KINDS = 12;
const MOST_VIEWS = 6;
/** The kinds must cover this share of the cookies that have the view. */
const LEAST_COVERAGE = 0.5;
/** A table must tell this much of a true pair, in log-odds, to be worth its time. */
const LEAST_GAIN = 0.01;
/** Each cell starts with this many pairs that say nothing. */
const PRIOR_PAIRS = 5;

type KeyPair = [number, number];

function commonest(pairs: KeyPair[], pool: Pool): number[] {
  const counts = new Map<number, number>();
  for (const key of pairs.flat()) counts.set(key, (counts.get(key) ?? 0) + 1);
  const kept = [...counts]
    .filter(([key, count]) => Math.min(count, pool.holders(key)) >= LEAST_HOLDERS)
    .sort((a, b) => b[1] - a[1] || a[0] - b[0])
    .slice(0, MOST_KINDS);
  const covered = kept.reduce((sum, [, count]) => sum + count, 0);
  return covered >= LEAST_COVERAGE * 2 * pairs.length ? kept.map(([key]) => key) : [];
}

/** `gain` is what the odds tell beyond the view's own features, which see only whether two cookies agree. */
function tabulate(pairs: KeyPair[], keys: number[], crowd: number[]): { odds: number[]; gain: number } {
  const size = keys.length + 1;
  const seen = new Float64Array(size * size);
  const shares = new Float64Array(size);
  for (const pair of pairs) {
    const [a, b] = pair.map((key) => kindOf(keys, key));
    seen[a * size + b] += 0.5;
    seen[b * size + a] += 0.5;
  }
  for (const key of crowd) shares[kindOf(keys, key)] += 1 / crowd.length;
  const cells = Array.from(seen, (count, cell) => {
    const [a, b] = [Math.floor(cell / size), cell % size];
    return { count, byChance: pairs.length * shares[a] * shares[b], same: a === b };
  });
  const [apart, alike] = [false, true].map((wanted) => {
    const group = cells.filter(({ same }) => same === wanted);
    const total = (of: 'count' | 'byChance'): number =>
      group.reduce((sum, cell) => sum + cell[of], PRIOR_PAIRS);
    return total('count') / total('byChance');
  });
  // Chance alone gives about half a unit for each cell.
  let gain = -(size * size) / 2;
  const odds = cells.map(({ count, byChance, same }) => {
    const ratio = (count + PRIOR_PAIRS) / (byChance + PRIOR_PAIRS / (same ? alike : apart));
    // The features can't say that agreeing speaks against a pair.
    if (alike <= apart) gain += count * Math.log(ratio);
    else if (!same) gain += count * Math.log(ratio / apart);
    return Number(Math.log(ratio).toFixed(2)) + 0;
  });
  return { odds, gain: gain / pairs.length };
}

/** A few pairs of each person who is not held out, so that nobody with many cookies decides a cell. */
function truePairsOf(pool: Pool, labelled: readonly Entry[]): Entry[][] {
  const logins = new Set(
    labelled.filter(({ person }) => !within(person, HELD_OUT)).map(({ login = '' }) => login),
  );
  return evenSample([...logins], MOST_PEOPLE).flatMap((login) => {
    const own = evenSample([...pool.withLogin(login)], MOST_COOKIES_A_PERSON);
    return own.slice(1).map((entry, at) => [own[at], entry]);
  });
}

/** Tables for the views with few values in which the true pairs show most of a pattern. */
export function learnKinds(pool: Pool, labelled: readonly Entry[]): Kinds[] {
  const truePairs = truePairsOf(pool, labelled);
  const crowd = evenSample(labelled, MOST_PEOPLE);
  const { length } = pool.views;
  const tables = pool.views.flatMap(({ name, steady }, view) => {
    if (!steady) return [];
    const mainKeys = (entries: Entry[]): number[] =>
      entries.flatMap(({ data }) => {
        const main = mainKeyIndex(data, length, view);
        return main < 0 ? [] : data[2 * length + main];
      });
    const pairs = truePairs.map(mainKeys).filter((pair): pair is KeyPair => pair.length === 2);
    const keys = commonest(pairs, pool);
    return keys.length < 2 ? [] : [{ view: name, keys, ...tabulate(pairs, keys, mainKeys(crowd)) }];
  });
  return tables
    .filter(({ gain }) => gain > LEAST_GAIN)
    .sort((a, b) => b.gain - a.gain)
    .slice(0, MOST_VIEWS)
    .map(({ view, keys, odds }) => ({ view, keys, odds }));
}
