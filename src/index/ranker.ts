import { type Entry, NO_SLOT } from './entry.js';
import { addByteScores, gatherHits, hits, keepBest } from './hits.js';
import { MOST_OVER_BUDGET, SCALE, type SearchOptions, type SearchPlan } from './plan.js';
import type { Shard } from './shard.js';
import { kindOf, type Kinds } from './signals/kinds.js';
import { byteOf, type ScoredLane } from './signatures.js';
import { hitsWanted, nearest, nthLargest, type Ranking } from './tiers.js';

const NO_SCORES = new Int32Array(256);

/** Finds the cookies of a shard that share the most telling keys with a query. */
export class Ranker {
  private readonly mostPostings: number;
  /** A copy of the best hits' scores, to select from. */
  private readonly ranked: Int32Array;
  /** For each of the kinds: its lane in the signatures, and by a query's kind, the score of each byte there. */
  private readonly kinds: { lane: number; scores: Int32Array[] }[];

  constructor(
    private readonly shard: Shard,
    { postingBudget, kinds = [], ranking }: SearchOptions,
  ) {
    this.mostPostings = MOST_OVER_BUDGET * postingBudget;
    this.ranked = new Int32Array(this.mostPostings);
    const { signatures, views } = shard;
    this.kinds = kinds.map((one, at) => ({
      lane: signatures.views.findIndex((view) => views[view].name === one.view),
      scores: scoresByByte(one, ranking?.[views.length + signatures.views.length + at] ?? 1),
    }));
  }

  rank(plan: SearchPlan): Ranking {
    const { ranked } = this;
    const { records, signatures, size } = this.shard;
    const found = this.gather(plan);
    const table = signatures.scoresOf(plan.signature, plan.agreements, this.kindScores(plan));
    addByteScores(found, signatures.bytes, signatures.words, table);
    const most = hitsWanted(size / plan.poolCookies);
    const kept = keepBest(found, most);
    for (let at = 0; at < kept; at++) ranked[at] = hits.scores[at];
    const cut = found > most ? nthLargest(ranked, kept, most) : 0;

    const slots: number[] = [];
    const scores: number[] = [];
    const tied: number[] = [];
    for (let at = 0; at < kept; at++) {
      if (hits.scores[at] === cut) tied.push(hits.slots[at]);
      if (hits.scores[at] <= cut) continue;
      slots.push(hits.slots[at]);
      scores.push(hits.scores[at]);
    }
    for (const slot of nearest(tied, most - slots.length, () => records.tiesOf(tied, plan.firstSeen))) {
      slots.push(slot);
      scores.push(cut);
    }
    const { distances, lots } = records.tiesOf(plan.poolCookies > size ? slots : [], plan.firstSeen);
    return { slots, scores, distances, lots };
  }

  /** The slot of every cookie that holds one of the plan's keys. */
  allHits(plan: SearchPlan): Int32Array {
    return hits.slots.slice(0, this.gather(plan));
  }

  /** The terms of a hit's score, in the order of `SearchOptions.ranking`. It is slow, and meant for training. */
  termsOf(plan: SearchPlan, { data, slot }: Entry): Float32Array {
    const { views, signatures } = this.shard;
    const ofKeys = views.map(() => 0);
    for (let view = 0, at = 2 * views.length; view < views.length; view++)
      for (; at < data[view]; at++) {
        const index = plan.keys.indexOf(data[at]);
        if (index >= 0) ofKeys[view] += plan.weights[index];
      }
    const agreed = plan.agreements.map((weight, lane) =>
      signatures.byteAt(slot, lane) === plan.signature[lane] ? weight : 0,
    );
    const ofKinds = this.kindScores(plan).map(([lane, byByte]) => byByte[signatures.byteAt(slot, lane)]);
    return new Float32Array([...ofKeys, ...agreed, ...ofKinds].map((term) => term / SCALE));
  }

  private kindScores({ kinds }: SearchPlan): ScoredLane[] {
    return this.kinds.map(({ lane, scores }, at) => [lane, kinds[at] < 0 ? NO_SCORES : scores[kinds[at]]]);
  }

  /** Fills `hits` with the holders of the plan's keys and the weights of those that they share, and returns how many. */
  private gather({ cookieId, keys, weights }: SearchPlan): number {
    const { shard } = this;
    const lists: Int32Array[] = [];
    let room = this.mostPostings;
    for (const key of keys) {
      const list = shard.postings.slotsOf(key);
      // The list may have grown since it was counted.
      if ((room -= list.length) < 0) break;
      lists.push(list);
    }
    return gatherHits(lists, weights, shard.slotOf(cookieId) ?? NO_SLOT);
  }
}

/** By a cookie's kind, a score for each byte of another's signature. None is negative, as the buckets need. */
function scoresByByte({ keys, odds }: Kinds, factor: number): Int32Array[] {
  const size = keys.length + 1;
  const bytes = keys.map(byteOf);
  return Array.from({ length: size }, (_, kind) => {
    const row = odds.slice(kind * size, (kind + 1) * size);
    const least = Math.min(...row);
    return NO_SCORES.map((__, byte) => SCALE * factor * (row[kindOf(bytes, byte)] - least));
  });
}
