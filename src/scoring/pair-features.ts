import { type Entry, frequencyAt, mainKeyIndex, meanAt, SCALAR_COUNT, SCALARS } from '../index/entry.js';
import { NORM_SCALE } from '../index/pool.js';
import { indexIn, MAX_KEYS, type Query } from '../index/query.js';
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
 * Describes the pair of the loaded query and a candidate. For each view:
 * - cosine: of TF-IDF vectors; 0 if either cookie lacks the view, and -1 if both have it but share nothing;
 * - rarest: the IDF of the rarest shared key;
 * - shared: the square root of the summed IDF of the shared keys.
 */
export class PairDescriber {
  readonly row: Float32Array;
  private readonly hits = new Int32Array(MAX_KEYS);
  /** By view: the dot product, the greatest IDF and the summed IDF of the shared keys. */
  private readonly sums: Float64Array;
  private readonly viewWeights: Float64Array;
  private readonly timeGaps: boolean;
  private readonly kinds: (Kinds & { index: number; mine: number })[];
  /** The data of the entry whose kinds are `mine`. */
  private kindsOf: Int32Array | undefined;

  constructor(
    private readonly query: Query,
    options: Learned & { viewWeights: readonly number[]; timeGaps: boolean },
    private readonly encoded?: { cosine(entry: Entry, other: Entry): number },
  ) {
    const { views, viewNames } = query.pool;
    this.timeGaps = options.timeGaps;
    this.kinds = (options.kinds ?? []).map((kinds) => ({
      ...kinds,
      index: viewNames.indexOf(kinds.view),
      mine: -1,
    }));
    this.viewWeights = Float64Array.from(options.viewWeights);
    this.sums = new Float64Array(views.length * PER_VIEW);
    this.row = new Float32Array(pairFeatures(views, options).length);
  }

  /** The row is overwritten by the next call. */
  describe(other: Entry): Float32Array {
    const { row } = this;
    const { entry, pool } = this.query;
    const own = entry.data;
    const { data } = other;
    pool.weigh(other);
    this.sumSharedKeys(data);
    let column = this.describeViews(data);
    const ownHours = own[own.length - SCALARS.activeHours];
    const hours = data[data.length - SCALARS.activeHours];
    row[column++] = Math.min(entry.events, other.events);
    row[column++] = Math.max(entry.events, other.events);
    row[column++] = Math.min(ownHours, hours);
    row[column++] = Math.max(ownHours, hours);
    row[column++] = Math.abs(meanAt(own, SCALARS.searchLevel) - meanAt(data, SCALARS.searchLevel));
    row[column++] = Math.abs(meanAt(own, SCALARS.leadDays) - meanAt(data, SCALARS.leadDays));
    this.describeDepartures(other, column);
    if (this.timeGaps) this.describeGaps(other, column + 3);
    column += 6;
    if (own !== this.kindsOf) {
      this.kindsOf = own;
      for (const kinds of this.kinds) kinds.mine = this.kindIn(own, kinds.index, kinds.keys);
    }
    for (const { index, keys, odds, mine } of this.kinds) {
      const theirs = this.kindIn(data, index, keys);
      row[column++] = mine < 0 || theirs < 0 ? 0 : odds[mine * (keys.length + 1) + theirs];
    }
    if (this.encoded) row[column] = this.encoded.cosine(entry, other);
    return row;
  }

  private kindIn(data: Int32Array, view: number, keys: readonly number[]): number {
    const views = this.viewWeights.length;
    const main = mainKeyIndex(data, views, view);
    return main < 0 ? -1 : kindOf(keys, data[2 * views + main]);
  }

  /** The hottest code in a run. Its first loop has no branch for the processor to guess wrong. */
  private sumSharedKeys(data: Int32Array): void {
    const { hits, sums } = this;
    const { table, mask, idf, weight, view, entry } = this.query;
    const own = entry.data;
    const keysAt = 2 * this.viewWeights.length;
    const keysEnd = data[this.viewWeights.length - 1];
    let found = 0;
    for (let at = keysAt; at < keysEnd; at++) {
      hits[found] = at;
      found = (found + ((table[data[at] & mask] + 0xffff) >> 16)) | 0;
    }
    for (let hit = 0; hit < found; hit++) {
      const at = hits[hit];
      const index = indexIn(table, mask, own, keysAt, data[at]);
      if (index < 0) continue;
      const cell = view[index] * PER_VIEW;
      const rarity = idf[index];
      sums[cell] += weight[index] * frequencyAt(data, keysEnd, (at - keysAt) | 0);
      if (rarity > sums[cell + 1]) sums[cell + 1] = rarity;
      sums[cell + 2] += rarity;
    }
  }

  /** Moves the sums into the row, and returns the next free column. */
  private describeViews(data: Int32Array): number {
    const { row, sums, viewWeights } = this;
    const own = this.query.entry.data;
    const views = viewWeights.length;
    const unit = 1 / (NORM_SCALE * NORM_SCALE);
    let fused = 0;
    let viewsShared = 0;
    for (let view = 0, cell = 0; view < views; view++, cell += PER_VIEW) {
      const norms = own[views + view] * unit * data[views + view];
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

  private describeDepartures(other: Entry, column: number): void {
    const { data: own, departuresAt } = this.query.entry;
    const { data } = other;
    let any = FAR_DAYS;
    let sameDestination = FAR_DAYS;
    let sameStay = FAR_DAYS;
    for (let mine = departuresAt; mine < own.length - SCALAR_COUNT; mine += 3) {
      for (let theirs = other.departuresAt; theirs < data.length - SCALAR_COUNT; theirs += 3) {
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

  private describeGaps(other: Entry, column: number): void {
    const { entry } = this.query;
    const own = entry.data;
    const { data } = other;
    const ownStart = own[own.length - SCALARS.firstMinute];
    const start = data[data.length - SCALARS.firstMinute];
    const later = Math.max(ownStart, start);
    const firstEnd = Math.min(own[own.length - SCALARS.lastMinute], data[data.length - SCALARS.lastMinute]);
    // Negative where both were alive at once.
    this.row[column] = (later - firstEnd) / DAY_MINUTES;
    this.row[column + 1] = Math.abs(ownStart - start) / DAY_MINUTES;
    // Whether the earlier cookie's trip was still ahead when the later one appeared.
    this.row[column + 2] = Math.min(lastDeparture(entry), lastDeparture(other)) - later / DAY_MINUTES;
  }
}

function lastDeparture({ data, departuresAt }: Entry): number {
  return departuresAt < data.length - SCALAR_COUNT ? data[data.length - SCALAR_COUNT - 2] : NaN;
}

/** A view's cosine in a row. */
export function cosineIn(row: Float32Array, view: number): number {
  return row[view * PER_VIEW];
}
