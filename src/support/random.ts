import { avalanche } from './hash.js';

/** Uniform in [0, 1). */
export type Random = () => number;

/** A seeded generator (SplitMix32). */
export function seededRandom(seed: number): Random {
  const state = Int32Array.of(avalanche(seed | 0));
  return () => {
    state[0] += 0x9e3779b9 | 0;
    return (avalanche(state[0]) >>> 0) / 2 ** 32;
  };
}

/** Shuffles in place. */
export function shuffle<Item>(items: Item[], random: Random): Item[] {
  for (let at = items.length - 1; at > 0; at--) {
    const other = Math.floor(random() * (at + 1));
    [items[at], items[other]] = [items[other], items[at]];
  }
  return items;
}
