import { expect, test } from 'vitest';
import { POSTING_CAP, Postings } from '../../src/matching/blocking/postings.js';
import { seededRandom } from '../../src/random.js';

function listOf(postings, key) {
  const handle = postings.find(key);
  const start = postings.listAt(handle);
  return start < 0 ? [] : [...postings.arena.subarray(start, start + postings.holders(handle))];
}

test('agrees with a Map of Sets through growth and removals, with keys that collide', () => {
  const random = seededRandom(1);
  const postings = new Postings();
  const expected = new Map();
  for (let step = 0; step < 60_000; step++) {
    const key = Math.floor(random() ** 3 * 3000) * 64;
    const slot = Math.floor(random() ** 2 * 40);
    const holders = expected.get(key) ?? new Set();
    expected.set(key, holders);
    if (holders.delete(slot)) postings.remove(key, slot);
    else if (step < 30_000 || random() < 0.1) {
      holders.add(slot);
      postings.add(key, slot, true);
    }
  }
  for (const [key, holders] of expected) {
    expect(postings.holders(postings.find(key))).toBe(holders.size);
    expect(new Set(listOf(postings, key))).toEqual(holders.size > 1 ? holders : new Set());
  }
  expect(postings.keys).toBe([...expected.values()].filter(({ size }) => size > 0).length);
});

test('a key past the cap is still counted, but lists nobody', () => {
  const postings = new Postings();
  for (let slot = 0; slot < POSTING_CAP; slot++) postings.add(7, slot, true);
  expect(listOf(postings, 7)).toHaveLength(POSTING_CAP);
  postings.add(7, POSTING_CAP, true);
  expect([listOf(postings, 7), postings.holders(postings.find(7)), postings.overflowed]).toEqual([
    [],
    POSTING_CAP + 1,
    1,
  ]);
});
