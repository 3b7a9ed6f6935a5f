import { sigmoid } from './forest.js';

/** Whether a row is a positive or, where that is unknown, a hint: log-odds to add to what a model makes of it. */
export type Label = boolean | number;

/** The chance that a row is a positive, given its label and a model's log-odds. */
export function expected(label: Label, logOdds: number): number {
  return typeof label === 'number' ? sigmoid(logOdds + label) : Number(label);
}

/** Labelled rows, one after another in `rows`. NaN is a missing value. */
export interface Table {
  rows: Float32Array;
  width: number;
  labels: Uint8Array;
  /** NaN where the label is known. A row with a hint has the label 0. */
  hints?: Float32Array;
  weights?: Float32Array;
  /** Log-odds from an earlier model, for the trees to add to. */
  offsets?: Float32Array;
}

export function labelAt({ labels, hints }: Table, row: number): Label {
  return hints === undefined || Number.isNaN(hints[row]) ? labels[row] === 1 : hints[row];
}

/** The loss's second derivative. A row that leaves its label in doubt teaches less; the floor keeps steps short. */
export function curvatureAt(probability: number, target: number): number {
  const whole = probability * (1 - probability);
  return Math.max(whole - target * (1 - target), 0.3 * whole);
}

const PAGE_ROWS = 4096;

/** Collects rows, each with a tag by which it can be picked later, such as its fold. */
export class TableBuilder<Tag> {
  readonly tags: Tag[] = [];
  readonly labels: number[] = [];
  private readonly hints: number[] = [];
  private readonly weights: number[] = [];
  /** One array that doubled would take three times the rows' memory as it did. */
  private readonly pages: Float32Array[] = [];

  constructor(readonly width: number) {}

  add(row: Float32Array, label: Label, tag: Tag, weight: number = 1): void {
    const place = this.tags.length % PAGE_ROWS;
    if (place === 0) this.pages.push(new Float32Array(PAGE_ROWS * this.width));
    this.pages[this.pages.length - 1].set(row, place * this.width);
    this.labels.push(Number(label === true));
    this.hints.push(typeof label === 'number' ? label : NaN);
    this.weights.push(weight);
    this.tags.push(tag);
  }

  row(index: number): Float32Array {
    const start = (index % PAGE_ROWS) * this.width;
    return this.pages[Math.floor(index / PAGE_ROWS)].subarray(start, start + this.width);
  }

  table(keep: (tag: Tag) => boolean = () => true): Table {
    const { width } = this;
    const kept: number[] = [];
    this.tags.forEach((tag, index) => keep(tag) && kept.push(index));
    const rows = new Float32Array(kept.length * width);
    const labels = new Uint8Array(kept.length);
    const [hints, weights] = [new Float32Array(kept.length), new Float32Array(kept.length)];
    kept.forEach((index, at) => {
      rows.set(this.row(index), at * width);
      labels[at] = this.labels[index];
      hints[at] = this.hints[index];
      weights[at] = this.weights[index];
    });
    return { rows, width, labels, hints, weights };
  }
}
