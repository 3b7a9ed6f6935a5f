import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Surveyor } from '../../src/stream/matcher/surveyor.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

/** A matcher in steps of a second, which rescores 2,000 cookies in each. */
function matcher(size: number) {
  const pool = { size, removals: 0, changes: size, changedAt: 0 };
  const tally = { passes: 0, rescored: 0 };
  const stale = { size: 0 };
  function survey({ settling }) {
    if (settling) [stale.size, tally.passes] = [size, tally.passes + 1];
  }
  const surveyor = new Surveyor(pool, { stale, survey }, { quietMs: 2000 });
  async function run(seconds: number, changeEvery = Infinity) {
    for (let second = 1; second <= seconds; second++) {
      vi.advanceTimersByTime(1000);
      if (second % changeEvery === 0) [pool.changes, pool.changedAt] = [pool.changes + 1, performance.now()];
      await surveyor.surveyIfDue('model');
      const done = Math.min(stale.size, 2000);
      stale.size -= done;
      tally.rescored += done;
    }
    return { ...tally, isSettled: surveyor.isSettled && stale.size === 0 };
  }
  return run;
}

test('a pass over five million cookies starts and finishes while input never pauses', async () => {
  expect(await matcher(5e6)(2600, 1)).toEqual({ passes: 1, rescored: 5e6, isSettled: false });
});

test.each([1, 5, 45])('with a change every %i s, passes go on, and keep to their budget', async (gap) => {
  const [size, seconds] = [50_000, 20_000];
  const { rescored } = await matcher(size)(seconds, gap);
  expect(rescored).toBeGreaterThan(90 * seconds);
  expect(rescored).toBeLessThanOrEqual(100 * (seconds + 300) + size);
});

test.each([
  [2000, 2],
  [5e6, 60],
])('a pool of %i cookies gets its last pass %i s after input ends', async (size, silence) => {
  const run = matcher(size);
  const { passes } = await run(3000, 1);
  expect(await run(silence)).toMatchObject({ passes: passes + 1 });
  expect(await run(3000)).toMatchObject({ passes: passes + 1, isSettled: true });
});
