// Threads run compiled code, so this tests `dist`.
import { expect, test } from 'vitest';
import { fitForests } from '../../dist/training/paper/forests.js';
import { Neighbours } from '../../dist/training/paper/neighbours.js';
import { seededRandom } from '../../dist/support/random.js';

const SPACE = { dimensions: 1001, views: ['url', 'siamese'], embedder: { width: 2 } };
const random = seededRandom(1);

function cookie(cookieId, indices) {
  const angle = random();
  const values = Float32Array.from(indices, () => Math.SQRT1_2);
  const embedding = Float32Array.of(Math.cos(angle), Math.sin(angle));
  return { cookieId, point: { indices: Int32Array.from(indices), values, embedding } };
}

const cookies = Array.from({ length: 4200 }, (_, at) =>
  cookie(`c${at}`, [at % 500, 500 + Math.floor(500 * random())]),
);
const pool = new Neighbours(SPACE);
for (const one of cookies) pool.set(one);

test('two threads find the neighbours that one does', async () => {
  const [one, two] = [[], []];
  for (const [threads, found] of [
    [1, one],
    [2, two],
  ])
    for await (const batch of pool.withNearest(cookies, 3, threads))
      for (const [query, nearest] of batch)
        found.push([query, ...nearest].map(({ cookieId }) => cookieId).join());
  expect(one).toHaveLength(cookies.length);
  expect(two).toEqual(one);
});

test('a newcomer to a large pool may have a token that nobody in it has', () => {
  const [nearest] = pool.nearest([cookie('new', [7, 1000])], 3);
  expect(nearest.map(({ point }) => point.indices[0])).toEqual([7, 7, 7]);
});

test('forests are the same on threads', async () => {
  const rows = Float32Array.from({ length: 20_000 }, random);
  const table = { width: 1, rows, labels: Uint8Array.from(rows, (value) => +(value > random())) };
  const heldOut = { width: 1, rows: Float32Array.of(0, 1), labels: Uint8Array.of(1, 0) };
  const tasks = [2, 3].map((leaves) => ({ training: table, heldOut, leaves, seed: 1 }));
  const alone = await fitForests(tasks, 1);
  expect(alone[1].forest.trees[0].child).toHaveLength(5);
  expect(await fitForests(tasks, 2)).toEqual(alone);
});
