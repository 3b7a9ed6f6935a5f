// The flat structures in which the linker keeps its cookies, each against a plain one.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IntLists } from '../../src/support/flat/int-lists.js';
import { Names } from '../../src/support/flat/names.js';

const SEEDED = { seed: 1, numRuns: 60 };
const hex = fc.string({
  unit: fc.constantFrom(...'0123456789abcdef'.split('')),
  maxLength: 140,
  size: 'max',
});
const joined = fc
  .tuple(fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('', 't_', '\0', '\ud800', 'é', 'AB')), hex)
  .map((parts) => parts.join(''));
const text = fc.oneof(
  joined,
  fc.uuid(),
  fc.uuid().map((uuid) => uuid.replace('-', '0')),
);

test('a text keeps a number of its own for as long as it is held', () => {
  const steps = fc.array(fc.tuple(fc.nat(59), fc.boolean()), { maxLength: 600, size: 'max' });
  const property = fc.property(
    fc.uniqueArray(text, { minLength: 60, maxLength: 60 }),
    steps,
    (texts, changes) => {
      const [names, held] = [new Names(), new Map<string, number[]>()];
      for (const [at, holds] of changes) {
        const numbers = held.get(texts[at]) ?? [];
        if (holds) numbers.push(names.hold(texts[at]));
        else names.release(numbers.pop() ?? 0);
        held.set(texts[at], numbers);
      }
      expect(texts.map((one) => names.textIfAny(names.find(one)))).toEqual(
        texts.map((one) => (held.get(one)?.length ? one : undefined)),
      );
      for (const [one, numbers] of held) expect(numbers).toEqual(numbers.map(() => names.find(one)));
      expect(names.size).toBe([...held.values()].filter(({ length }) => length > 0).length);
    },
  );
  fc.assert(property, SEEDED);
});

test('lists keep their items in order as they grow, shrink and move', () => {
  const step = fc.tuple(fc.constantFrom(1, 2, 3, 5000), fc.constantFrom('push', 'drop', 'set'), fc.nat(90));
  const property = fc.property(fc.array(step, { maxLength: 400, size: 'max' }), (changes) => {
    const [lists, plain] = [new IntLists(), new Map<number, number[]>()];
    for (const [row, kind, item] of changes) {
      const before = plain.get(row) ?? [];
      const items = {
        set: Array.from({ length: item }, (_, at) => at - 1),
        push: [...before, item],
        drop: before.filter((_, at) => at !== before.lastIndexOf(item)),
      }[kind];
      const length = kind === 'set' ? (lists.set(row, items) ?? lists.length(row)) : lists[kind](row, item);
      expect(length).toBe(items.length);
      plain.set(row, items);
    }
    for (const [row, items] of plain) expect(lists.of(row)).toEqual(items);
    expect(lists.of(4)).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test('a list may be longer than a page, beside short ones', () => {
  const lists = new IntLists();
  for (let item = 1; item <= 200_000; item++) for (const row of [1, 1 + item]) lists.push(row, item);
  expect(lists.of(1).every((item, at) => item === at + 1 && lists.of(item + 1)[0] === item)).toBe(true);
  expect(lists.length(1)).toBe(200_000);
});
