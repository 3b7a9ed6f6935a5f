/** Labelled rows, one after another in `rows`. NaN is a missing value. */
export interface Table {
  rows: Float32Array;
  width: number;
  labels: Uint8Array;
  weights?: Float32Array;
  /** Log-odds from an earlier model, for the trees to add to. */
  offsets?: Float32Array;
}

/** Collects rows, each with a tag by which it can be picked later, such as its fold. */
export class TableBuilder<Tag> {
  readonly tags: Tag[] = [];
  readonly labels: number[] = [];
  private readonly weights: number[] = [];
  private rows: Float32Array;

  constructor(readonly width: number) {
    this.rows = new Float32Array(width * 1024);
  }

  add(row: Float32Array, label: boolean, tag: Tag, weight: number = 1): void {
    const end = this.tags.length * this.width;
    if (end === this.rows.length) {
      const grown = new Float32Array(end * 2);
      grown.set(this.rows);
      this.rows = grown;
    }
    this.rows.set(row, end);
    this.labels.push(Number(label));
    this.weights.push(weight);
    this.tags.push(tag);
  }

  row(index: number): Float32Array {
    return this.rows.subarray(index * this.width, (index + 1) * this.width);
  }

  table(keep: (tag: Tag) => boolean = () => true): Table {
    const kept = [...this.tags.keys()].filter((index) => keep(this.tags[index]));
    const rows = new Float32Array(kept.length * this.width);
    kept.forEach((index, at) => rows.set(this.row(index), at * this.width));
    return {
      rows,
      width: this.width,
      labels: Uint8Array.from(kept, (index) => this.labels[index]),
      weights: Float32Array.from(kept, (index) => this.weights[index]),
    };
  }
}
