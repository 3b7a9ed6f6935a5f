import { expect, test } from 'vitest';
import { giveWay } from '../../src/stream/matcher/give-way.js';

/** How often a build looks at the waiting cookies, which are so late at each look in turn, before it goes on. */
async function looks(...lateMs) {
  let count = 0;
  await giveWay({ nextDueAt: () => performance.now() - lateMs[count++] }, performance.now());
  return count;
}

test('a build waits for late cookies, but not for cookies that are yet to fall due or for a long backlog', async () => {
  expect(await looks(300, -Infinity)).toBe(2);
  expect(await looks(-5000, 300)).toBe(1);
  expect(await looks(60_000, 300)).toBe(1);
});
