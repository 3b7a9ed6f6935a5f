import { z } from 'zod';

/**
 * Nodes in parallel arrays, the root first. A row goes to `child + 1` when its feature is above the
 * threshold, and otherwise, or when the feature is missing (NaN), to `child`. A leaf has child 0.
 * Inner nodes have values too, so that a score can be split among the features on its path.
 */
const treeSchema = z
  .object({
    feature: z.array(z.int().min(0)),
    threshold: z.array(z.number()),
    child: z.array(z.int().min(0)).min(1),
    value: z.array(z.number()),
  })
  .refine(
    ({ feature, threshold, child, value }) =>
      [feature, threshold, value].every(({ length }) => length === child.length) &&
      child.every((next, node) => next === 0 || (next > node && next + 1 < child.length)),
    'its nodes do not form a tree',
  );

export const forestSchema = z
  .object({ width: z.int().min(1), baseline: z.number(), trees: z.array(treeSchema) })
  .refine(
    ({ width, trees }) => trees.every((tree) => tree.feature.every((feature) => feature < width)),
    'a tree uses a feature that the model lacks',
  );

export type Tree = z.infer<typeof treeSchema>;
export type Forest = z.infer<typeof forestSchema>;

export function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

export function logit(probability: number): number {
  const bounded = Math.min(Math.max(probability, 1e-7), 1 - 1e-7);
  return Math.log(bounded / (1 - bounded));
}

/** A forest flattened into typed arrays, for scoring. */
export class CompiledForest {
  private readonly roots: Int32Array;
  private readonly feature: Int32Array;
  private readonly child: Int32Array;
  private readonly threshold: Float32Array;
  private readonly value: Float32Array;

  constructor(private readonly forest: Forest) {
    const { trees } = forest;
    let nodes = 0;
    this.roots = Int32Array.from(trees, (tree) => (nodes += tree.child.length) - tree.child.length);
    this.feature = Int32Array.from(trees.flatMap((tree) => tree.feature));
    this.threshold = Float32Array.from(trees.flatMap((tree) => tree.threshold));
    this.value = Float32Array.from(trees.flatMap((tree) => tree.value));
    this.child = Int32Array.from(
      trees.flatMap((tree, index) => tree.child.map((next) => (next === 0 ? 0 : next + this.roots[index]))),
    );
  }

  /** Scores the row that starts at `offset`. */
  logOdds(row: Float32Array, offset: number = 0): number {
    const { roots, feature, child, threshold, value } = this;
    let sum = this.forest.baseline;
    for (let tree = 0; tree < roots.length; tree++) {
      let node = roots[tree];
      for (let next = child[node]; next !== 0; next = child[node]) {
        node = next + Number(row[offset + feature[node]] > threshold[node]);
      }
      sum += value[node];
    }
    return sum;
  }

  /** Credits each step down each tree to the feature that decided it. The parts add up to `logOdds`. */
  contributions(row: Float32Array, offset: number = 0): { baseline: number; byFeature: Float64Array } {
    const { roots, feature, child, threshold, value } = this;
    const byFeature = new Float64Array(this.forest.width);
    let { baseline } = this.forest;
    for (let node of roots) {
      baseline += value[node];
      while (child[node] !== 0) {
        const next = child[node] + Number(row[offset + feature[node]] > threshold[node]);
        byFeature[feature[node]] += value[next] - value[node];
        node = next;
      }
    }
    return { baseline, byFeature };
  }
}
