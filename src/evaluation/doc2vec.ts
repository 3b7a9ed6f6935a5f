import { dot } from '../index/vectors/cell.js';
import { sigmoid } from '../support/ml/forest.js';
import type { Counts } from '../training/paper/views.js';
import { type Random, seededRandom, shuffle } from '../support/random.js';

export const DOC2VEC_WIDTH = 48;
const EPOCHS = 20;
const DRAWS_PER_EPOCH = 20;
const NEGATIVES = 5;
const RATE = 0.05;
/** Tokens above this share of the corpus are drawn less often, as in word2vec. */
const COMMON_SHARE = 1e-3;

/** Draws a position with a chance in proportion to its weight. */
function lottery(weights: readonly number[], random: Random): () => number {
  let total = 0;
  const ends = Float64Array.from(weights, (weight) => (total += weight));
  return () => {
    const ticket = random() * total;
    let low = 0;
    for (let high = ends.length - 1; low < high;) {
      const middle = (low + high) >> 1;
      if (ends[middle] > ticket) high = middle;
      else low = middle + 1;
    }
    return low;
  };
}

/** Tokens of one document only can relate no two, and are left out. */
function vocabularyOf(documents: readonly Counts[]): Map<number, { row: number; uses: number }> {
  const tallies = new Map<number, { documents: number; uses: number }>();
  for (const counts of documents) {
    for (const [token, times] of counts) {
      const { documents: holders = 0, uses = 0 } = tallies.get(token) ?? {};
      tallies.set(token, { documents: holders + 1, uses: uses + times });
    }
  }
  const shared = [...tallies].filter(([, tally]) => tally.documents > 1);
  return new Map(shared.map(([token, { uses }], row) => [token, { row, uses }]));
}

/** PV-DBOW with negative sampling: a unit vector for each document, or zeros for one without shared tokens. */
export function doc2vec(documents: readonly Counts[], seed: number): Float32Array[] {
  const random = seededRandom(seed);
  const vocabulary = vocabularyOf(documents);
  const uses = Array.from(vocabulary.values(), (word) => word.uses);
  const common = COMMON_SHARE * uses.reduce((sum, times) => sum + times, 0);
  const drawNoise = lottery(
    uses.map((times) => times ** 0.75),
    random,
  );
  const outputs = new Float32Array(vocabulary.size * DOC2VEC_WIDTH);
  const learners = documents.map((counts) => {
    const words = [...counts].flatMap(([token, times]) => {
      const word = vocabulary.get(token);
      return word ? { row: word.row, weight: times * Math.min(1, Math.sqrt(common / word.uses)) } : [];
    });
    const start = (): number => (words.length > 0 ? (random() - 0.5) / DOC2VEC_WIDTH : 0);
    const draw = lottery(
      words.map(({ weight }) => weight),
      random,
    );
    return { words, draw, vector: Float32Array.from({ length: DOC2VEC_WIDTH }, start) };
  });

  const nudge = (vector: Float32Array, row: number, label: number, rate: number): void => {
    const offset = row * DOC2VEC_WIDTH;
    const step = rate * (label - sigmoid(dot(vector, outputs, offset)));
    for (let at = 0; at < DOC2VEC_WIDTH; at++) {
      const output = outputs[offset + at];
      outputs[offset + at] = output + step * vector[at];
      vector[at] += step * output;
    }
  };
  const active = learners.filter(({ words }) => words.length > 0);
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const rate = RATE * (1 - epoch / EPOCHS);
    for (const { words, draw, vector } of shuffle(active, random)) {
      for (let turn = 0; turn < DRAWS_PER_EPOCH; turn++) {
        nudge(vector, words[draw()].row, 1, rate);
        for (let noise = 0; noise < NEGATIVES; noise++) nudge(vector, drawNoise(), 0, rate);
      }
    }
  }
  return learners.map(({ vector }) => {
    const length = Math.sqrt(dot(vector, vector)) || 1;
    return vector.map((value) => value / length);
  });
}
