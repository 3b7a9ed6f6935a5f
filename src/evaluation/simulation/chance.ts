import type { Random } from '../../support/random.js';

export function pick<Item>(random: Random, items: readonly Item[]): Item {
  return items[Math.floor(random() * items.length)];
}

/** Favours the first items, as popularity does. */
export function pickPopular<Item>(random: Random, items: readonly Item[]): Item {
  return items[Math.floor(random() ** 2.5 * items.length)];
}

/** A whole number, both ends included. */
export function between(random: Random, low: number, high: number): number {
  return low + Math.floor(random() * (high - low + 1));
}

export function exponential(random: Random, mean: number): number {
  return -mean * Math.log(1 - random());
}
