// The true pairs that the inverted index does not find, which are what Siamese neighbours are for.
import type { Entry } from '../../index/entry.js';
import { dotOfBytes } from '../../index/vectors/cell.js';
import type { Encoder } from '../../scoring/siamese/encoder.js';
import { evenSample } from './choose-views.js';
import type { Comparer } from './comparer.js';
import type { Lesson } from './encoder-lessons.js';
import type { Pool } from './pool.js';

const CHECKED_COOKIES = 400;
const STRANGERS = 4000;

export interface Miss {
  entry: Entry;
  partner: Entry;
  /** Its share of all true pairs, where every cookie counts alike. */
  share: number;
}

export function missesOf(lessons: readonly Lesson[], comparer: Comparer): Miss[] {
  const checks = evenSample(lessons, CHECKED_COOKIES);
  return checks.flatMap(({ entry, cookies: [, ...partners] }) => {
    const found = comparer.candidates(entry);
    const share = 1 / partners.length / checks.length;
    return partners.filter((one) => !found.includes(one)).map((partner) => ({ entry, partner, share }));
  });
}

export function shareOf(misses: readonly Miss[]): number {
  return misses.reduce((sum, { share }) => sum + share, 0);
}

/** The share of all true pairs that so many nearest cookies would bring back, judged by a sample of the pool. */
export function shareRegained(
  misses: readonly Miss[],
  pool: Pool,
  encoder: Encoder,
  neighbours: number,
): number {
  const strangers = evenSample(pool.all(), STRANGERS).map((entry) => encoder.encode(entry));
  const room = (neighbours * strangers.length) / pool.size;
  const regained = misses.map((miss) => {
    const own = encoder.encode(miss.entry);
    const nearness = (other: Int8Array): number => dotOfBytes(own, 0, other, 0, own.length);
    const bar = nearness(encoder.encode(miss.partner));
    let nearer = 0;
    for (let at = 0; at < strangers.length && nearer < room; at++)
      nearer += Number(nearness(strangers[at]) > bar);
    return { ...miss, share: miss.share * Math.min(1, Math.max(0, room - nearer)) };
  });
  return shareOf(regained);
}
