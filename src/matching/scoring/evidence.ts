import { cosineIn, type Learned, pairFeatures } from '../signals/pair-features.js';
import { counted, grouped } from '../../wording.js';
import type { Entry } from '../pool/entry.js';
import type { Pool } from '../pool/pool.js';
import type { Evidence } from '../scorer.js';
import type { View } from '../signals/views.js';

function days(amount: number): string {
  return counted(Math.round(amount), 'day');
}

function viewText(view: View, measures: { cosine: number; holders: number }, poolSize: number): string {
  if (measures.cosine === 0) return `${view.label}: not known for both`;
  if (measures.cosine < 0) return `different ${view.label}`;
  if (view.common) return `${measures.cosine > 0.9 ? 'same' : 'partly the same'} ${view.label}`;
  return `same ${view.label}, shared by ${grouped(measures.holders)} of ${grouped(poolSize)} cookies`;
}

function kindsText({ label }: View, odds: number): string {
  if (odds === 0) return `${label}: nothing known of this combination`;
  return `${label}: a combination that one person ${odds > 0 ? 'often' : 'seldom'} has`;
}

function traitText(group: string, value: (feature: string) => number, views: number): string {
  switch (group) {
    case 'overall':
      return `alike in ${value('viewsShared')} of the ${views} ways compared`;
    case 'siamese':
      return `${value('siamese.cosine') >= 0.5 ? 'alike' : 'not much alike'} in habits, by the Siamese network`;
    case 'activity':
      return `${grouped(value('fewerEvents'))} and ${counted(value('moreEvents'), 'event')} to go on`;
    case 'searchLevel': {
      const steps = value('searchLevelDifference');
      if (Number.isNaN(steps)) return 'depth of search: not known for both';
      return steps < 0.5 ? 'go about as far towards booking' : 'stop at different steps of booking';
    }
    case 'leadDays': {
      const apart = value('leadDaysDifference');
      if (Number.isNaN(apart)) return 'time from search to departure: not known for both';
      return `time from search to departure differs by ${days(apart)}`;
    }
    case 'departure': {
      const apart = value('departureDistance');
      if (Number.isNaN(value('leadDaysDifference'))) return 'departure dates: not known for both';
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
        text: this.textOf(group, pair, row),
        contribution: sums[group],
      }));
  }

  private textOf(group: number, pair: [Entry, Entry], row: Float32Array): string {
    const { pool, groups, columns } = this;
    const ofKinds = pool.views.find(({ name }) => groups[group] === `${name}.kinds`);
    if (ofKinds) return kindsText(ofKinds, row[columns.get(groups[group]) ?? -1]);
    if (group >= pool.views.length)
      return traitText(groups[group], (name) => row[columns.get(name) ?? -1], pool.views.length);
    const measures = { cosine: cosineIn(row, group), holders: fewestHolders(pool, pair, group) };
    return viewText(pool.views[group], measures, pool.size);
  }
}
