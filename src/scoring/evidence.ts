import { cosineIn, type Learned, pairFeatures } from './pair-features.js';
import { counted, grouped } from '../support/wording.js';
import type { Entry } from '../index/entry.js';
import type { Query } from '../index/query.js';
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
function fewestHolders({ entry, holders }: Query, other: Entry, views: number, view: number): number {
  const startIn = ({ data }: Entry): number => (view === 0 ? 2 * views : data[view - 1]);
  const theirs = other.data.subarray(startIn(other), other.data[view]);
  let fewest = Infinity;
  for (let at = startIn(entry); at < entry.data[view]; at++)
    if (theirs.includes(entry.data[at])) fewest = Math.min(fewest, holders[at - 2 * views]);
  return Math.max(2, fewest);
}

/** Puts a model's contributions into words. */
export class Explainer {
  /** The views, in order, and then the traits. */
  private readonly groups: string[];
  private readonly groupOfColumn: number[];
  private readonly columns: Map<string, number>;

  constructor(
    private readonly views: readonly View[],
    learned: Learned,
  ) {
    const features = pairFeatures(views, learned);
    this.groups = [...new Set(features.map(({ group }) => group))];
    this.groupOfColumn = features.map(({ group }) => this.groups.indexOf(group));
    this.columns = new Map(features.map(({ name }, column) => [name, column]));
  }

  /** Sums contributions by view or trait, and says what the pair's row shows of the `most` strongest. */
  evidenceOf(pair: [Query, Entry], row: Float32Array, byFeature: Float64Array, most: number): Evidence[] {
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

  private textOf(
    group: number,
    [query, other]: [Query, Entry],
    row: Float32Array,
    contribution: number,
  ): string {
    const { views, groups, columns } = this;
    const ofKinds = views.find(({ name }) => groups[group] === `${name}.kinds`);
    if (ofKinds) return kindsText(ofKinds, row[columns.get(groups[group]) ?? -1]);
    if (group >= views.length)
      return traitText(groups[group], (name) => row[columns.get(name) ?? -1], views.length);
    const measures = {
      cosine: cosineIn(row, group),
      holders: fewestHolders(query, other, views.length, group),
      contribution,
    };
    return viewText(views[group], measures, query.poolCookies);
  }
}
