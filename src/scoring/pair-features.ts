import {
  type Entry,
  frequencyAt,
  mainKeyIndex,
  MAX_KEYS,
  meanAt,
  NORM_SCALE,
  SCALAR_COUNT,
  SCALARS,
} from '../index/entry.js';
import type { Query } from '../index/query.js';
import type { Cursor } from '../index/records.js';
import { kindOf, type Kinds } from '../index/signals/kinds.js';
import type { View } from '../index/signals/view.js';

export interface Feature {
  name: string;
  /** The view or trait under which its contribution is reported. */
  group: string;
  /** 1 if more of it can only speak for a match, -1 if only against, 0 if either. */
  direction: number;
  /** For a quantity without bounds: the value at which it has half its effect on the linear model. */
  halfway?: number;
}

/** Compared whole, outside any view. Every one is the same from either side of a pair. */
const TRAITS: readonly Feature[] = [
  { name: 'fused', group: 'overall', direction: 1 },
  { name: 'viewsShared', group: 'overall', direction: 1 },
  { name: 'fewerEvents', group: 'activity', direction: 0, halfway: 10 },
  { name: 'moreEvents', group: 'activity', direction: 0, halfway: 30 },
  { name: 'fewerHours', group: 'activity', direction: 0, halfway: 3 },
  { name: 'moreHours', group: 'activity', direction: 0, halfway: 6 },
  { name: 'searchLevelDifference', group: 'searchLevel', direction: -1, halfway: 1 },
  { name: 'leadDaysDifference', group: 'leadDays', direction: 0, halfway: 20 },
  { name: 'departureDistance', group: 'departure', direction: -1, halfway: 10 },
  { name: 'departureDistanceSameDestination', group: 'departure', direction: -1, halfway: 7 },
  { name: 'departureDistanceSameStay', group: 'departure', direction: -1, halfway: 5 },
  { name: 'gapDays', group: 'gap', direction: 0, halfway: 15 },
  { name: 'startDistanceDays', group: 'gap', direction: 0, halfway: 30 },
  { name: 'daysLeftToDeparture', group: 'gap', direction: 0, halfway: 10 },
];

const PER_VIEW = 3;
const FAR_DAYS = 1000;
const DAY_MINUTES = 1440;

/** What a model has learned to compare besides its views. */
export interface Learned {
  kinds?: readonly Kinds[];
  encoder?: object;
}

/** The columns of a pair's row: three for each view, then the traits, then what was learned. */
export function pairFeatures(views: readonly View[], { kinds = [], encoder }: Learned): Feature[] {
  const measures = ['cosine', 'rarest', 'shared'];
  return [
    ...views.flatMap(({ name }) =>
      measures.map((measure) => ({ name: `${name}.${measure}`, group: name, direction: 1 })),
    ),
    ...TRAITS,
    ...kinds.map(({ view }) => ({ name: `${view}.kinds`, group: `${view}.kinds`, direction: 1 })),
    ...(encoder ? [{ name: 'siamese.cosine', group: 'siamese', direction: 1 }] : []),
  ];
}

/**
 * Describes the pair of the loaded query and a hit. For each view:
 * - cosine: of TF-IDF vectors; 0 if either cookie lacks the view, and -1 if both have it but share nothing;
 * - rarest: the IDF of the rarest shared key;
 * - shared: the square root of the summed IDF of the shared keys.
 */
export class PairDescriber {
  readonly row: Float32Array;
  private query: Query | undefined;
  // By the index of a key in the query.
  private readonly view = new Uint8Array(MAX_KEYS);
  /** Term frequency times IDF squared: all of a dot product's term but the other side's frequency. */
  private readonly weight = new Float64Array(MAX_KEYS);
  /** An open hash table from key to its index plus one, sparse enough that most misses take one probe. */
  private readonly table = new Uint16Array(MAX_KEYS * 8);
  private mask: number = 0;
  private readonly suspects = new Int32Array(MAX_KEYS);
  /** By view: the dot product, the greatest IDF and the summed IDF of the shared keys. */
  private readonly sums: Float64Array;
  private readonly viewWeights: Float64Array;
  private readonly mostHolders: Float64Array;
  private readonly timeGaps: boolean;
  private readonly kinds: (Kinds & { index: number; mine: number })[];

  constructor(
    views: readonly View[],
    options: Learned & { viewWeights: readonly number[]; timeGaps: boolean },
    private readonly siamese?: { cosine?(query: Query, hit: Cursor): number },
  ) {
    this.timeGaps = options.timeGaps;
    this.kinds = (options.kinds ?? []).map((kinds) => ({
      ...kinds,
      index: views.findIndex(({ name }) => name === kinds.view),
      mine: -1,
    }));
    this.mostHolders = Float64Array.from(views, ({ mostHolders = Infinity }) => mostHolders);
    this.viewWeights = Float64Array.from(options.viewWeights);
    this.sums = new Float64Array(views.length * PER_VIEW);
    this.row = new Float32Array(pairFeatures(views, options).length);
  }

  /** Both must have their norms. The row is overwritten by the next call. */
  describe(query: Query, hit: Cursor): Float32Array {
    if (query !== this.query) this.load(query);
    const { row } = this;
    const { entry } = query;
    const own = entry.data;
    const { page, start, end } = hit;
    this.sumSharedKeys(query, page, start);
    let column = this.describeViews(own, page, start);
    const ownHours = own[own.length - SCALARS.activeHours];
    const hours = page[end - SCALARS.activeHours];
    row[column++] = Math.min(entry.events, hit.events);
    row[column++] = Math.max(entry.events, hit.events);
    row[column++] = Math.min(ownHours, hours);
    row[column++] = Math.max(ownHours, hours);
    row[column++] = Math.abs(
      meanAt(own, own.length, SCALARS.searchLevel) - meanAt(page, end, SCALARS.searchLevel),
    );
    row[column++] = Math.abs(meanAt(own, own.length, SCALARS.leadDays) - meanAt(page, end, SCALARS.leadDays));
    this.describeDepartures(entry, hit, column);
    if (this.timeGaps) this.describeGaps(entry, hit, column + 3);
    column += 6;
    for (const { index, keys, odds, mine } of this.kinds) {
      const theirs = this.kindIn(page, start, index, keys);
      row[column++] = mine < 0 || theirs < 0 ? 0 : odds[mine * (keys.length + 1) + theirs];
    }
    if (this.siamese?.cosine) row[column] = this.siamese.cosine(query, hit);
    return row;
  }

  private load(query: Query): void {
    const { table, mostHolders } = this;
    const { entry, holders, idf } = query;
    const { data } = entry;
    const keysAt = 2 * mostHolders.length;
    const keysEnd = data[mostHolders.length - 1];
    this.query = query;
    const mask = (this.mask = Math.min(table.length, 16 << (32 - Math.clz32(idf.length))) - 1);
    table.fill(0, 0, mask + 1);
    for (let view = 0, index = 0; view < mostHolders.length; view++) {
      for (; keysAt + index < data[view]; index++) {
        if (holders[index] > mostHolders[view]) continue;
        this.view[index] = view;
        this.weight[index] = frequencyAt(data, keysEnd, index) * idf[index] * idf[index];
        let place = data[keysAt + index] & mask;
        while (table[place] !== 0) place = (place + 1) & mask;
        table[place] = index + 1;
      }
    }
    for (const kinds of this.kinds) kinds.mine = this.kindIn(data, 0, kinds.index, kinds.keys);
  }

  private kindIn(data: Int32Array, start: number, view: number, keys: readonly number[]): number {
    const views = this.viewWeights.length;
    const main = mainKeyIndex(data, views, view, start);
    return main < 0 ? -1 : kindOf(keys, data[start + 2 * views + main]);
  }

  /** The hottest code in a run. Its first loop has no branch for the processor to guess wrong. */
  private sumSharedKeys({ entry, idf }: Query, data: Int32Array, start: number): void {
    const { suspects, sums, table, mask, weight, view } = this;
    const own = entry.data;
    const views = this.viewWeights.length;
    const keysAt = start + 2 * views;
    const keysEnd = start + data[start + views - 1];
    let found = 0;
    for (let at = keysAt; at < keysEnd; at++) {
      suspects[found] = at;
      found = (found + ((table[data[at] & mask] + 0xffff) >> 16)) | 0;
    }
    for (let suspect = 0; suspect < found; suspect++) {
      const at = suspects[suspect];
      const index = indexIn(table, mask, own, 2 * views, data[at]);
      if (index < 0) continue;
      const cell = view[index] * PER_VIEW;
      const rarity = idf[index];
      sums[cell] += weight[index] * frequencyAt(data, keysEnd, (at - keysAt) | 0);
      if (rarity > sums[cell + 1]) sums[cell + 1] = rarity;
      sums[cell + 2] += rarity;
    }
  }

  /** Moves the sums into the row, and returns the next free column. */
  private describeViews(own: Int32Array, data: Int32Array, start: number): number {
    const { row, sums, viewWeights } = this;
    const views = viewWeights.length;
    const unit = 1 / (NORM_SCALE * NORM_SCALE);
    let fused = 0;
    let viewsShared = 0;
    for (let view = 0, cell = 0; view < views; view++, cell += PER_VIEW) {
      const norms = own[views + view] * unit * data[start + views + view];
      const shared = Number(sums[cell] > 0);
      const cosine = sums[cell] / (norms + 1e-9);
      row[cell] = cosine - (Number(norms > 0) & (1 - shared));
      row[cell + 1] = sums[cell + 1];
      row[cell + 2] = Math.sqrt(sums[cell + 2]);
      fused += viewWeights[view] * cosine;
      viewsShared += shared;
      sums[cell] = sums[cell + 1] = sums[cell + 2] = 0;
    }
    row[views * PER_VIEW] = fused;
    row[views * PER_VIEW + 1] = viewsShared;
    return views * PER_VIEW + 2;
  }

  private describeDepartures({ data: own, departuresAt }: Entry, hit: Cursor, column: number): void {
    const { page: data, end } = hit;
    let any = FAR_DAYS;
    let sameDestination = FAR_DAYS;
    let sameStay = FAR_DAYS;
    for (let mine = departuresAt; mine < own.length - SCALAR_COUNT; mine += 3) {
      for (let theirs = hit.departuresAt; theirs < end - SCALAR_COUNT; theirs += 3) {
        const days = Math.abs(own[mine + 1] - data[theirs + 1]);
        if (days < any) any = days;
        if (own[mine] === data[theirs] && days < sameDestination) sameDestination = days;
        if (own[mine + 2] === data[theirs + 2] && days < sameStay) sameStay = days;
      }
    }
    this.row[column] = any;
    this.row[column + 1] = sameDestination;
    this.row[column + 2] = sameStay;
  }

  private describeGaps({ data: own, departuresAt }: Entry, hit: Cursor, column: number): void {
    const { page: data, end } = hit;
    const ownStart = own[own.length - SCALARS.firstMinute];
    const start = data[end - SCALARS.firstMinute];
    const later = Math.max(ownStart, start);
    const firstEnd = Math.min(own[own.length - SCALARS.lastMinute], data[end - SCALARS.lastMinute]);
    // Negative where both were alive at once.
    this.row[column] = (later - firstEnd) / DAY_MINUTES;
    this.row[column + 1] = Math.abs(ownStart - start) / DAY_MINUTES;
    // Whether the earlier cookie's trip was still ahead when the later one appeared.
    const departure = Math.min(
      lastDeparture(own, departuresAt, own.length),
      lastDeparture(data, hit.departuresAt, end),
    );
    this.row[column + 2] = departure - later / DAY_MINUTES;
  }
}

function lastDeparture(data: Int32Array, departuresAt: number, end: number): number {
  return departuresAt < end - SCALAR_COUNT ? data[end - SCALAR_COUNT - 2] : NaN;
}

/** The index of a key among those of the query, which begin at `keysAt` of its data, or -1. */
function indexIn(table: Uint16Array, mask: number, data: Int32Array, keysAt: number, key: number): number {
  for (let place = key & mask; ; place = (place + 1) & mask) {
    const index = table[place] - 1;
    if (index < 0 || data[(keysAt + index) | 0] === key) return index;
  }
}

/** A view's cosine in a row. */
export function cosineIn(row: Float32Array, view: number): number {
  return row[view * PER_VIEW];
}
