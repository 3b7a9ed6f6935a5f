import { expect, test } from 'vitest';
import { intervalsAt } from '../../src/linking/intervals.js';
import { Linker } from '../../src/linking/linker.js';
import { priorOf, sizeOddsOf } from '../../src/linking/people/prior.js';
import { seededRandom } from '../../src/support/random.js';
import { peopleModel, shortlist } from './support.js';

function linkerOf(shortlists, model = peopleModel(), settings = {}) {
  const linker = new Linker(model, { maxTravellerCookies: 25, ...settings });
  for (const one of shortlists) linker.update(one);
  linker.settle();
  return linker;
}

const chance = (shortlists, model?) => linkerOf(shortlists, model).verdict('a', 'z').probability!;
const LETTERS = 'abcdefghij'.split('');
const member = (id, login = id) => shortlist(id, {}, { login });

test('a good score among ten as good gets a tenth', () => {
  const scores = Object.fromEntries(LETTERS.map((id) => [id, 0.99]));
  expect(chance([member('a'), shortlist('z', { a: 0.99 })])).toBeGreaterThan(0.99);
  const model = peopleModel({ partners: 0 });
  expect(chance([...LETTERS.map((id) => member(id)), shortlist('z', scores)], model)).toBeCloseTo(0.1, 2);
});

test('an anonymous cookie joins a login less readily where members seldom browse without it', () => {
  const model = peopleModel(priorOf(0.7, 0.105, 0.15));
  expect(model.prior).toMatchObject({ partners: 1, loginOdds: 0.335 });
  expect(chance([shortlist('a'), shortlist('z', { a: 0.5 })], model)).toBeCloseTo(2 / 3, 3);
  expect(chance([member('a'), shortlist('z', { a: 0.5 })], model)).toBeCloseTo(0.67 / 1.67, 3);
});

test('a third cookie needs more evidence where hardly anybody has three', () => {
  const sizeOdds = sizeOddsOf([...Array(900).fill(1), ...Array(300).fill(2), 3]);
  const lists = [member('a', 'x'), member('b', 'x'), shortlist('z', { a: 0.7, b: 0.7 })];
  expect(chance(lists)).toBeGreaterThan(0.8);
  expect(chance(lists, peopleModel({ sizeOdds }))).toBeLessThan(0.3);
});

test('a lack of rivals says nothing in a small part of the pool', () => {
  const model = { ...peopleModel({ partners: 4 }), trainedOn: { cookies: 10_000 } };
  expect(chance([shortlist('a'), shortlist('z', { a: 0.4 })], model)).toBeCloseTo(0.4, 2);
});

test('a threshold of 1 links nothing by behaviour', () => {
  const lists = [shortlist('a'), shortlist('z', { a: 1 })];
  for (const model of [peopleModel(), { ...peopleModel(), prior: undefined }])
    expect([...linkerOf(lists, { ...model, threshold: 1 }).links()]).toEqual([]);
});

test.each([1, 2, 3, 4, 5, 6])(
  'changes in any order end where a batch does, and guests leave no trace (seed %i)',
  (seed) => {
    const random = seededRandom(seed);
    const ids = 'abcdefghijklmnopqrstuvwxyz'.split('');
    const draw = (id) => {
      const others = ids.filter((other) => other !== id && random() < 0.12);
      const login = random() < 0.3 ? `login ${Math.floor(4 * random())}` : undefined;
      return shortlist(id, Object.fromEntries(others.map((other) => [other, random() ** 2])), { login });
    };
    const [linker, latest] = [linkerOf([]), new Map()];
    const groups = (one) => ids.map((id) => one.members(one.membership(id)?.travellerId).sort().join(''));
    for (let step = 0; step < 150; step++) {
      const list = draw(ids[Math.floor(random() * ids.length)]);
      const foreseen = linker.foresee(list);
      if (random() < 0.1) {
        linker.remove(list.cookieId);
        latest.delete(list.cookieId);
      } else if (random() < 0.8) {
        linker.update(list);
        latest.set(list.cookieId, list);
      }
      linker.settle();
      expect(foreseen.every(({ probability }) => probability >= 0.5)).toBe(true);
      expect(groups(linker)).toEqual(groups(linkerOf(latest.values())));
    }
  },
);

test('intervals narrow as more people log in, and an unverified model has none', () => {
  const point = { threshold: 0.5, precision: 0.8, recall: 0.4, f1: 0.53 };
  const widths = (people, verified = true) => {
    const trainedOn = { cookies: 20 * people, labelledCookies: 2 * people, people };
    const intervals = intervalsAt(point, { ...peopleModel(), verified, trainedOn });
    return Object.values(intervals).map(({ low, high }) => high - low);
  };
  expect(widths(40).map((width, at) => width > 1.3 * widths(4000)[at])).toEqual([true, true]);
  expect(widths(40, false)).toEqual([1, 1]);
});
