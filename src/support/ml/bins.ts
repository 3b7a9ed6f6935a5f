import type { Table } from './table.js';

export const BINS = 64;
const SAMPLE_ROWS = 6000;
/** Below every real value: a split here parts missing values from the rest. */
const LOWEST = -3e38;

export interface BinnedTable {
  /** By feature, then by row: the number of the feature's edges that lie below the value. */
  columns: Uint8Array[];
  edges: Float32Array[];
}

/** Quantiles of the rows given. Runs of one value take one bin, and leave the other bins to the rest. */
function edgesOf({ rows, width }: Table, feature: number, sample: number[]): Float32Array {
  const column = new Float32Array(sample.length);
  let known = 0;
  for (const row of sample) {
    column[known] = rows[row * width + feature];
    if (!Number.isNaN(column[known])) known++;
  }
  const values = column.subarray(0, known).sort();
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
  const columns = edges.map(() => new Uint8Array(labels.length));
  const padded = edges.map((own) => Float32Array.from({ length: BINS }, (_, bin) => own[bin] ?? Infinity));
  // In blocks of rows that fit the cache, as the table lies by row and the bins by column.
  for (let start = 0; start < labels.length; start += 256) {
    const end = Math.min(start + 256, labels.length);
    for (let feature = 0; feature < width; feature++) {
      const [column, limits] = [columns[feature], padded[feature]];
      for (let row = start; row < end; row++) {
        const value = rows[row * width + feature];
        let bin = 0;
        for (let step = BINS / 2; step > 0; step >>= 1) bin += step * Number(value > limits[bin + step - 1]);
        column[row] = bin;
      }
    }
  }
  return { columns, edges };
}

/** Moves the rows of `rows[start..end)` that are at or below the bin to the front, and returns where they end. */
export function partition(
  rows: Int32Array,
  start: number,
  end: number,
  column: Uint8Array,
  bin: number,
): number {
  let middle = start;
  for (let at = start; at < end; at++) {
    const row = rows[at];
    rows[at] = rows[middle];
    rows[middle] = row;
    middle += (column[row] - bin - 1) >>> 31;
  }
  return middle;
}
