// The structures that stand in for plainer ones to save memory, each against the plain one.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { holdShortlist, unpackShortlist } from '../../src/stream/matcher/held-shortlist.js';
import { encodeShortlist } from '../../src/stream/matcher/shortlist-record.js';
import { Lists } from '../../src/support/lists.js';
import { SmallMap } from '../../src/support/small-map.js';

const SEEDED = { seed: 1, numRuns: 100 };
const maybe = <Value>(value: fc.Arbitrary<Value>) => fc.option(value, { nil: undefined });
const text = fc.string({ unit: 'grapheme', minLength: 1 });
const time = fc.oneof(
  fc.maxSafeInteger(),
  fc.integer(),
  fc.constantFrom(1_736_121_696_000, 1_736_121_696_000.5),
);
const stamps = fc.record({
  model: text,
  verified: fc.boolean(),
  profile: fc.integer(),
  partition: fc.nat(),
  poolSize: fc.nat(),
  poolDigest: maybe(fc.integer()),
  lastSeen: maybe(time),
  changedAt: maybe(time),
  dueAt: maybe(time),
});
const shortlists = fc.record({
  cookieId: text,
  events: fc.nat(),
  firstSeen: time,
  lastSeen: time,
  login: maybe(text.map((login) => hashUserId(login))),
  setAside: maybe(fc.constantFrom('crawler', 'shared_device')),
  identifiers: maybe(fc.array(text)),
  look: maybe(fc.integer()),
  candidates: fc.array(
    fc.record({ cookieId: text, events: fc.nat(), score: fc.double({ min: 0, max: 1, noNaN: true }) }),
  ),
});

test('a held shortlist gives back exactly what was on the topic', () => {
  const property = fc.property(stamps, maybe(shortlists), (stamp, shortlist) => {
    const held = holdShortlist(encodeShortlist({ stamp, list: shortlist ? JSON.stringify(shortlist) : '' }))!;
    expect(held.stamp).toEqual(stamp);
    expect(unpackShortlist(shortlist?.cookieId ?? '', held.packed)).toEqual(shortlist);
  });
  fc.assert(property, SEEDED);
});

test('a record that is cut short is not held, and spoils no other', () => {
  const [stamp] = fc.sample(stamps, { seed: 1, numRuns: 1 });
  expect(holdShortlist(encodeShortlist({ stamp, list: '{"cookieId":' }))).toBeUndefined();
  expect(holdShortlist(encodeShortlist({ stamp, list: '' }))?.stamp).toEqual(stamp);
});

test('a SmallMap is a Map, in the same order, at any size', () => {
  const keys = Array.from({ length: 30 }, (_, at) => ({ at }));
  const steps = fc.array(fc.tuple(fc.constantFrom(...keys), maybe(fc.nat())), { maxLength: 80, size: 'max' });
  const property = fc.property(steps, (changes) => {
    const [small, plain] = [new SmallMap<object, number>(), new Map<object, number>()];
    const contents = [small, plain].map((map) => {
      const answers = changes.map(([key, value]) =>
        value === undefined ? map.delete(key) : map.set(key, value).size,
      );
      const visited: unknown[] = [];
      map.forEach((value, key) => visited.push(key, value));
      return [
        answers,
        visited,
        [...map.keys()],
        [...map.values()],
        keys.map((key) => [map.has(key), map.get(key)]),
      ];
    });
    expect(contents[0]).toEqual(contents[1]);
  });
  fc.assert(property, SEEDED);
});

test('Lists keep their order, replace in place, and forget a key with its last item', () => {
  const lists = new Lists<number, string>();
  expect(['a', 'b', 'c'].map((item) => lists.put(1, item))).toEqual([1, 2, 3]);
  const before = lists.of(1);
  lists.put(1, 'B', 'b');
  expect([before, lists.of(1)]).toEqual([
    ['a', 'b', 'c'],
    ['a', 'B', 'c'],
  ]);
  expect(['a', 'absent', 'c'].map((item) => lists.drop(1, item))).toEqual([2, 2, 1]);
  expect(lists.of(1)).toEqual(['B']);
  lists.drop(1, 'B');
  expect([lists.has(1), lists.of(1)]).toEqual([false, []]);
});
