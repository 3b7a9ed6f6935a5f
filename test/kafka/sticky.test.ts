import { expect, test } from 'vitest';
import { shareOut } from '../../src/stream/kafka/sticky.js';
import { seededRandom } from '../../src/support/random.js';

test('a member that comes or goes moves only its own share, and never the linker if that stays', () => {
  const random = seededRandom(1);
  for (const count of [1, 6, 12, 31]) {
    const partitions = [...Array(count).keys()];
    let shares = shareOut(partitions, [[]]);
    for (let change = 0; change < 100; change++) {
      const leaver = shares.length > 1 && random() < 0.45 ? Math.floor(random() * shares.length) : -1;
      const had = leaver < 0 ? [...shares, []] : shares.toSpliced(leaver, 1);
      const next = shareOut(partitions, had);
      const sizes = next.map(({ length }) => length);
      const moved = next.flatMap((share, at) => share.filter((partition) => !had[at].includes(partition)));
      expect(next.flat().sort((a, b) => a - b)).toEqual(partitions);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      expect(moved).toHaveLength((leaver < 0 ? next.at(-1)! : shares[leaver]).length);
      expect(moved.includes(0)).toBe(shares[leaver]?.includes(0) ?? false);
      shares = next;
    }
  }
});

test('a partition that two members claim, or that does not exist, is held by one or by none', () => {
  expect(
    shareOut(
      [0, 1, 2, 3],
      [
        [0, 1],
        [0, 1, 9],
      ],
    ),
  ).toEqual([
    [2, 3],
    [0, 1],
  ]);
});
