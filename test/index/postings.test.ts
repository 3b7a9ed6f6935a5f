import { expect, test } from 'vitest';
import { LONGEST_LIST, POSTING_CAP, Postings } from '../../src/index/postings.js';
import { packBackground, UsualHolders } from '../../src/index/background.js';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { viewsNamed } from '../../src/index/signals/views.js';
import { seededRandom } from '../../src/support/random.js';
import { shardOf } from '../support/shard.js';

const listOf = (postings, key) => [...postings.slotsOf(key)];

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
    expect(postings.holders(key)).toBe(holders.size);
    expect(new Set(listOf(postings, key))).toEqual(holders);
  }
  expect(postings.keys).toBe([...expected.values()].filter(({ size }) => size > 0).length);
});

test('a key that outgrows its list is still counted, and is listed again once it is rare again', () => {
  const pool = shardOf(viewsNamed(['city']));
  const live = (id, city) => {
    const entry = pool.pack(profilesOf([{ cookieId: `c${id}`, timestamp: 1, city }])[0]);
    pool.insert(entry);
    return entry;
  };
  const key = live(0, 'Leeds').data[2];
  const { postings } = pool;
  for (let id = 1; id < LONGEST_LIST; id++) live(id, 'Leeds');
  expect(listOf(postings, key)).toHaveLength(LONGEST_LIST);
  live(LONGEST_LIST, 'Leeds');
  const holders = postings.holders(key);
  expect([listOf(postings, key), holders, postings.overflowed]).toEqual([[], LONGEST_LIST + 1, 1]);

  for (let id = POSTING_CAP; id <= LONGEST_LIST; id++) {
    if (id % 2) pool.remove(`c${id}`);
    else live(id, 'York');
  }
  live(0, 'Leeds');
  pool.refresh();
  const listed = listOf(postings, key).map((slot) => pool.records.cookieId(slot));
  expect(listed.sort()).toEqual(Array.from({ length: POSTING_CAP }, (_, id) => `c${id}`).sort());
  expect([postings.overflowed, postings.shrunk.size]).toEqual([0, 0]);
});

test('a key too rare for the background counts as held by as many as such keys usually are', () => {
  const rare = Array.from({ length: 50 }, (_, key): [number, number] => [key + 1, 6]);
  const background = packBackground(1000, [[99, 40], ...rare]);
  expect(Buffer.from(background.holders, 'base64')).toHaveLength(8);
  const usual = new UsualHolders(background);
  expect([usual.of(99), usual.of(1), usual.of(12_345)]).toEqual([40, 4, 4]);
  expect(new UsualHolders({ ...background, unlisted: undefined }).of(1)).toBe(0);
});
