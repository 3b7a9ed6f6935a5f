/** A query's best hits are scored in tiers, best first, up to these totals. */
export const TIERS: readonly number[] = [12, 28, 64];
export const MOST_HITS = TIERS[TIERS.length - 1];

/** The best hits of one query in one shard, in no order. */
export interface Ranking {
  slots: number[];
  scores: number[];
  /** Each hit's `Tie`, for the merge with other shards. A shard that is the whole pool leaves these empty. */
  distances: number[];
  cookieIds: string[];
}

export interface Tie {
  /** How far apart the two cookies were first seen. */
  distance: number;
  cookieId: string;
}

/** The order among hits with one score. Slots follow arrival order, which must not decide anything. */
export function byNearness(a: Tie, b: Tie): number {
  return a.distance - b.distance || (a.cookieId < b.cookieId ? -1 : 1);
}

let merged = new Int32Array(0);

/** The least score of each tier. */
function cutsOf(rankings: readonly Ranking[]): number[] {
  if (merged.length < MOST_HITS * rankings.length) merged = new Int32Array(MOST_HITS * rankings.length);
  let length = 0;
  for (const { scores } of rankings) for (const score of scores) merged[length++] = score;
  const cuts = TIERS.map(() => 0);
  for (let tier = TIERS.length - 1; tier >= 0; tier--) {
    if (length <= TIERS[tier]) continue;
    cuts[tier] = nthLargest(merged, length, TIERS[tier]);
    length = TIERS[tier];
  }
  return cuts;
}

/** By shard and tier, the slots of the hits that are among the best of all shards. Equals share a tier. */
export function tiersOf(rankings: readonly Ranking[]): number[][][] {
  const cuts = cutsOf(rankings);
  const lastCut = cuts[cuts.length - 1];
  const tied: (Tie & { tier: number[]; slot: number })[] = [];
  let room = MOST_HITS;
  const byShard = rankings.map(({ slots, scores, distances, cookieIds }) => {
    const tiers = TIERS.map((): number[] => []);
    for (let at = 0; at < slots.length; at++) {
      if (scores[at] < lastCut) continue;
      let tier = 0;
      while (scores[at] < cuts[tier]) tier++;
      if (scores[at] === lastCut)
        tied.push({ tier: tiers[tier], slot: slots[at], distance: distances[at], cookieId: cookieIds[at] });
      else {
        tiers[tier].push(slots[at]);
        room--;
      }
    }
    return tiers;
  });
  for (const { tier, slot } of tied.sort(byNearness).slice(0, room)) tier.push(slot);
  return byShard;
}

/** Quickselect. Reorders the first `length` values. */
export function nthLargest(values: Int32Array, length: number, n: number): number {
  const wanted = n - 1;
  let low = 0;
  let high = length - 1;
  while (low < high) {
    const pivot = values[wanted];
    let left = low;
    let right = high;
    while (left <= right) {
      while (values[left] > pivot) left++;
      while (values[right] < pivot) right--;
      if (left > right) break;
      const value = values[left];
      values[left++] = values[right];
      values[right--] = value;
    }
    if (right < wanted) low = left;
    if (wanted < left) high = right;
  }
  return values[wanted];
}
