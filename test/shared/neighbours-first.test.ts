import { expect, test } from 'vitest';
import { neighboursFirst } from '../../src/drivers/stream/shared/neighbours-first.js';

const homeOf = (cookieId) => Number(cookieId[0]);
const batchOf = (cookieIds, limit) => [
  ...neighboursFirst(new Map(cookieIds.map((id, at) => [id, at])), limit, homeOf),
];

test('a few cookies keep their order', () => {
  expect(batchOf(['2a', '1a'], 2)).toEqual([
    ['2a', 0],
    ['1a', 1],
  ]);
});

test('of many, the oldest goes with those of its home', () => {
  expect(batchOf(['2a', '1a', '3a', '2b', '1b'], 2)).toEqual([
    ['2a', 0],
    ['2b', 3],
  ]);
});

test('the batch is full even if the oldest has the last home', () => {
  expect(batchOf(['3a', '1a', '2a'], 2)).toEqual([
    ['2a', 2],
    ['3a', 0],
  ]);
});
