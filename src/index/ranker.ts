import type { Entry } from './entry.js';
import { MOST_OVER_BUDGET, SCALE, type SearchOptions, type SearchPlan } from './plan.js';
import type { Shard } from './shard.js';
import { kindOf, type Kinds } from './signals/kinds.js';
import { byteOf, type ScoredLane } from './signatures.js';
import { byNearness, MOST_HITS, nthLargest, type Ranking } from './tiers.js';

/** Scores are counted in this many buckets, each an eighth wide, to find the best without sorting. */
const BUCKETS = 512;
const BUCKET_SHIFT = 7;
const NO_SCORES = new Int32Array(256);

/** Finds the cookies of a shard that share the most telling keys with a query. */
export class Ranker {
  /** By slot. It is all zeros between searches. */
  private scores: Int32Array = new Int32Array(0);
  private readonly touched: Int32Array;
  /** The scores of the touched slots. */
  private readonly hitScores: Int32Array;
  private readonly ranked: Int32Array;
  private readonly buckets: Int32Array = new Int32Array(BUCKETS);
  /** For each of the kinds: its lane in the signatures, and by a query's kind, the score of each byte there. */
  private readonly kinds: { lane: number; scores: Int32Array[] }[];

  constructor(
    private readonly shard: Shard,
    { postingBudget, kinds = [], ranking }: SearchOptions,
  ) {
    this.touched = new Int32Array(MOST_OVER_BUDGET * postingBudget);
    this.hitScores = new Int32Array(this.touched.length);
    this.ranked = new Int32Array(this.touched.length);
    const { signatures, views } = shard;
    this.kinds = kinds.map((one, at) => ({
      lane: signatures.views.findIndex((view) => views[view].name === one.view),
      scores: scoresByByte(one, ranking?.[views.length + signatures.views.length + at] ?? 1),
    }));
  }

  rank(plan: SearchPlan): Ranking {
    const { touched, hitScores: hits, ranked } = this;
    const { records, signatures } = this.shard;
    const found = this.accumulate(plan);
    signatures.addScores(
      plan.signature,
      plan.agreements,
      this.kindScores(plan),
      touched.subarray(0, found),
      hits,
    );
    const kept = this.keepBest(found, MOST_HITS);
    ranked.set(hits.subarray(0, kept));
    const cut = found > MOST_HITS ? nthLargest(ranked, kept, MOST_HITS) : 0;

    const distanceOf = (slot: number): number => Math.abs(records.firstSeen(slot) - plan.firstSeen);
    const [slots, scores, tied]: number[][] = [[], [], []];
    for (let at = 0; at < kept; at++) {
      if (hits[at] === cut) tied.push(touched[at]);
      if (hits[at] <= cut) continue;
      slots.push(touched[at]);
      scores.push(hits[at]);
    }
    const room = MOST_HITS - slots.length;
    const chosen =
      tied.length <= room
        ? tied
        : tied
            .map((slot) => ({ slot, distance: distanceOf(slot), cookieId: records.cookieId(slot) }))
            .sort(byNearness)
            .slice(0, room)
            .map(({ slot }) => slot);
    for (const slot of chosen) {
      slots.push(slot);
      scores.push(cut);
    }
    const merged = plan.poolCookies > this.shard.size ? slots : [];
    return {
      slots,
      scores,
      distances: merged.map(distanceOf),
      cookieIds: merged.map((slot) => records.cookieId(slot)),
    };
  }

  /** The slot of every cookie that holds one of the plan's keys. */
  allHits(plan: SearchPlan): Int32Array {
    return this.touched.slice(0, this.accumulate(plan));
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

  /** Moves to the front some hits among which are the `most` best, and returns how many. */
  private keepBest(found: number, most: number): number {
    const { buckets, hitScores: hits, touched } = this;
    buckets.fill(0);
    for (let at = 0; at < found; at++) buckets[Math.min(hits[at] >> BUCKET_SHIFT, BUCKETS - 1)]++;
    let bucket = BUCKETS;
    for (let better = 0; better < most && bucket > 0;) better += buckets[--bucket];
    const bar = bucket << BUCKET_SHIFT;
    let kept = 0;
    for (let at = 0; at < found; at++) {
      if (hits[at] < bar) continue;
      hits[kept] = hits[at];
      touched[kept++] = touched[at];
    }
    return kept;
  }

  /** Puts the hits in `touched` and the weights of the keys that they share in `hitScores`, and returns how many. */
  private accumulate({ cookieId, keys, weights }: SearchPlan): number {
    const { shard, touched, hitScores } = this;
    // The last place stands in for the query's own slot, if the shard does not hold it.
    const { slots: end } = shard.records;
    if (this.scores.length <= end) this.scores = new Int32Array(Math.ceil(1.5 * end) + 1);
    const { scores } = this;
    const own = shard.slotOf(cookieId) ?? end;
    scores[own] = 1;
    let found = 0;
    for (let index = 0; index < keys.length; index++) {
      const slots = shard.postings.slotsOf(keys[index]);
      // The list may have grown since it was counted.
      if (found + slots.length > touched.length) break;
      found = addWeight(slots, weights[index], scores, touched, found);
    }
    scores[own] = 0;
    for (let at = 0; at < found; at++) {
      hitScores[at] = scores[touched[at]];
      scores[touched[at]] = 0;
    }
    return found;
  }
}

/** Adds the slots that had no score to the `found` in `touched`, without a branch, and returns their new number. */
function addWeight(
  slots: Int32Array,
  weight: number,
  scores: Int32Array,
  touched: Int32Array,
  found: number,
): number {
  for (let at = 0; at < slots.length; at++) {
    const slot = slots[at];
    const before = scores[slot];
    touched[found] = slot;
    found = (found + ((before - 1) >>> 31)) | 0;
    scores[slot] = (before + weight) | 0;
  }
  return found;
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
