import { mainKeyIndex, MAX_KEYS } from './entry.js';
import type { Query } from './query.js';
import { kindOf, type Kinds } from './signals/kinds.js';
import type { View } from './signals/view.js';
import { byteOf, steadyViews } from './signatures.js';

export interface SearchOptions {
  /** By view, the chance that a person's other cookie also holds a given rare key. */
  viewWeights: readonly number[];
  /** How many postings one search should read, in all shards together. The rarest keys go first. */
  postingBudget: number;
  /** A key held by more cookies than this is not read. */
  postingCap?: number;
  kinds?: readonly Kinds[];
  /** A factor for each term of a hit's score: the keys of each view, agreement in each steady view, and each of the kinds. */
  ranking?: readonly number[];
}

/** What every shard is told of a query, to rank its hits by. */
export interface SearchPlan {
  cookieId: string;
  firstSeen: number;
  poolCookies: number;
  /** The keys to read, rarest first, and what sharing each counts for. */
  keys: number[];
  weights: number[];
  /** By steady view: the query's byte of signature, and what agreeing with it counts for. */
  signature: number[];
  agreements: number[];
  /** For each of the model's kinds: which the query is of, or -1. */
  kinds: number[];
}

/** Scores are whole numbers of these parts of one, so that their sums are exact in any order. */
export const SCALE = 1024;
/** Keys of equal rarity may take a search past its budget, but never by more than this factor. */
export const MOST_OVER_BUDGET = 3;

/** That of the models that name none. */
const FIRST_POSTING_CAP = 256;
/** Views overlap, so agreeing on one counts for only a part of its log-odds. */
const AGREEMENT = 0.5;

/** Chooses what a search reads, from the counts of the whole pool. Each shard then reads its own part of that. */
export class Planner {
  private readonly steady: number[];
  private readonly kinds: { view: number; keys: readonly number[] }[];
  /** By view: the most holders of a key that may be read. */
  private readonly caps: number[];
  /** Each key's holders, and its index in the low bits. */
  private readonly order = new Float64Array(MAX_KEYS);
  private readonly viewOf = new Uint8Array(MAX_KEYS);
  private readonly listedKeys: Int32Array;

  constructor(
    views: readonly View[],
    private readonly options: SearchOptions,
  ) {
    const { kinds = [], postingCap = FIRST_POSTING_CAP } = options;
    this.steady = steadyViews(views);
    this.kinds = kinds.map(({ view, keys }) => ({
      view: views.findIndex(({ name }) => name === view),
      keys,
    }));
    this.caps = views.map(({ common, mostHolders = Infinity }) =>
      common ? 0 : Math.min(mostHolders, postingCap),
    );
    this.listedKeys = new Int32Array(views.length);
  }

  plan(query: Query): SearchPlan {
    const { cookieId, firstSeen, data } = query.entry;
    const views = this.caps.length;
    const plan: SearchPlan = {
      cookieId,
      firstSeen,
      poolCookies: query.poolCookies,
      keys: [],
      weights: [],
      signature: [],
      agreements: [],
      kinds: [],
    };
    this.chooseKeys(query, plan);
    this.steady.forEach((view, lane) => {
      const main = mainKeyIndex(data, views, view);
      plan.signature.push(main < 0 ? 0 : byteOf(data[2 * views + main]));
      plan.agreements.push(main < 0 ? 0 : this.agreementWeight(view, lane, query.idf[main]));
    });
    for (const { view, keys } of this.kinds) {
      const main = mainKeyIndex(data, views, view);
      plan.kinds.push(main < 0 ? -1 : kindOf(keys, data[2 * views + main]));
    }
    return plan;
  }

  private chooseKeys({ entry: { data }, holders }: Query, { keys, weights }: SearchPlan): void {
    const { caps, order, viewOf, listedKeys } = this;
    const { viewWeights, postingBudget, ranking } = this.options;
    const keysAt = 2 * caps.length;
    let listed = 0;
    listedKeys.fill(0);
    for (let view = 0, index = 0; view < caps.length; view++) {
      for (; keysAt + index < data[view]; index++) {
        if (holders[index] < 2 || holders[index] > caps[view]) continue;
        order[listed++] = holders[index] * MAX_KEYS + index;
        viewOf[index] = view;
        listedKeys[view]++;
      }
    }

    let read = 0;
    let lastHeld = 0;
    for (const packed of order.subarray(0, listed).sort()) {
      const index = packed & (MAX_KEYS - 1);
      const [held, view] = [holders[index], viewOf[index]];
      // Keys of equal rarity stand or fall together, as their order in a bag is that of arrival.
      if ((read >= postingBudget && held > lastHeld) || read + held > MOST_OVER_BUDGET * postingBudget) break;
      lastHeld = held;
      read += held;
      keys.push(data[keysAt + index]);
      weights.push(
        Math.ceil(keyWeight(viewWeights[view], held, listedKeys[view]) * (ranking?.[view] ?? 1)) | 0,
      );
    }
  }

  /** Common keys find nobody, but agreeing on them tells apart the many who share one rare key by chance. */
  private agreementWeight(view: number, lane: number, idf: number): number {
    const { viewWeights, ranking } = this.options;
    const kept = Math.min(viewWeights[view], 0.95);
    const odds = kept / (1 - kept) / Math.max(Math.exp(-idf), 1 / 256);
    return Math.round(SCALE * AGREEMENT * (ranking?.[viewWeights.length + lane] ?? 1) * Math.log1p(odds));
  }
}

/**
 * Rises with the odds that another holder is the same person. Keys of one view tend to be shared
 * together, so each counts for less where there are many.
 */
function keyWeight(viewWeight: number, holders: number, keysInView: number): number {
  return Math.ceil((SCALE * Math.log1p((100 * viewWeight) / (holders - 1))) / Math.sqrt(keysInView));
}
