import { expect, test } from 'vitest';
import { Cookies } from '../../src/linking/cookies.js';
import type { Pair } from '../../src/linking/decisions.js';
import { LiveQuality } from '../../src/stream/linker/live-quality.js';
import { seededRandom } from '../../src/support/random.js';

const DAY_MS = 86_400_000;
const NO_CHANGES = { matches: [], retractions: [] };

/** A linker whose links are given. */
function site() {
  const pairs = new Map<string, Pair[]>();
  const cookies = new Cookies();
  const quality = new LiveQuality(25, cookies, (cookieId) => pairs.get(cookieId) ?? []);
  return {
    quality,
    pairs,
    link: (cookieId: string, matchedCookieId: string) => {
      const pair: Pair = { cookieId, matchedCookieId, probability: 0.9, source: 'model', basis: 'behaviour' };
      for (const id of [cookieId, matchedCookieId]) pairs.set(id, [...(pairs.get(id) ?? []), pair]);
    },
    see: (cookieId: string, login?: string, day = 0) => {
      quality.observe(cookieId, login);
      const life = { events: 1, firstSeen: day * DAY_MS, lastSeen: day * DAY_MS };
      cookies.set(cookies.ensure(cookieId), { cookieId, login, ...life, candidates: [] });
    },
  };
}

test('a login marks the earlier decisions about its cookie, once', () => {
  const { quality, link, see } = site();
  for (const other of ['found', 'stranger', 'anonymous']) link('new', other);
  const logins = { found: 'ann', overlooked: 'ann', stranger: 'bob', anonymous: undefined, new: undefined };
  for (const [cookieId, login] of Object.entries(logins)) see(cookieId, login);
  expect(quality.take(NO_CHANGES)).toMatchObject({
    counts: { confirmed: 0, refuted: 0, missed: 0 },
    precision: { with_login: { links: 3 }, anonymous: { links: 0 }, all: { tests: 0, low: 0, high: 1 } },
  });
  see('new', 'ann');
  see('new', 'ann');
  expect(quality.take(NO_CHANGES).counts).toEqual({ confirmed: 1, refuted: 1, missed: 1 });
});

test('a link of two anonymous cookies is tested by the second login, even if the first undid it', () => {
  const { quality, pairs, link, see } = site();
  link('b', 'a');
  for (const cookieId of ['a', 'b']) see(cookieId);
  see('a', 'ann');
  pairs.clear();
  expect(quality.take(NO_CHANGES).precision.all).toMatchObject({ links: 0, tests: 0 });
  see('b', 'bob');
  const { anonymous, with_login } = quality.take(NO_CHANGES).precision;
  expect([anonymous.tests, with_login.tests]).toEqual([1, 0]);
  expect(anonymous.high).toBeLessThan(0.8);
  quality.restartSample();
  expect(quality.take(NO_CHANGES).precision.all.tests).toBe(0);
});

test.each([
  ['a loyal customer, whose cookies follow each other', 10, 1],
  ['a shared account, whose cookies are in use at once', 0, 0],
])('the login of %s', (_, daysApart, confirmed) => {
  const { quality, link, see } = site();
  for (let at = 0; at < 40; at++) see(`old-${at}`, 'ann', at * daysApart);
  link('new', 'old-39');
  see('new');
  see('new', 'ann');
  expect(quality.take(NO_CHANGES).counts.confirmed).toBe(confirmed);
});

/** Three people in ten log in, on half of their cookies so far. Then so many more cookies log in. */
function trial(seed: number, logins: number) {
  const [{ quality, pairs, link, see }, random] = [site(), seededRandom(seed)];
  const share = 0.3;
  const loginShare = { estimate: share, low: share, high: share, given: true };
  const waiting: [number, number, number, string][] = [];
  const standing = new Map<number, { same: boolean; hasLogin: boolean }>();
  for (let at = 0; at < 20_000; at++) {
    const same = random() < 0.75;
    const first = random() < share ? `p${at}` : undefined;
    const owners = [first, same ? first : random() < share ? `q${at}` : undefined];
    const known = owners.map((owner) => (random() < 0.5 ? owner : undefined));
    // A login keeps most strangers away, which makes links to it the easy ones.
    const isLinked = !known.every(Boolean) && (same || !known.some(Boolean) || random() < 0.05);
    if (isLinked) standing.set(at, { same, hasLogin: known.some(Boolean) });
    if (isLinked) link(`${at}/1`, `${at}/0`);
    owners.forEach((owner, side) => {
      see(`${at}/${side}`, known[side]);
      if (owner && !known[side]) waiting.push([random(), at, side, owner]);
    });
  }
  let refuted = 0;
  for (const [turn, [, at, side, owner]] of waiting
    .sort((a, b) => a[0] - b[0])
    .slice(0, logins)
    .entries()) {
    see(`${at}/${side}`, owner);
    const held = standing.get(at);
    if (held?.hasLogin) {
      standing.delete(at);
      for (const end of [0, 1]) pairs.delete(`${at}/${end}`);
    } else if (held) held.hasLogin = true;
    if (turn % 50 === 0) refuted += quality.take(NO_CHANGES).counts.refuted;
  }
  const { counts, precision } = quality.take(NO_CHANGES, loginShare);
  expect(precision.all.links).toBe(standing.size);
  const truth = [...standing.values()].filter(({ same }) => same).length / standing.size;
  return { refuted: refuted + counts.refuted, precision, truth };
}

test('a hundred logins that refute nothing promise nothing', () => {
  const { refuted, precision, truth } = trial(1, 100);
  expect(precision.with_login.tests).toBeGreaterThan(20);
  expect(refuted).toBe(0);
  expect(truth).toBeLessThan(0.82);
  expect(precision.all.low).toBeLessThan(truth);
  expect(precision.all.estimate).toBeUndefined();
});

test('thousands of logins narrow the interval around the precision of all links', () => {
  const trials = Array.from({ length: 5 }, (_, at) => trial(1 + at, 5200));
  const covered = trials.filter(({ precision: { all }, truth }) => all.low < truth && truth < all.high);
  expect(covered.length).toBeGreaterThanOrEqual(4);
  expect(trials.filter(({ precision }) => precision.all.low < 0.3 || precision.all.high > 0.87)).toEqual([]);
});
