import { type Entry, mainKeyIndex, meanAt, SCALAR_COUNT, SCALARS } from '../index/entry.js';
import type { Query } from '../index/query.js';
import type { Cursor } from '../index/records.js';
import { kindOf, type Kinds } from '../index/signals/kinds.js';
import type { View } from '../index/signals/view.js';
import { describeViews, loadQuery, PER_VIEW, sumSharedKeys } from './shared-keys.js';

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

/** A thread has one query loaded at a time. */
const loaded: { query?: Query; by?: PairDescriber } = {};

/**
 * Describes the pair of the loaded query and a hit. For each view:
 * - cosine: of TF-IDF vectors; 0 if either cookie lacks the view, and -1 if both have it but share nothing;
 * - rarest: the IDF of the rarest shared key;
 * - shared: the square root of the summed IDF of the shared keys.
 */
export class PairDescriber {
  readonly row: Float32Array;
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
    this.row = new Float32Array(pairFeatures(views, options).length);
  }

  /** Both must have their norms. The row is overwritten by the next call. */
  describe(query: Query, hit: Cursor): Float32Array {
    if (query !== loaded.query || this !== loaded.by) this.load(query);
    const { row } = this;
    const { entry } = query;
    const own = entry.data;
    const { page, start, end } = hit;
    sumSharedKeys(page, start, this.viewWeights.length);
    let column = describeViews(row, page, start, this.viewWeights.length);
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
    [loaded.query, loaded.by] = [query, this];
    loadQuery(query, this.viewWeights, this.mostHolders);
    const { data } = query.entry;
    for (const kinds of this.kinds) kinds.mine = this.kindIn(data, 0, kinds.index, kinds.keys);
  }

  private kindIn(data: Int32Array, start: number, view: number, keys: readonly number[]): number {
    const views = this.viewWeights.length;
    const main = mainKeyIndex(data, views, view, start);
    return main < 0 ? -1 : kindOf(keys, data[start + 2 * views + main]);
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

/** A view's cosine in a row. */
export function cosineIn(row: Float32Array, view: number): number {
  return row[view * PER_VIEW];
}
