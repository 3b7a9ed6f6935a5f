import type { Table } from './table.js';

export const BINS = 64;
const SAMPLE_ROWS = 20_000;
/** Below every real value: a split here parts missing values from the rest. */
const LOWEST = -3e38;

export interface BinnedTable {
  /** The table's rows, each value replaced by the number of its feature's edges that lie below it. */
  bins: Uint8Array;
  width: number;
  edges: Float32Array[];
}

/** Quantiles of the rows given. Runs of one value take one bin, and leave the other bins to the rest. */
function edgesOf({ rows, width }: Table, feature: number, sample: number[]): Float32Array {
  const column = Float32Array.from(sample, (row) => rows[row * width + feature]);
  const values = column.filter((value) => !Number.isNaN(value)).sort();
  const edges = values.length < column.length && values.length > 0 ? [LOWEST] : [];
  let start = 0;
  for (let at = 1; at < values.length && edges.length < BINS - 1; at++) {
    if (values[at] === values[at - 1]) continue;
    const share = (values.length - start) / (BINS - edges.length);
    const longRunFollows = values[Math.min(at + Math.ceil(share), values.length - 1)] === values[at];
    if (at - start >= share || longRunFollows) {
      const middle = Math.fround((values[at - 1] + values[at]) / 2);
      edges.push(middle < values[at] ? middle : values[at - 1]);
      start = at;
    }
  }
  return Float32Array.from(edges);
}

/** Takes the classes in equal parts, so that the few positives get as fine a grid as the many negatives. */
function balancedSample(labels: Uint8Array): number[] {
  return [0, 1].flatMap((label) => {
    const rows = [...labels.keys()].filter((row) => labels[row] === label);
    const stride = Math.ceil(rows.length / (SAMPLE_ROWS / 2));
    return rows.filter((_, at) => at % stride === 0);
  });
}

export function binTable(table: Table): BinnedTable {
  const { rows, width, labels } = table;
  const sample = balancedSample(labels);
  const edges = Array.from({ length: width }, (_, feature) => edgesOf(table, feature, sample));
  const padded = new Float32Array(width * BINS).fill(Infinity);
  edges.forEach((own, feature) => padded.set(own, feature * BINS));

  const bins = new Uint8Array(labels.length * width);
  for (let at = 0; at < bins.length;) {
    for (let first = 0; first < padded.length; first += BINS, at++) {
      const value = rows[at];
      let bin = 0;
      for (let step = BINS / 2; step > 0; step >>= 1)
        bin += step & -Number(value > padded[first + bin + step - 1]);
      bins[at] = bin;
    }
  }
  return { bins, width, edges };
}
