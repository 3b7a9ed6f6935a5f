import { within } from '../../support/ml/committee.js';
import { Planner, type SearchOptions } from '../../index/plan.js';
import type { Entry } from '../../index/entry.js';
import type { Pool } from './pool.js';
import { countRequest, queriesOf } from '../../index/query.js';
import { Ranker } from '../../index/ranker.js';
import { evenSample } from './choose-views.js';
import { HELD_OUT } from './folds.js';

const MOST_QUERIES = 1000;
/** For each query: so many strangers from its best candidates, and as many from all its hits. */
const STRANGERS = 10;
const STEPS = 40;
const PACE = 0.3;
/** Holds each factor near the others, as strongly as this many queries. */
const PRIOR = 1;

/** The terms of a stranger's score less those of the right cookie's, as pairs of a place and a value. */
type Contest = { places: number[]; values: number[] };

function contestOf(right: Float32Array, wrong: Float32Array): Contest {
  const contest: Contest = { places: [], values: [] };
  for (let place = 0; place < right.length; place++) {
    if (right[place] === wrong[place]) continue;
    contest.places.push(place);
    contest.values.push(wrong[place] - right[place]);
  }
  return contest;
}

/** Logistic regression on contests, by Adagrad on the logs of the factors, so that they stay positive. */
function fit(contests: Contest[], width: number): number[] {
  const logs = new Float64Array(width).fill(Math.log(0.5));
  const squares = new Float64Array(width).fill(1e-9);
  for (let step = 0; step < STEPS; step++) {
    const factors = logs.map(Math.exp);
    const slopes = new Float64Array(width);
    for (const { places, values } of contests) {
      let lead = 0;
      for (let at = 0; at < places.length; at++) lead += factors[places[at]] * values[at];
      const lost = 1 / (1 + Math.exp(-lead)) / (2 * STRANGERS);
      for (let at = 0; at < places.length; at++) slopes[places[at]] += lost * values[at];
    }
    const mean = logs.reduce((sum, log) => sum + log) / width;
    slopes.forEach((sum, place) => {
      const slope = sum * factors[place] + PRIOR * (logs[place] - mean);
      squares[place] += slope * slope;
      logs[place] -= (PACE * slope) / Math.sqrt(squares[place]);
    });
  }
  return Array.from(logs, (log) => Number(Math.min(4, Math.max(0.01, Math.exp(log))).toFixed(3)));
}

/** Views overlap, so a plain sum counts some evidence many times. This learns a factor for each term of the sum. */
export function learnRanking(
  pool: Pool,
  labelled: readonly Entry[],
  options: SearchOptions,
): number[] | undefined {
  const { shard, views } = pool;
  const [planner, ranker] = [new Planner(views, options), new Ranker(shard, options)];
  const teachers = labelled.filter(
    ({ person, login = '' }) => !within(person, HELD_OUT) && pool.withLogin(login).size > 1,
  );
  /** In order of slot, since the order of hits depends on that of the tokens in bags. */
  const sampleOf = (slots: Int32Array): Entry[] =>
    evenSample(slots.sort(), STRANGERS).map((slot) => pool.entries[slot]);
  const slotsOf = (entries: Iterable<Entry>): Int32Array => Int32Array.from(entries, ({ slot }) => slot);
  const contests: Contest[] = [];
  let width = 0;
  for (const entry of evenSample(teachers, MOST_QUERIES)) {
    const [query] = queriesOf([entry], [shard.count(countRequest([entry], views.length))], shard);
    const plan = planner.plan(query);
    const hits = ranker.allHits(plan);
    const partners = slotsOf(pool.withLogin(entry.login ?? '')).filter((slot) => hits.includes(slot));
    if (partners.length === 0) continue;
    const best = ranker.rank(plan).slots.map((slot) => pool.entries[slot]);
    const isStranger = ({ login }: Entry): boolean => login !== entry.login;
    const strangers = [...sampleOf(hits).filter(isStranger), ...sampleOf(slotsOf(best.filter(isStranger)))];
    const rights = sampleOf(partners).map((other) => ranker.termsOf(plan, other));
    strangers.forEach((other, at) =>
      contests.push(contestOf(rights[at % rights.length], ranker.termsOf(plan, other))),
    );
    width = rights[0].length;
  }
  return width === 0 ? undefined : fit(contests, width);
}
