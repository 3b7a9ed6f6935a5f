import { type BinnedTable, BINS, partition } from './bins.js';
import type { Tree } from './forest.js';

export interface GrowOptions {
  leaves: number;
  /** Scoring takes as many steps as the deepest leaf needs. */
  maxDepth: number;
  learningRate: number;
  /** L2 penalty on leaf values. */
  lambda: number;
  /** The least sum of second derivatives in a leaf. */
  minHessian: number;
  /** The least gain for which a leaf is split. */
  minGain?: number;
  /** Per feature: 1 if the score may only rise with it, -1 if only fall, 0 if free. */
  monotone?: readonly number[];
}

/** The rows and features that one tree may use, with the loss's derivatives by row. */
export interface Sample {
  rows: Int32Array;
  features: Int32Array;
  gradient: Float32Array;
  hessian: Float32Array;
}

interface Leaf {
  node: number;
  depth: number;
  /** Its rows are `sample.rows[start..end)`. */
  start: number;
  end: number;
  gradient: number;
  hessian: number;
  /** Bounds on its value that keep the splits above it monotone. */
  low: number;
  high: number;
  /** Sums of the packed derivatives, by sampled feature and bin. */
  histogram: Float64Array;
  split?: Split;
}

interface Split {
  gain: number;
  feature: number;
  bin: number;
  /** Sums of the rows at or below the bin. */
  gradient: number;
  hessian: number;
}

/** A step of Newton's method overshoots where nearly all rows have one label. */
const LARGEST_STEP = 8;
/**
 * A row's two derivatives are rounded to whole numbers and packed into one double, so that one addition sums both.
 * Over a sample, each kind adds up to `QUANTA`, and the gradient lies `SHIFT` times higher.
 */
const QUANTA = 2 ** 25;
const SHIFT = 2 ** 27;
/** So many features a pass share the reading of a row, and their additions overlap. */
const LANES = 4;

/** Grows trees leaf by leaf, always splitting where the loss falls most. */
export class TreeGrower {
  private readonly histograms: Float64Array[] = [];
  /** By row. */
  private packed: Float64Array = new Float64Array(0);
  private gradientUnit: number = 1;
  private hessianUnit: number = 1;

  constructor(
    private readonly table: BinnedTable,
    private readonly options: GrowOptions,
  ) {}

  /** Reorders `sample.rows`. Adds each split's gain to `gains`, by feature. */
  grow(sample: Sample, gains: Float64Array): Tree {
    const tree: Tree = { feature: [], threshold: [], child: [], value: [] };
    const leaves = [this.root(sample)];
    this.addNode(tree, leaves[0], sample);
    while (leaves.length < this.options.leaves) {
      const parent = leaves.reduce((best, leaf) =>
        (leaf.split?.gain ?? 0) > (best.split?.gain ?? 0) ? leaf : best,
      );
      const { split } = parent;
      if (split === undefined) break;
      tree.feature[parent.node] = split.feature;
      tree.threshold[parent.node] = shortest(this.table.edges[split.feature][split.bin]);
      tree.child[parent.node] = tree.child.length;
      gains[split.feature] += split.gain;
      const children = this.divide(parent, split, sample, leaves.length);
      for (const child of children) this.addNode(tree, child, sample);
      leaves.splice(leaves.indexOf(parent), 1, ...children);
    }
    return tree;
  }

  private pack({ rows, gradient, hessian }: Sample): void {
    if (this.packed.length < gradient.length) this.packed = new Float64Array(gradient.length);
    const { packed } = this;
    let gradients = 1e-9;
    let hessians = 1e-9;
    for (let at = 0; at < rows.length; at++) {
      gradients += Math.abs(gradient[rows[at]]);
      hessians += hessian[rows[at]];
    }
    const perGradient = QUANTA / gradients;
    const perHessian = QUANTA / hessians;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      packed[row] =
        Math.floor(gradient[row] * perGradient + 0.5) * SHIFT + Math.floor(hessian[row] * perHessian + 0.5);
    }
    this.gradientUnit = 1 / perGradient;
    this.hessianUnit = 1 / perHessian;
  }

  private root(sample: Sample): Leaf {
    this.pack(sample);
    const end = sample.rows.length;
    const histogram = this.histogramOf(sample, 0, end, 0);
    let sum = 0;
    for (let bin = 0; bin < BINS; bin++) sum += histogram[bin];
    const gradient = Math.floor(sum / SHIFT) * this.gradientUnit;
    const hessian = (sum - Math.floor(sum / SHIFT) * SHIFT) * this.hessianUnit;
    return {
      node: 0,
      depth: 0,
      start: 0,
      end,
      gradient,
      hessian,
      low: -LARGEST_STEP,
      high: LARGEST_STEP,
      histogram,
    };
  }

  private addNode(tree: Tree, leaf: Leaf, sample: Sample): void {
    leaf.node = tree.child.length;
    leaf.split = this.bestSplit(leaf, sample.features);
    tree.feature.push(0);
    tree.threshold.push(0);
    tree.child.push(0);
    const value = this.options.learningRate * this.step(leaf.gradient, leaf.hessian, leaf);
    tree.value.push(Number(value.toFixed(5)) + 0);
  }

  private step(gradient: number, hessian: number, { low, high }: Leaf): number {
    return Math.min(high, Math.max(low, -gradient / (hessian + this.options.lambda)));
  }

  private histogramOf({ rows, features }: Sample, start: number, end: number, slot: number): Float64Array {
    const { packed } = this;
    const { columns } = this.table;
    const histogram = (this.histograms[slot] ??= new Float64Array((columns.length + LANES) * BINS));
    histogram.fill(0, 0, features.length * BINS);
    // Spare lanes repeat the last feature, into cells that are never read.
    const last = features.length - 1;
    for (let index = 0; index <= last; index += LANES) {
      const first = columns[features[index]];
      const second = columns[features[Math.min(index + 1, last)]];
      const third = columns[features[Math.min(index + 2, last)]];
      const fourth = columns[features[Math.min(index + 3, last)]];
      const a = (index * BINS) | 0;
      const b = (a + BINS) | 0;
      const c = (b + BINS) | 0;
      const d = (c + BINS) | 0;
      for (let at = start; at < end; at++) {
        const row = rows[at];
        const both = packed[row];
        histogram[(a + first[row]) | 0] += both;
        histogram[(b + second[row]) | 0] += both;
        histogram[(c + third[row]) | 0] += both;
        histogram[(d + fourth[row]) | 0] += both;
      }
    }
    return histogram;
  }

  private bestSplit(leaf: Leaf, features: Int32Array): Split | undefined {
    const { lambda, minHessian, monotone } = this.options;
    const { gradientUnit, hessianUnit } = this;
    const { histogram, gradient: allGradient, hessian: allHessian } = leaf;
    if (allHessian < 2 * minHessian || leaf.depth >= this.options.maxDepth) return undefined;
    const unsplit = allGradient ** 2 / (allHessian + lambda);
    let best: Split | undefined;
    let bar = unsplit + (this.options.minGain ?? 1e-6);
    for (let index = 0; index < features.length; index++) {
      const feature = features[index];
      const direction = monotone?.[feature] ?? 0;
      const start = index * BINS;
      const end = start + this.table.edges[feature].length;
      let sum = 0;
      for (let cell = start; cell < end; cell++) {
        sum += histogram[cell];
        const high = Math.floor(sum * (1 / SHIFT));
        const hessian = (sum - high * SHIFT) * hessianUnit;
        if (hessian < minHessian) continue;
        if (allHessian - hessian < minHessian) break;
        const gradient = high * gradientUnit;
        const rest = allGradient - gradient;
        // Both sides' steps over one denominator, which spares nearly every division.
        const below = gradient * (allHessian - hessian + lambda);
        const above = rest * (hessian + lambda);
        const denominator = (hessian + lambda) * (allHessian - hessian + lambda);
        const fit = gradient * below + rest * above;
        if (fit > bar * denominator && direction * (below - above) >= 0) {
          bar = fit / denominator;
          best = { gain: bar - unsplit, feature, bin: cell - start, gradient, hessian };
        }
      }
    }
    return best;
  }

  /** Only the smaller child's rows are read again: the other's histogram is the parent's less that one. */
  private divide(parent: Leaf, split: Split, sample: Sample, slot: number): [Leaf, Leaf] {
    const middle = partition(
      sample.rows,
      parent.start,
      parent.end,
      this.table.columns[split.feature],
      split.bin,
    );
    const depth = parent.depth + 1;
    const below: Leaf = { ...parent, depth, end: middle, gradient: split.gradient, hessian: split.hessian };
    const above: Leaf = { ...parent, depth, start: middle };
    above.gradient -= split.gradient;
    above.hessian -= split.hessian;

    const direction = this.options.monotone?.[split.feature] ?? 0;
    const between =
      (this.step(below.gradient, below.hessian, parent) + this.step(above.gradient, above.hessian, parent)) /
      2;
    if (direction > 0) below.high = above.low = between;
    if (direction < 0) below.low = above.high = between;

    if (depth >= this.options.maxDepth) return [below, above];
    const smaller = middle - parent.start < parent.end - middle ? below : above;
    const own = (smaller.histogram = this.histogramOf(sample, smaller.start, smaller.end, slot));
    const other = parent.histogram;
    for (let cell = sample.features.length * BINS - 1; cell >= 0; cell--) other[cell] -= own[cell];

    return [below, above];
  }
}

/** Nine digits name a 32-bit float exactly, and keep the model file readable. */
function shortest(value: number): number {
  return Number(value.toPrecision(9)) + 0;
}
