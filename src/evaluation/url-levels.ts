import type { ClickEvent } from '../input/events/event.js';
import { hashPair, hashText } from '../support/hash.js';
import type { Counts } from '../training/paper/views.js';

const MOST_LEVELS = 12;

/** The paper's baselines' tokens: a/b/c gives a, ab and abc. Query parameters are further levels. */
export function urlLevels(events: readonly ClickEvent[]): Counts {
  const counts = new Map<number, number>();
  for (const { url = '' } of events) {
    let prefix = 0;
    for (const level of url.replace(/^\w+:\/\//, '').split(/[/?&#]+/, MOST_LEVELS)) {
      if (level === '') continue;
      prefix = hashPair(prefix, hashText(level));
      counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
    }
  }
  return counts;
}

/** The cosine of one document with each of them, by TF-IDF. */
export function tfIdfCosines(documents: readonly Counts[]): (query: number) => Float32Array {
  const holders = new Map<number, { documents: number[]; weights: number[] }>();
  documents.forEach((counts, at) => {
    for (const token of counts.keys()) {
      if (!holders.get(token)?.documents.push(at)) holders.set(token, { documents: [at], weights: [] });
    }
  });
  const vectors = documents.map((counts) => {
    const terms = Array.from(counts, ([token, times]) => {
      const list = holders.get(token) as { documents: number[]; weights: number[] };
      return { list, weight: times * (1 + Math.log((1 + documents.length) / (1 + list.documents.length))) };
    });
    const length = Math.sqrt(terms.reduce((sum, { weight }) => sum + weight * weight, 0));
    for (const term of terms) term.list.weights.push((term.weight /= length));
    return terms;
  });
  return (query) => {
    const cosines = new Float32Array(documents.length);
    for (const { list, weight } of vectors[query]) {
      for (let at = 0; at < list.documents.length; at++)
        cosines[list.documents[at]] += weight * list.weights[at];
    }
    return cosines;
  };
}
