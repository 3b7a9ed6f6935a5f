import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LargeSet } from '../../src/support/large-set.js';

test('holds what a Set holds, in its order, however many parts that takes', () => {
  const items = fc.array(fc.nat(30), { maxLength: 60, size: 'max' });
  fc.assert(
    fc.property(items, fc.integer({ min: 1, max: 8 }), (added, partItems) => {
      const [large, plain] = [new LargeSet(added, partItems), new Set(added)];
      expect([large.size, ...large]).toEqual([plain.size, ...plain]);
      for (let item = 0; item <= 30; item++) expect(large.has(item)).toBe(plain.has(item));
    }),
    { seed: 1 },
  );
});
