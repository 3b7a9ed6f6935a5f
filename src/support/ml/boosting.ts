import { type Random, seededRandom, shuffle } from '../random.js';
import { type BinnedTable, binTable, partition } from './bins.js';
import { CompiledForest, type Forest, logit, sigmoid, type Tree } from './forest.js';
import { type GrowOptions, type Sample, TreeGrower } from './grow.js';
import { curvatureAt, expected, labelAt, type Table } from './table.js';

export interface BoostOptions extends GrowOptions {
  trees: number;
  /** The share of the features that each tree may use. */
  featureShare: number;
  /** About how many rows each tree sees. */
  sampleRows: number;
  /** With a validation table: stop after this many trees without a better loss on it. */
  patience: number;
  seed: number;
  /** If given, receives each feature's total gain. */
  gains?: Float64Array;
}

const DEFAULTS: BoostOptions = {
  trees: 300,
  leaves: 31,
  maxDepth: 12,
  learningRate: 0.05,
  lambda: 1,
  minHessian: 0.5,
  featureShare: 0.7,
  sampleRows: 60_000,
  patience: 30,
  seed: 1,
};

/** A table's running scores under the trees so far. */
class Scores {
  readonly logOdds: Float64Array;
  private readonly order: Int32Array;

  constructor(
    readonly table: Table,
    baseline: number,
  ) {
    this.logOdds = new Float64Array(table.labels.length).fill(baseline);
    if (table.offsets) this.logOdds.set(table.offsets);
    this.order = new Int32Array(table.labels.length);
  }

  add(tree: Tree): void {
    const { rows, width } = this.table;
    const compiled = new CompiledForest({ width, baseline: 0, trees: [tree] });
    for (let row = 0; row < this.logOdds.length; row++)
      this.logOdds[row] += compiled.logOdds(rows, row * width);
  }

  /** The same, for the table that was binned: parting the rows by column is quicker than walking each down. */
  addBinned(tree: Tree, { columns, edges }: BinnedTable): void {
    const { logOdds, order } = this;
    for (let row = 0; row < order.length; row++) order[row] = row;
    const descend = (node: number, start: number, end: number): void => {
      const next = tree.child[node];
      if (next === 0) {
        const value = tree.value[node];
        for (let at = start; at < end; at++) logOdds[order[at]] += value;
        return;
      }
      const feature = tree.feature[node];
      const bin = edges[feature].indexOf(Math.fround(tree.threshold[node]));
      const middle = partition(order, start, end, columns[feature], bin);
      descend(next, start, middle);
      descend(next + 1, middle, end);
    };
    descend(0, 0, order.length);
  }

  loss(): number {
    const { labels, weights } = this.table;
    let loss = 0;
    for (let row = 0; row < labels.length; row++) {
      const margin = labels[row] ? this.logOdds[row] : -this.logOdds[row];
      loss += (weights?.[row] ?? 1) * Math.log1p(Math.exp(-margin));
    }
    return loss;
  }
}

/**
 * Draws rows with chances in proportion to their gradients, and weighs them back up. Most candidate
 * pairs are plain negatives that teach nothing, so a small sample loses little.
 */
class RowSampler {
  private readonly gradient: Float32Array;
  private readonly hessian: Float32Array;
  private readonly rows: Int32Array;
  private scale: number | undefined;

  constructor(
    private readonly scores: Scores,
    private readonly wanted: number,
    private readonly random: Random,
  ) {
    const { length } = scores.logOdds;
    this.gradient = new Float32Array(length);
    this.hessian = new Float32Array(length);
    this.rows = new Int32Array(length);
  }

  draw(): Omit<Sample, 'features'> {
    const { gradient, hessian, rows, wanted } = this;
    const { table, logOdds } = this.scores;
    let total = 0;
    for (let row = 0; row < rows.length; row++) {
      const probability = sigmoid(logOdds[row]);
      const label = expected(labelAt(table, row), logOdds[row]);
      const weight = table.weights?.[row] ?? 1;
      gradient[row] = weight * (probability - label);
      hessian[row] = weight * curvatureAt(probability, label);
      total += Math.abs(gradient[row]);
    }
    const scale = rows.length <= wanted ? Infinity : (this.scale ?? wanted / total);
    let drawn = 0;
    for (let row = 0; row < rows.length; row++) {
      const chance = Math.abs(gradient[row]) * scale;
      if (chance < 1) {
        if (this.random() >= chance) continue;
        gradient[row] /= chance;
        hessian[row] /= chance;
      }
      rows[drawn++] = row;
    }
    this.scale = (scale * wanted) / Math.max(drawn, 1);
    return { rows: rows.subarray(0, drawn), gradient, hessian };
  }
}

function baselineOf({ labels, weights }: Table): number {
  const totals = [0.5, 0.5];
  labels.forEach((label, row) => (totals[label] += weights?.[row] ?? 1));
  return logit(totals[1] / (totals[0] + totals[1]));
}

/** Gradient-boosted trees under the logistic loss, grown on histograms. */
export function trainForest(table: Table, given: Partial<BoostOptions> = {}, validation?: Table): Forest {
  const options = { ...DEFAULTS, ...given };
  const { width } = table;
  const random = seededRandom(options.seed);
  const binned = binTable(table);
  const usable = [...binned.edges.keys()].filter((feature) => binned.edges[feature].length > 0);
  const grower = new TreeGrower(binned, options);
  const gains = options.gains ?? new Float64Array(width);

  const baseline = table.offsets ? 0 : baselineOf(table);
  const scores = new Scores(table, baseline);
  const check = validation && new Scores(validation, baseline);
  const sampler = new RowSampler(scores, options.sampleRows, random);
  const trees: Tree[] = [];
  let best = { trees: 0, loss: Infinity };
  while (usable.length > 0 && trees.length < Math.min(options.trees, best.trees + options.patience)) {
    const chosen = shuffle(usable, random).slice(0, Math.ceil(usable.length * options.featureShare));
    const tree = grower.grow({ ...sampler.draw(), features: Int32Array.from(chosen).sort() }, gains);
    trees.push(tree);
    scores.addBinned(tree, binned);
    check?.add(tree);
    const loss = check?.loss() ?? -Infinity;
    if (loss <= best.loss) best = { trees: trees.length, loss };
  }
  return { width, baseline, trees: trees.slice(0, best.trees) };
}
