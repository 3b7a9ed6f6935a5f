import { describe, expect, test } from 'vitest';
import { Linker } from '../../src/linking/linker.js';
import { DAY_MS } from '../../src/profiles/trip.js';

const MODEL = { version: 'a', threshold: 0.5, trainedOn: { cookies: 0 }, quality: {}, curve: [] };
const range = (length) => Array.from({ length }, (_, at) => at);

function shortlist(cookieId, day, rest = {}, alike = []) {
  const candidates = alike.map((other) => ({ cookieId: other, events: 1, score: 0.99 }));
  return { cookieId, events: 1, firstSeen: day * DAY_MS, lastSeen: day * DAY_MS, candidates, ...rest };
}

/** Ten cookies a day for a hundred days, of ten looks. */
function ordinaryPool() {
  const linker = new Linker(MODEL, { maxTravellerCookies: 25 });
  for (const at of range(1000)) linker.update(shortlist(`usual ${at}`, at / 10, { look: at % 10 }));
  linker.settle();
  return linker;
}

describe('a knot of look-alikes', () => {
  const member = (at, rest) =>
    shortlist(
      `sale ${at}`,
      50,
      rest,
      range(at).map((other) => `sale ${other}`),
    );

  test('loses its early links as it grows, though its first cookies are never scored again', () => {
    const linker = ordinaryPool();
    for (const at of range(10)) linker.update(member(at));
    expect(linker.settle().matches).toHaveLength(45);
    for (const at of range(80).slice(10)) linker.update(member(at));
    const { matches, retractions } = linker.settle();
    expect([matches.length, retractions.length]).toEqual([0, 45]);
    expect(linker.verdict('sale 0', 'sale 1')).toEqual({ kind: 'apart', reason: 'crowd' });
  });

  test('is still linked by logins and rulings', () => {
    const linker = ordinaryPool();
    for (const at of range(80)) linker.update(member(at, at < 2 ? { login: 'ann' } : {}));
    linker.rule({ kind: 'link', cookieId: 'sale 5', otherCookieId: 'sale 6' });
    expect(
      linker
        .settle()
        .matches.map(({ source }) => source)
        .sort(),
    ).toEqual(['login', 'manual']);
  });
});

describe('a burst of one look', () => {
  const arrive = (linker, rest = {}) => {
    for (const at of range(60))
      linker.update(
        shortlist(`burst ${at}`, 50 + at / 100, { look: 3, ...rest }, at === 1 ? ['burst 0'] : []),
      );
    return linker.settle().matches.length;
  };

  test('links nobody until it is gone, and spares the same look at other times', () => {
    const linker = ordinaryPool();
    expect(arrive(linker)).toBe(0);
    linker.update(shortlist('later', 90, { look: 3 }, ['usual 3']));
    expect(linker.settle().matches).toHaveLength(1);
    for (const at of range(60).slice(2)) linker.remove(`burst ${at}`);
    expect(linker.settle().matches).toMatchObject([{ cookieId: 'burst 1' }]);
    expect(linker.screening.crowdCookies.burst).toBe(0);
  });

  test('spares cookies that outlive it', () => {
    expect(arrive(ordinaryPool(), { lastSeen: 80 * DAY_MS })).toBe(1);
  });

  test('is none if every look is as busy', () => {
    const linker = ordinaryPool();
    for (const at of range(600)) linker.update(shortlist(`peak ${at}`, 50, { look: at % 10 }));
    expect(arrive(linker)).toBe(1);
  });
});

test.each([
  ['a test account are a crowd', 100, 0],
  ["a tracker's word for nobody are merely anonymous", 1500, 1],
])('the cookies of %s', (_, size, links) => {
  const linker = ordinaryPool();
  for (const at of range(size))
    linker.update(shortlist(`c${at}`, at / 20, { login: 'x' }, at === 1 ? ['c0'] : []));
  expect(linker.settle().matches).toHaveLength(links);
  expect(linker.screening.distrustedLogins.too_many_cookies).toBe(1);
});
