import type { Pair } from '../linking/decisions.js';

/** A link as one of its cookies sees it. */
export type Match = Omit<Pair, 'matchedCookieId'>;

/** A cookie's pairs as its matches, best first. */
export function matchesAmong(pairs: readonly Pair[], cookieId: string, minProbability: number = 0): Match[] {
  return pairs
    .filter(({ probability }) => probability >= minProbability)
    .map((pair) => ({
      cookieId: pair.cookieId === cookieId ? pair.matchedCookieId : pair.cookieId,
      probability: pair.probability,
      source: pair.source,
      basis: pair.basis,
    }))
    .sort((a, b) => b.probability - a.probability);
}
