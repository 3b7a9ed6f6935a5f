/** A query's best hits are scored in tiers, best first, up to these totals. */
export const TIERS: readonly number[] = [12, 28, 64];
export const MOST_HITS = TIERS[TIERS.length - 1];

/** For each hit, what orders it among those with one score. Slots follow arrival order, which must not decide anything. */
export interface Ties {
  /** How far apart the two cookies were first seen. */
  distances: number[];
  /** A hash of the hit's id. */
  lots: number[];
}

/** The best hits of one query in one shard, in no order. A shard that is the whole pool leaves the ties empty. */
export interface Ranking extends Ties {
  slots: number[];
  scores: number[];
}

/**
 * How many hits a shard with this share of the pool offers. Cookies go to shards by a hash, so six deviations above its
 * share of the best of all are enough in all but about one search in ten million.
 */
export function hitsWanted(share: number): number {
  if (!(share < 1)) return MOST_HITS;
  const usual = MOST_HITS * share;
  return Math.min(MOST_HITS, Math.ceil(usual + 6 * Math.sqrt(usual * (1 - share))) + 2);
}

/** Those of the tied hits for which there is room. */
export function nearest<Hit>(tied: Hit[], room: number, tiesOf: () => Ties): Hit[] {
  if (tied.length <= room) return tied;
  const { distances, lots } = tiesOf();
  return tied
    .map((_, at) => at)
    .sort((a, b) => distances[a] - distances[b] || lots[a] - lots[b])
    .slice(0, room)
    .map((at) => tied[at]);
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
  const lastTier = cuts.indexOf(lastCut);
  const tied: { place: number; at: number }[] = [];
  let room = MOST_HITS;
  const byShard = rankings.map(({ slots, scores }, place) => {
    const tiers = TIERS.map((): number[] => []);
    for (let at = 0; at < slots.length; at++) {
      if (scores[at] === lastCut) tied.push({ place, at });
      if (scores[at] <= lastCut) continue;
      let tier = 0;
      while (scores[at] < cuts[tier]) tier++;
      tiers[tier].push(slots[at]);
      room--;
    }
    return tiers;
  });
  const tiesOf = (): Ties => ({
    distances: tied.map(({ place, at }) => rankings[place].distances[at]),
    lots: tied.map(({ place, at }) => rankings[place].lots[at]),
  });
  for (const { place, at } of nearest(tied, room, tiesOf))
    byShard[place][lastTier].push(rankings[place].slots[at]);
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
