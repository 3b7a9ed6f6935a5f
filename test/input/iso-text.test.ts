import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isoText } from '../../src/input/events/iso-text.js';

test('a time is written as Date writes it, before 1970 and between milliseconds too', () => {
  const times = fc.tuple(fc.integer({ min: -2e12, max: 1e13 }), fc.constantFrom(0, 0.25, 0.75));
  fc.assert(
    fc.property(times, ([whole, part]) => {
      expect(isoText(whole + part)).toBe(new Date(whole + part).toISOString());
    }),
    { seed: 1, numRuns: 2000, examples: [[[86_399_999, 0]], [[86_400_000, 0]], [[-1, 0.25]]] },
  );
});
