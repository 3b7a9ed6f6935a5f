import type { Pair } from '../../linking/decisions.js';

export interface Accuracy {
  found: number;
  right: number;
  truePairs: number;
  precision: number;
  /** The links' mean probability. */
  claimed: number;
  recall: number;
  f1: number;
}

function pairsAmong(people: Iterable<string>): number {
  const cookies = new Map<string, number>();
  let pairs = 0;
  for (const person of people) {
    const others = cookies.get(person) ?? 0;
    pairs += others;
    cookies.set(person, others + 1);
  }
  return pairs;
}

/** Scores the pairs that hold at least one cookie which training never saw. */
export function accuracyOf(
  pairs: Iterable<Pair>,
  truth: ReadonlyMap<string, string>,
  trainedOn: ReadonlySet<string>,
): Accuracy {
  const found = [...pairs].filter(
    (pair) => !trainedOn.has(pair.cookieId) || !trainedOn.has(pair.matchedCookieId),
  );
  const right = found.filter((pair) => truth.get(pair.cookieId) === truth.get(pair.matchedCookieId)).length;
  const known = [...truth].filter(([cookieId]) => trainedOn.has(cookieId)).map(([, person]) => person);
  const truePairs = pairsAmong(truth.values()) - pairsAmong(known);
  return {
    found: found.length,
    right,
    truePairs,
    precision: right / Math.max(1, found.length),
    claimed: found.reduce((sum, { probability }) => sum + probability, 0) / Math.max(1, found.length),
    recall: right / Math.max(1, truePairs),
    f1: (2 * right) / Math.max(1, found.length + truePairs),
  };
}
