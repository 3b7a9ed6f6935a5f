import { DAY_MS } from '../profiles/trip.js';
import { type Entry, frequencyAt } from './entry.js';
import { NORM_SCALE } from './pool.js';
import type { Query } from './query.js';
import type { View } from './views.js';

export interface Feature {
  name: string;
  /** The view or trait under which its contribution is reported. */
  group: string;
  /** 1 if more of it can only speak for a match, -1 if only against, 0 if either. */
  direction: number;
}

/** Compared whole, outside any view. Every one is the same from either side of a pair. */
const TRAITS: readonly Feature[] = [
  { name: 'fused', group: 'overall', direction: 1 },
  { name: 'viewsShared', group: 'overall', direction: 1 },
  { name: 'fewerEvents', group: 'activity', direction: 0 },
  { name: 'moreEvents', group: 'activity', direction: 0 },
  { name: 'fewerHours', group: 'activity', direction: 0 },
  { name: 'moreHours', group: 'activity', direction: 0 },
  { name: 'searchLevelDifference', group: 'searchLevel', direction: -1 },
  { name: 'leadDaysDifference', group: 'leadDays', direction: 0 },
  { name: 'departureDistance', group: 'departure', direction: -1 },
  { name: 'departureDistanceSameDestination', group: 'departure', direction: -1 },
  { name: 'departureDistanceSameStay', group: 'departure', direction: -1 },
  { name: 'gapDays', group: 'gap', direction: 0 },
  { name: 'startDistanceDays', group: 'gap', direction: 0 },
  { name: 'daysLeftToDeparture', group: 'gap', direction: 0 },
];

const PER_VIEW = 3;
const FAR_DAYS = 1000;

/** The columns of a pair's row: three for each view, then the traits. */
export function pairFeatures(views: readonly View[]): Feature[] {
  const measures = ['cosine', 'rarest', 'shared'];
  return [
    ...views.flatMap(({ name }) =>
      measures.map((measure) => ({ name: `${name}.${measure}`, group: name, direction: 1 })),
    ),
    ...TRAITS,
  ];
}

/**
 * Describes the pair of the loaded query and a candidate. For each view:
 * - cosine: of TF-IDF vectors; 0 if either cookie lacks the view, and -1 if both have it but share nothing;
 * - rarest: one over the number of holders of the rarest shared key;
 * - shared: the summed IDF of the shared keys.
 */
export class PairDescriber {
  readonly row: Float32Array;

  constructor(
    private readonly query: Query,
    private readonly viewWeights: readonly number[],
    private readonly timeGaps: boolean,
  ) {
    this.row = new Float32Array(viewWeights.length * PER_VIEW + TRAITS.length);
  }

  /** The row is overwritten by the next call. */
  describe(other: Entry): Float32Array {
    const { query, row, viewWeights } = this;
    const { table, mask, idf, holders, frequency, entry } = query;
    query.pool.weigh(other);
    const own = entry.data;
    const { data } = other;
    const views = viewWeights.length;
    const keysAt = 2 * views;
    const keysEnd = data[views - 1];
    let fused = 0;
    let viewsShared = 0;

    for (let view = 0, at = keysAt; view < views; view++) {
      let product = 0;
      let shared = 0;
      let fewest = 0x7fffffff;
      for (const end = data[view]; at < end; at++) {
        const key = data[at];
        for (let place = key & mask; table[place] !== 0; place = (place + 1) & mask) {
          const index = table[place] - 1;
          if (own[keysAt + index] !== key) continue;
          product += frequency[index] * frequencyAt(data, keysEnd, at - keysAt) * idf[index] * idf[index];
          shared += idf[index];
          fewest = Math.min(fewest, holders[index]);
          break;
        }
      }
      const norms = own[views + view] * data[views + view];
      const column = view * PER_VIEW;
      if (product > 0 && norms > 0) {
        // Rounded, so that the order of summing, which is that of arrival, can't tip a split.
        const cosine = Math.min(1, Math.ceil((product * NORM_SCALE * NORM_SCALE * 4096) / norms) / 4096);
        row[column] = cosine;
        row[column + 1] = 1 / Math.max(fewest, 2);
        row[column + 2] = shared;
        fused += viewWeights[view] * cosine;
        viewsShared++;
      } else {
        row[column] = norms === 0 ? 0 : -1;
        row[column + 1] = 0;
        row[column + 2] = 0;
      }
    }

    let column = views * PER_VIEW;
    row[column++] = fused;
    row[column++] = viewsShared;
    row[column++] = Math.min(entry.events, other.events);
    row[column++] = Math.max(entry.events, other.events);
    row[column++] = Math.min(entry.activeHours, other.activeHours);
    row[column++] = Math.max(entry.activeHours, other.activeHours);
    row[column++] = Math.abs(entry.meanSearchLevel - other.meanSearchLevel);
    row[column++] = Math.abs(entry.meanLeadDays - other.meanLeadDays);
    this.describeDepartures(other, column);
    if (this.timeGaps) this.describeGaps(other, column + 3);
    return row;
  }

  private describeDepartures(other: Entry, column: number): void {
    const { data: own, departuresAt } = this.query.entry;
    const { data } = other;
    let any = FAR_DAYS;
    let sameDestination = FAR_DAYS;
    let sameStay = FAR_DAYS;
    for (let mine = departuresAt; mine < own.length; mine += 3) {
      for (let theirs = other.departuresAt; theirs < data.length; theirs += 3) {
        const days = Math.abs(own[mine + 1] - data[theirs + 1]);
        any = Math.min(any, days);
        if (own[mine] === data[theirs]) sameDestination = Math.min(sameDestination, days);
        if (own[mine + 2] === data[theirs + 2]) sameStay = Math.min(sameStay, days);
      }
    }
    this.row[column] = any;
    this.row[column + 1] = sameDestination;
    this.row[column + 2] = sameStay;
  }

  private describeGaps(other: Entry, column: number): void {
    const { entry } = this.query;
    const start = Math.max(entry.firstSeen, other.firstSeen);
    // Negative where both were alive at once.
    this.row[column] = (start - Math.min(entry.lastSeen, other.lastSeen)) / DAY_MS;
    this.row[column + 1] = Math.abs(entry.firstSeen - other.firstSeen) / DAY_MS;
    // Whether the earlier cookie's trip was still ahead when the later one appeared.
    this.row[column + 2] = Math.min(lastDeparture(entry), lastDeparture(other)) - start / DAY_MS;
  }
}

function lastDeparture({ data, departuresAt }: Entry): number {
  return departuresAt < data.length ? data[data.length - 2] : NaN;
}

/** What a row says of one view, for putting into words. */
export function viewMeasures(row: Float32Array, view: number): { cosine: number; holders: number } {
  return { cosine: row[view * PER_VIEW], holders: Math.round(1 / row[view * PER_VIEW + 1]) };
}
