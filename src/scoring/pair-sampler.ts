// Training's view of a search: the pairs that serving would score, thinned, each with its row.
import type { Entry } from '../index/entry.js';
import { Cursor } from '../index/records.js';
import type { Shard } from '../index/shard.js';
import { type Range, within } from '../support/ml/committee.js';
import { sigmoid } from '../support/ml/forest.js';
import { CompiledLinear, type Linear } from '../support/ml/linear.js';
import { type Finders, Search } from './search.js';
import { type PairOptions, Searcher } from './searcher.js';
import type { EncoderPart } from './siamese/encoder.js';
import { askAlone } from './steps.js';

/** Before any model can tell them apart, strangers are so many that one in this many tells as much. */
const FIRST_STRIDE = 6;
/** A stranger that a rough model gives less than this chance is kept the more seldom, and weighs the more. */
const EASY = 0.02;
/** The most pairs that one stands for: where it has some hope, and where the rough model gives it up. */
const MOST_EASY_STRIDE = 8;
const HOPELESS_STRIDE = 30;

/** Which pairs of cookies with logins are wanted. It is plain JSON. */
export interface Sampling {
  options: PairOptions & { encoder?: EncoderPart };
  /** Whether their candidates without a login are wanted too. They are then searched for as if they had none themselves. */
  withAnonymous: boolean;
  /** A pair's chance is by the one of these that never saw the query's person, or else by the first. */
  rough?: {
    models: { heldOut?: Range; linear: Linear }[];
    hopelessBelow: number;
    hopeless: 'left out' | 'thinned';
  };
}

/** Some pairs, back to back. It can be posted between threads. */
export interface PairSample {
  /** For each: the query's slot, the other's, its rough chance, and for how many pairs it stands. */
  pairs: number[];
  rows: Float32Array;
}

export const SAMPLED_FIELDS = 4;

export class PairSampler {
  private readonly searcher: Searcher;
  private readonly search: Search;
  private readonly models: { heldOut?: Range; linear: CompiledLinear }[];
  private readonly other = new Cursor();
  private pairs: number[] = [];
  private rows = new Float32Array(0);
  private rowsEnd = 0;
  /** The share of a stranger that has been passed over. */
  private owed = 0;

  constructor(
    private readonly shard: Shard,
    private readonly sampling: Sampling,
    finders: Finders,
  ) {
    const { options, rough } = sampling;
    this.models = (rough?.models ?? []).map((one) => ({ ...one, linear: new CompiledLinear(one.linear) }));
    this.search = new Search(shard, options, finders);
    this.searcher = new Searcher(shard, options, finders.siamese, {
      score: ({ entry }, hit, row) => this.visit(entry, hit, row),
      passesOver: ({ entry }, slot) => this.passesOver(entry, slot),
    });
  }

  /** It depends on these slots alone, and not on earlier calls. */
  sample(slots: readonly number[]): PairSample {
    const { search, searcher } = this;
    const { rough, withAnonymous } = this.sampling;
    // Without a rough model there are no scores to tell hopeless hits by.
    const rules = { floor: Infinity, exhaustive: withAnonymous || !rough, loginBlind: withAnonymous };
    [this.pairs, this.rowsEnd, this.owed] = [[], 0, 0];
    const queries = askAlone(searcher, search.count(slots.map((slot) => this.shard.records.entry(slot))));
    askAlone(searcher, search.rank(queries)).forEach((picks, at) =>
      askAlone(searcher, search.score([queries[at]], [picks], rules)),
    );
    return { pairs: this.pairs, rows: this.rows.slice(0, this.rowsEnd) };
  }

  private passesOver(entry: Entry, slot: number): boolean {
    const { rough, withAnonymous } = this.sampling;
    if (withAnonymous) return false;
    this.shard.records.moveTo(this.other, slot);
    const { person } = this.other;
    return Number.isNaN(person) || (!rough && person !== entry.person && !this.isDue(FIRST_STRIDE));
  }

  private visit(entry: Entry, hit: Cursor, row: Float32Array): number {
    const { rough } = this.sampling;
    const isPartner = hit.person === entry.person;
    if (rough === undefined) return this.keep(entry, hit, row, 0, isPartner ? 1 : FIRST_STRIDE);
    const model =
      this.models.find(({ heldOut }) => heldOut && within(entry.person, heldOut)) ?? this.models[0];
    const chance = sigmoid(model.linear.logOdds(row));
    const isHopeless = chance < rough.hopelessBelow;
    if (isHopeless && rough.hopeless === 'left out') return chance;
    const stride = isPartner ? 1 : isHopeless ? HOPELESS_STRIDE : Math.min(MOST_EASY_STRIDE, EASY / chance);
    if (stride <= 1) return this.keep(entry, hit, row, chance, 1);
    return this.isDue(stride) ? this.keep(entry, hit, row, chance, stride) : chance;
  }

  private isDue(stride: number): boolean {
    if ((this.owed += 1 / stride) < 1) return false;
    this.owed--;
    return true;
  }

  private keep(entry: Entry, hit: Cursor, row: Float32Array, chance: number, stride: number): number {
    if (this.rowsEnd + row.length > this.rows.length) {
      const { rows } = this;
      this.rows = new Float32Array(2 * (rows.length + row.length));
      this.rows.set(rows);
    }
    this.rows.set(row, this.rowsEnd);
    this.rowsEnd += row.length;
    this.pairs.push(entry.slot, hit.slot, chance, stride);
    return chance;
  }
}
