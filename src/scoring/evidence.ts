import { cosineIn, type Learned, pairFeatures } from './pair-features.js';
import { counted, grouped } from '../support/wording.js';
import type { Entry } from '../index/entry.js';
import type { Pool } from '../index/pool.js';
import type { Evidence } from './scorer.js';
import type { View } from '../index/signals/view.js';

function days(amount: number): string {
  return counted(Math.round(amount), 'day');
}

/**
 * A contribution is measured from the typical candidate, and among the pair's other signs. So a difference can
 * speak for a match and a likeness against it, and the words then say so.
 */
function viewText(
  view: View,
  measures: { cosine: number; holders: number; contribution: number },
  poolSize: number,
): string {
  const { cosine, holders, contribution } = measures;
  if (cosine === 0) return `no ${view.label} to compare${contribution > 0 ? ', so none that differs' : ''}`;
  if (cosine < 0)
    return `different ${view.label}${contribution > 0 ? ', which is no bad sign in a pair like this' : ''}`;
  const fact = view.common
    ? `${cosine > 0.9 ? 'same' : 'partly the same'} ${view.label}`
    : `same ${view.label}, shared by ${grouped(holders)} of ${grouped(poolSize)} cookies`;
  return contribution < 0 ? `${fact}, which is too little for a pair like this` : fact;
}

function kindsText({ label }: View, odds: number): string {
  if (odds === 0) return `nothing is known of this pairing of ${label}`;
  return `a pairing of ${label} that one person ${odds > 0 ? 'often' : 'seldom'} has`;
}

function traitText(group: string, value: (feature: string) => number, views: number): string {
  switch (group) {
    case 'overall':
      return `alike in ${value('viewsShared')} of the ${views} ways compared`;
    case 'siamese':
      return `${value('siamese.cosine') >= 0.5 ? 'alike' : 'not much alike'} in habits, by the Siamese network`;
    case 'activity':
      return `one has ${counted(value('fewerEvents'), 'event')} and the other ${grouped(value('moreEvents'))}`;
    case 'searchLevel': {
      const steps = value('searchLevelDifference');
      if (Number.isNaN(steps)) return 'no steps towards booking to compare';
      return steps < 0.5 ? 'go about as far towards booking' : 'stop at different steps of booking';
    }
    case 'leadDays': {
      const apart = value('leadDaysDifference');
      if (Number.isNaN(apart)) return 'no time from search to departure to compare';
      return `time from search to departure differs by ${days(apart)}`;
    }
    case 'departure': {
      const apart = value('departureDistance');
      if (Number.isNaN(value('leadDaysDifference'))) return 'no departure dates to compare';
      return apart === 0 ? 'depart on the same day' : `nearest departures ${days(apart)} apart`;
    }
    default: {
      const apart = value('gapDays');
      if (apart < 0) return 'in use at the same time';
      return `one appeared ${apart < 1 ? 'within a day' : days(apart)} after the other went quiet`;
    }
  }
}

/** How many cookies hold the rarest key that the two share in a view. */
function fewestHolders({ postings, views }: Pool, pair: [Entry, Entry], view: number): number {
  const [own, theirs] = pair.map(({ data }) =>
    data.subarray(view === 0 ? 2 * views.length : data[view - 1], data[view]),
  );
  const shared = own.filter((key) => theirs.includes(key));
  return Math.max(2, Math.min(...shared.map((key) => postings.holders(postings.find(key)))));
}

/** Puts the model's contributions into words, for the pairs of one pool. */
export class Witness {
  /** The views, in order, and then the traits. */
  private readonly groups: string[];
  private readonly groupOfColumn: number[];
  private readonly columns: Map<string, number>;

  constructor(
    private readonly pool: Pool,
    learned: Learned,
  ) {
    const features = pairFeatures(pool.views, learned);
    this.groups = [...new Set(features.map(({ group }) => group))];
    this.groupOfColumn = features.map(({ group }) => this.groups.indexOf(group));
    this.columns = new Map(features.map(({ name }, column) => [name, column]));
  }

  /** Sums contributions by view or trait, and says what the pair's row shows of the `most` strongest. */
  evidenceOf(pair: [Entry, Entry], row: Float32Array, byFeature: Float64Array, most: number): Evidence[] {
    const sums = this.groups.map(() => 0);
    this.groupOfColumn.forEach((group, column) => (sums[group] += byFeature[column]));
    return [...sums.keys()]
      .filter((group) => sums[group] !== 0)
      .sort((a, b) => Math.abs(sums[b]) - Math.abs(sums[a]))
      .slice(0, most)
      .map((group) => ({
        feature: this.groups[group],
        text: this.textOf(group, pair, row, sums[group]),
        contribution: sums[group],
      }));
  }

  private textOf(group: number, pair: [Entry, Entry], row: Float32Array, contribution: number): string {
    const { pool, groups, columns } = this;
    const ofKinds = pool.views.find(({ name }) => groups[group] === `${name}.kinds`);
    if (ofKinds) return kindsText(ofKinds, row[columns.get(groups[group]) ?? -1]);
    if (group >= pool.views.length)
      return traitText(groups[group], (name) => row[columns.get(name) ?? -1], pool.views.length);
    const measures = {
      cosine: cosineIn(row, group),
      holders: fewestHolders(pool, pair, group),
      contribution,
    };
    return viewText(pool.views[group], measures, pool.size);
  }
}
