import type { SearchOptions } from '../../index/plan.js';
import { POSTING_CAP } from '../../index/postings.js';
import type { Entry } from '../../index/entry.js';
import type { Pool } from './pool.js';
import type { Kinds } from '../../index/signals/kinds.js';
import { evenSample } from './choose-views.js';
import { learnKinds } from './learn-kinds.js';
import { learnRanking } from './learn-ranking.js';

const VIEW_WEIGHT_COOKIES = 4000;

/**
 * By view: how much more often a key turns up in the same person's other cookie than in a stranger's.
 * This is what makes a shared home city count for more than an equally rare shared tracking code.
 */
export function learnViewWeights(pool: Pool, pairs: readonly (readonly Entry[])[]): number[] {
  const views = pool.views.length;
  const sums = Array.from({ length: views }, () => ({ kept: 0.1, possible: 1 }));
  for (const [own, other] of pairs) {
    const theirs = new Set(other.data.subarray(2 * views, other.data[views - 1]));
    for (let view = 0, at = 2 * views; view < views; view++) {
      for (; at < own.data[view]; at++) {
        const byChance = (pool.holders(own.data[at]) - 1) / pool.size;
        if (byChance <= 0) continue;
        sums[view].kept += Number(theirs.has(own.data[at])) - byChance;
        sums[view].possible += 1 - byChance;
      }
    }
  }
  return sums.map(({ kept, possible }) => Number(Math.min(1, Math.max(0.01, kept / possible)).toFixed(3)));
}

/** Fits all that finds and ranks a cookie's candidates in the inverted index. */
export function learnSearch(
  pool: Pool,
  labelled: readonly Entry[],
  postingBudget: number,
  withKinds: boolean,
): SearchOptions & { viewWeights: number[]; kinds: Kinds[]; ranking: number[] | undefined } {
  const pairs = evenSample(labelled, VIEW_WEIGHT_COOKIES).flatMap((entry) => {
    const siblings = [...pool.withLogin(entry.login ?? '')].filter((other) => other !== entry);
    return evenSample(siblings, 2).map((other) => [entry, other]);
  });
  const search = {
    viewWeights: learnViewWeights(pool, pairs),
    postingBudget,
    postingCap: POSTING_CAP,
    kinds: withKinds ? learnKinds(pool, labelled) : [],
  };
  return { ...search, ranking: learnRanking(pool, labelled, search) };
}
