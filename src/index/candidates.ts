import { type Entry, mainKeyIndex } from './entry.js';
import { MAX_KEYS, type Query } from './query.js';
import { kindOf, type Kinds } from './signals/kinds.js';
import { byteOf, type ScoredLane } from './signatures.js';

/** Candidates come in tiers, best first, up to these totals. */
export const TIERS: readonly number[] = [12, 28, 64];

export interface SearchOptions {
  /** By view, the chance that a person's other cookie also holds a given rare key. */
  viewWeights: readonly number[];
  /** How many postings one search may read. The rarest keys go first. */
  postingBudget: number;
  /** A key held by more cookies than this is not read. */
  postingCap?: number;
  kinds?: readonly Kinds[];
  /** A factor for each term of a hit's score: the keys of each view, agreement in each steady view, and each of the kinds. */
  ranking?: readonly number[];
}

/** Some hits, among which are the best. */
export interface Ranking {
  slots: Int32Array;
  scores: Int32Array;
  /** The least score of each tier. */
  cuts: number[];
}

/** That of the models that name none. */
const FIRST_POSTING_CAP = 256;

/** Views overlap, so agreeing on one counts for only a part of its log-odds. */
const AGREEMENT = 0.5;

/** Scores are whole numbers of these parts of one, so that their sums are exact in any order. */
const SCALE = 1024;
/** Scores are counted in this many buckets, each an eighth wide, to find the best without sorting. */
const BUCKETS = 512;
const BUCKET_SHIFT = 7;
const NO_SCORES = new Int32Array(256);

/** Finds the cookies that share the most telling keys with a query. */
export class CandidateSearch {
  private scores: Int32Array = new Int32Array(0);
  private readonly touched: Int32Array;
  /** The scores of the touched slots. */
  private readonly hitScores: Int32Array;
  private readonly ranked: Int32Array;
  private readonly buckets: Int32Array = new Int32Array(BUCKETS);
  private readonly order: Float64Array;
  /** By the query's key: what sharing it counted for in the last search, before its view's factor. */
  private readonly keyWeights: Int32Array;
  /** For each of the kinds: its lane in the signatures, and by a cookie's kind, the score of each byte there. */
  private readonly kinds: { lane: number; keys: readonly number[]; scores: Int32Array[] }[];

  constructor(
    private readonly query: Query,
    private readonly options: SearchOptions,
  ) {
    this.touched = new Int32Array(3 * options.postingBudget);
    this.hitScores = new Int32Array(this.touched.length);
    this.ranked = new Int32Array(this.touched.length);
    this.order = new Float64Array(query.holders.length);
    this.keyWeights = new Int32Array(query.holders.length);
    const { signatures, viewNames } = query.pool;
    this.kinds = (options.kinds ?? []).map((kinds, at) => ({
      lane: signatures.views.indexOf(viewNames.indexOf(kinds.view)),
      keys: kinds.keys,
      scores: scoresByByte(kinds, this.factor(viewNames.length + signatures.views.length + at)),
    }));
  }

  /** The best candidates, in tiers. Equals share a tier. */
  find({ slots, scores, cuts }: Ranking = this.rank(), own: Entry = this.query.entry): Entry[][] {
    const { entries } = this.query.pool;
    const tiers = TIERS.map((): Entry[] => []);
    let tied: Entry[] = [];
    const lastCut = cuts[cuts.length - 1];
    let room = TIERS[TIERS.length - 1];
    for (let at = 0; at < slots.length; at++) {
      const score = scores[at];
      const entry = score >= lastCut ? entries[slots[at]] : undefined;
      if (entry === undefined) continue;
      if (score === lastCut) {
        tied.push(entry);
        continue;
      }
      let tier = 0;
      while (score < cuts[tier]) tier++;
      tiers[tier].push(entry);
      room--;
    }
    // Slots follow arrival order, which must not decide anything.
    if (tied.length > room) {
      const { firstSeen } = own;
      tied = tied
        .map((entry) => ({ entry, distance: Math.abs(entry.firstSeen - firstSeen) }))
        .sort((a, b) => a.distance - b.distance || (a.entry.cookieId < b.entry.cookieId ? -1 : 1))
        .map(({ entry }) => entry);
    }
    tiers[cuts.indexOf(lastCut)].push(...tied.slice(0, room));
    return tiers;
  }

  /** The best hits of a search, for a later `find`, by when their entries must be in the pool. */
  ranking(): Ranking {
    const { slots, scores, cuts } = this.rank();
    return { slots: slots.slice(), scores: scores.slice(), cuts };
  }

  /** The keys whose lists a search would read. */
  keysToRead(): number[] {
    const { entry, pool } = this.query;
    return Array.from(this.plan(), (packed) => entry.data[2 * pool.views.length + (packed & (MAX_KEYS - 1))]);
  }

  /** The slot of every cookie that shares a key which the search reads. */
  hits(): Int32Array {
    const slots = this.touched.slice(0, this.accumulate());
    for (let at = 0; at < slots.length; at++) this.scores[slots[at]] = 0;
    return slots;
  }

  /** The terms of a hit's score in the last search, in the order of `ranking`. It is slow, and meant for training. */
  termsOf({ data, slot }: Entry): Float32Array {
    const { query } = this;
    const { views, signatures } = query.pool;
    const ofKeys = views.map(() => 0);
    for (let at = 2 * views.length; at < data[views.length - 1]; at++) {
      const index = query.indexOf(data[at]);
      if (index >= 0) ofKeys[query.view[index]] += this.keyWeights[index];
    }
    const agreed = this.agreementWeights().map((weight, lane) =>
      signatures.byteAt(slot, lane) === signatures.byteAt(query.entry.slot, lane) ? weight : 0,
    );
    const ofKinds = this.kindScores().map(([lane, byByte]) => byByte[signatures.byteAt(slot, lane)]);
    return new Float32Array([...ofKeys, ...agreed, ...ofKinds].map((term) => term / SCALE));
  }

  /** Valid until the next search. */
  private rank(): Ranking {
    const found = this.accumulate();
    const { scores, touched, hitScores: hits, ranked } = this;
    const { signatures } = this.query.pool;
    for (let at = 0; at < found; at++) {
      hits[at] = scores[touched[at]];
      scores[touched[at]] = 0;
    }
    if (found > TIERS[0]) {
      const [own, slots] = [this.query.entry.slot, touched.subarray(0, found)];
      signatures.addScores(own, this.agreementWeights(), this.kindScores(), slots, hits);
    }
    const kept = this.keepBest(found, TIERS[TIERS.length - 1]);
    ranked.set(hits.subarray(0, kept));
    const cuts = TIERS.map(() => 0);
    for (let tier = TIERS.length - 1, length = kept; tier >= 0; tier--) {
      if (found > TIERS[tier]) cuts[tier] = nthLargest(ranked, length, TIERS[tier]);
      length = Math.min(length, TIERS[tier]);
    }
    return { slots: touched.subarray(0, kept), scores: hits.subarray(0, kept), cuts };
  }

  private factor(term: number): number {
    return this.options.ranking?.[term] ?? 1;
  }

  private kindScores(): ScoredLane[] {
    const { entry, pool } = this.query;
    const views = pool.views.length;
    return this.kinds.map(({ lane, keys, scores }) => {
      const main = mainKeyIndex(entry.data, views, pool.signatures.views[lane]);
      return [lane, main < 0 ? NO_SCORES : scores[kindOf(keys, entry.data[2 * views + main])]];
    });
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

  /** Common keys find nobody, but agreeing on them tells apart the many who share one rare key by chance. */
  private agreementWeights(): number[] {
    const { query } = this;
    const { viewWeights } = this.options;
    return query.pool.signatures.views.map((view, lane) => {
      const index = mainKeyIndex(query.entry.data, viewWeights.length, view);
      if (index < 0) return 0;
      const kept = Math.min(viewWeights[view], 0.95);
      const odds = kept / (1 - kept) / Math.max(Math.exp(-query.idf[index]), 1 / 256);
      return Math.round(SCALE * AGREEMENT * this.factor(viewWeights.length + lane) * Math.log1p(odds));
    });
  }

  /** Chooses the keys to read, rarest first, and weighs them. Each key's index is in the low bits of its number. */
  private plan(): Float64Array {
    const { query } = this;
    const { viewWeights, postingBudget, postingCap = FIRST_POSTING_CAP } = this.options;
    const listedKeys = new Int32Array(viewWeights.length);
    let listed = 0;
    for (let index = 0; index < query.count; index++) {
      this.keyWeights[index] = 0;
      if (query.listAt[index] < 0 || query.holders[index] > postingCap) continue;
      this.order[listed++] = query.holders[index] * MAX_KEYS + index;
      listedKeys[query.view[index]]++;
    }

    let chosen = 0;
    let read = 0;
    let lastHolders = 0;
    for (const packed of this.order.subarray(0, listed).sort()) {
      const index = packed & (MAX_KEYS - 1);
      const holders = query.holders[index];
      // Keys of equal rarity stand or fall together, as their order in a bag is that of arrival.
      if ((read >= postingBudget && holders > lastHolders) || read + holders > this.touched.length) break;
      lastHolders = holders;
      read += holders;
      const view = query.view[index];
      this.keyWeights[index] = keyWeight(viewWeights[view], holders, listedKeys[view]);
      chosen++;
    }
    return this.order.subarray(0, chosen);
  }

  private accumulate(): number {
    const { query, touched } = this;
    const { postings, entries } = query.pool;
    if (this.scores.length < entries.length) this.scores = new Int32Array(2 * entries.length);
    const { scores } = this;
    const { arena } = postings;
    const own = query.entry.slot;
    scores[own] = 1;
    let found = 0;
    for (const packed of this.plan()) {
      const index = packed & (MAX_KEYS - 1);
      const holders = query.holders[index];
      const weight = Math.ceil(this.keyWeights[index] * this.factor(query.view[index])) | 0;
      for (let at = query.listAt[index], end = at + holders; at < end; at++) {
        const slot = arena[at];
        const before = scores[slot];
        touched[found] = slot;
        found = (found + ((before - 1) >>> 31)) | 0;
        scores[slot] = (before + weight) | 0;
      }
    }
    scores[own] = 0;
    return found;
  }
}

/**
 * Rises with the odds that another holder is the same person. Keys of one view tend to be shared
 * together, so each counts for less where there are many.
 */
function keyWeight(viewWeight: number, holders: number, keysInView: number): number {
  return Math.ceil((SCALE * Math.log1p((100 * viewWeight) / (holders - 1))) / Math.sqrt(keysInView));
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

/** Quickselect. Reorders the first `length` values. */
function nthLargest(values: Int32Array, length: number, n: number): number {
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
