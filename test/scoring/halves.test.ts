import { expect, test } from 'vitest';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { cutAtPauses } from '../../src/training/pairs/halves.js';
import { DAY_MS } from '../../src/profiles/trip.js';

/** The first so many of them come back two days later. */
function cookies(count, returning) {
  return profilesOf(
    Array.from({ length: count }).flatMap((_, at) =>
      (at < returning ? [0, 2] : [0]).map((day) => ({
        cookieId: String(at).padStart(5, '0'),
        timestamp: 1e12 + day * DAY_MS,
        city: `city ${at % 7}`,
      })),
    ),
  );
}

const halvesIn = (profiles) => profiles.filter(({ bags }) => bags.login !== undefined).length;

test('the halves of a pool are no more than its cookies, even if all of them came back', () => {
  const cut = cutAtPauses(cookies(1000, 1000), 1);
  expect([cut.length, halvesIn(cut)]).toEqual([1000, 1000]);
});

test('where few cookies came back, every one of them is cut', () => {
  expect(halvesIn(cutAtPauses(cookies(1000, 100), 1))).toBe(200);
});
