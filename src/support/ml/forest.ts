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

/** Trees walked side by side, so that the processor overlaps their memory reads. */
const LANES = 4;
const EMPTY_TREE: Tree = { feature: [0], threshold: [0], child: [0], value: [0] };

function depthOf(tree: Tree, node: number = 0): number {
  const next = tree.child[node];
  return next === 0 ? 0 : 1 + Math.max(depthOf(tree, next), depthOf(tree, next + 1));
}

/** A forest flattened into typed arrays, for scoring. A leaf leads to itself, so a walk needs no test for its end. */
export class CompiledForest {
  private readonly roots: Int32Array;
  /** For each set of lanes, the depth of its deepest tree. */
  private readonly depths: Int32Array;
  private readonly feature: Int32Array;
  private readonly child: Int32Array;
  private readonly threshold: Float32Array;
  private readonly value: Float32Array;

  constructor(private readonly forest: Forest) {
    const trees = forest.trees.toSorted((a, b) => depthOf(a) - depthOf(b));
    while (trees.length % LANES !== 0) trees.unshift(EMPTY_TREE);
    let nodes = 0;
    this.roots = Int32Array.from(trees, (tree) => (nodes += tree.child.length) - tree.child.length);
    this.depths = Int32Array.from({ length: trees.length / LANES }, (_, set) =>
      depthOf(trees[(set + 1) * LANES - 1]),
    );
    this.feature = Int32Array.from(trees.flatMap((tree) => tree.feature));
    this.value = Float32Array.from(trees.flatMap((tree) => tree.value));
    this.threshold = Float32Array.from(
      trees.flatMap((tree) =>
        tree.threshold.map((limit, node) => (tree.child[node] === 0 ? Infinity : limit)),
      ),
    );
    this.child = Int32Array.from(
      trees.flatMap((tree, index) => tree.child.map((next, node) => this.roots[index] + (next || node))),
    );
  }

  /** Scores the row that starts at `offset`. */
  logOdds(row: Float32Array, offset: number = 0): number {
    const { roots, depths, feature, child, threshold, value } = this;
    let sum = this.forest.baseline;
    for (let set = 0; set < depths.length; set++) {
      let a = roots[set * LANES];
      let b = roots[set * LANES + 1];
      let c = roots[set * LANES + 2];
      let d = roots[set * LANES + 3];
      for (let steps = depths[set]; steps > 0; steps--) {
        a = (child[a] + Number(row[(offset + feature[a]) | 0] > threshold[a])) | 0;
        b = (child[b] + Number(row[(offset + feature[b]) | 0] > threshold[b])) | 0;
        c = (child[c] + Number(row[(offset + feature[c]) | 0] > threshold[c])) | 0;
        d = (child[d] + Number(row[(offset + feature[d]) | 0] > threshold[d])) | 0;
      }
      sum += value[a] + value[b] + value[c] + value[d];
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
      while (child[node] !== node) {
        const next = child[node] + Number(row[offset + feature[node]] > threshold[node]);
        byFeature[feature[node]] += value[next] - value[node];
        node = next;
      }
    }
    return { baseline, byFeature };
  }
}
