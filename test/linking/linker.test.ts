import { describe, expect, test } from 'vitest';
import { matchId } from '../../src/linking/decisions.js';
import { areStrangers } from '../../src/linking/crowds/screen.js';
import { Linker } from '../../src/linking/linker.js';
import { operatingPoint } from '../../src/linking/operating-point.js';
import { DAY_MS } from '../../src/profiles/trip.js';
import { shortlist } from './support.js';

/** Under the paper's method scores stand as they are, so these tests set every probability themselves. */
const plainModel = (version = 'a', threshold = 0.5) => ({
  method: 'paper',
  version,
  threshold,
  trainedOn: { cookies: 0 },
  quality: {},
  curve: [],
});

function linkerOf(
  shortlists,
  settings = {},
  published = { pairs: [], memberships: [] },
  model = plainModel(),
) {
  const linker = new Linker(model, { maxTravellerCookies: 25, ...settings }, published);
  for (const one of shortlists) linker.update(one);
  return { linker, changes: linker.settle() };
}

const idOf = (linker, cookieId) => linker.membership(cookieId).travellerId;
const groupOf = (linker, cookieId) => linker.members(idOf(linker, cookieId)).sort().join('');
const names = (pairs) => pairs.map((pair) => pair.cookieId + pair.matchedCookieId).sort();

describe('guards', () => {
  test('a cookie between two logins joins the likelier, and the logins stay apart', () => {
    const { linker } = linkerOf([
      shortlist('a', {}, { login: 'x' }),
      shortlist('b', {}, { login: 'y' }),
      shortlist('c', { a: 0.9, b: 0.99 }),
    ]);
    expect(groupOf(linker, 'c')).toBe('bc');
    expect(linker.verdict('a', 'c')).toMatchObject({ kind: 'apart', reason: 'different_logins' });
    linker.rule({ kind: 'link', cookieId: 'a', otherCookieId: 'b' });
    linker.settle();
    expect(groupOf(linker, 'a')).toBe('a');
  });

  test('one link does not chain two groups', () => {
    const { linker } = linkerOf([
      shortlist('a', { b: 0.99 }),
      shortlist('b', { c: 0.8 }),
      shortlist('c', { d: 0.99 }),
      shortlist('d'),
    ]);
    expect([groupOf(linker, 'a'), groupOf(linker, 'd')]).toEqual(['ab', 'cd']);
    expect(linker.verdict('b', 'c')).toEqual({
      kind: 'apart',
      reason: 'weak_link',
      probability: 0.8,
      wholes: 0.2,
      steps: [{ kind: 'evidence', probability: 0.8, groups: [1, 1], cookies: [] }],
    });
  });

  test('a shared device links nobody', () => {
    const { linker, changes } = linkerOf([
      shortlist('a', {}, { setAside: 'shared_device' }),
      shortlist('b', { a: 0.99 }),
    ]);
    expect(changes.matches).toEqual([]);
    expect(linker.verdict('b', 'a')).toMatchObject({ reason: 'shared_device' });
  });

  test('identical machines stop at the size cap', () => {
    const ids = 'abcdefghij'.split('');
    const office = ids.map((id) => shortlist(id, Object.fromEntries(ids.map((other) => [other, 0.99]))));
    const { linker } = linkerOf(office, { maxTravellerCookies: 4 });
    expect(Math.max(...ids.map((id) => groupOf(linker, id).length))).toBe(4);
  });

  test('a login on more cookies at once than the cap stops being a link', () => {
    const { linker, changes } = linkerOf(
      'abc'.split('').map((id) => shortlist(id, {}, { login: 'x' })),
      { maxTravellerCookies: 3 },
    );
    expect(changes.matches.map(({ source, probability }) => `${source} ${probability}`)).toEqual(
      Array(3).fill('login 1'),
    );
    linker.update(shortlist('d', {}, { login: 'x' }));
    expect(names(linker.settle().retractions)).toEqual(['ba', 'ca', 'cb']);
  });
});

describe('ids', () => {
  test('the oldest survives a merge, and a split restores the other', () => {
    const { linker } = linkerOf([shortlist('a'), shortlist('b')]);
    const [first, second] = [idOf(linker, 'a'), idOf(linker, 'b')];
    linker.update(shortlist('b', { a: 0.9 }));
    expect(linker.settle().memberships).toMatchObject([
      { cookieId: 'b', change: 'merged', travellerId: first, previousTravellerId: second },
    ]);
    linker.rule({ kind: 'unlink', cookieId: 'a', otherCookieId: 'b' });
    const { memberships, retractions } = linker.settle();
    expect(memberships).toMatchObject([
      { cookieId: 'b', change: 'split', travellerId: second, previousTravellerId: first },
    ]);
    expect(names(retractions)).toEqual(['ba']);
  });

  test('outlive the cookie that they began with, and a restart', () => {
    const lists = [shortlist('a'), shortlist('b', { a: 0.9 }), shortlist('c', { a: 0.9, b: 0.9 })];
    const { linker } = linkerOf(lists);
    const id = idOf(linker, 'a');
    linker.remove('a');
    const changes = linker.settle();
    expect([changes.removed, names(changes.retractions), idOf(linker, 'b')]).toEqual([
      ['a'],
      ['ba', 'ca'],
      id,
    ]);

    const published = {
      pairs: linker.pairsOf('b'),
      memberships: ['b', 'c'].map((one) => linker.membership(one)),
    };
    const restarted = linkerOf(lists.slice(1), {}, published);
    expect(restarted.changes).toEqual({ matches: [], retractions: [], memberships: [], removed: [] });
    expect(idOf(restarted.linker, 'c')).toBe(id);
  });

  test('of a match depend only on the unordered pair', () => {
    expect(matchId('a', 'b')).toBe(matchId('b', 'a'));
    expect(matchId('a,b', 'c')).not.toBe(matchId('a', 'b,c'));
  });
});

test('a ruling may come before its cookies, and implies the rest of the traveller', () => {
  const linker = new Linker(plainModel(), { maxTravellerCookies: 25 });
  linker.rule({ kind: 'link', cookieId: 'c', otherCookieId: 'a' });
  for (const one of [shortlist('a', {}, { login: 'x' }), shortlist('b', {}, { login: 'x' }), shortlist('c')])
    linker.update(one);
  const sources = linker
    .settle()
    .matches.map((pair) => `${pair.cookieId}${pair.matchedCookieId} ${pair.source} ${pair.probability}`);
  expect(sources.sort()).toEqual(['ba login 1', 'ca manual 1', 'cb traveller 1']);
});

test('a score stops counting once the other cookie has changed', () => {
  const { linker } = linkerOf([shortlist('a'), shortlist('b', { a: 0.9 })]);
  linker.update(shortlist('a', {}, { events: 2 }));
  expect(names(linker.settle().retractions)).toEqual(['ba']);
});

describe('by default no link claims less than 0.5', () => {
  const claims = (linker) => [...linker.links()].map(({ probability }) => probability);

  test('though the model has a lower threshold of its own', () => {
    const lists = [shortlist('a'), shortlist('b', { a: 0.45 })];
    const lax = plainModel('a', 0.25);
    expect(claims(linkerOf(lists, {}, undefined, lax).linker)).toEqual([]);
    expect(claims(linkerOf(lists, { threshold: 0.3 }, undefined, lax).linker)).toEqual([0.45]);
  });

  test('within a traveller', () => {
    const { linker } = linkerOf([
      shortlist('a', { b: 0.99, c: 0.2 }),
      shortlist('b', { c: 0.9 }),
      shortlist('c'),
    ]);
    expect(claims(linker).sort((a, b) => a - b)).toEqual([0.55, 0.55, 0.99]);
  });

  test('after a refit', () => {
    const { linker } = linkerOf([shortlist('a'), shortlist('b', { a: 0.55 })]);
    linker.useModel(plainModel('b'));
    linker.update(shortlist('b', { a: 0.45 }));
    expect(names(linker.settle().retractions)).toEqual(['ba']);
  });

  test('when it was published just below, under a lower threshold', () => {
    const { changes } = linkerOf([shortlist('a'), shortlist('b', { a: 0.49 })], { threshold: 0.3 });
    const published = { pairs: changes.matches, memberships: changes.memberships };
    expect(claims(linkerOf([shortlist('a'), shortlist('b', { a: 0.505 })], {}, published).linker)).toEqual([
      0.505,
    ]);
  });
});

test('a precision never lowers the threshold under 0.5, and one out of reach is not reported as reached', () => {
  const curve = [0.6, 0.3].map((threshold) => ({
    threshold,
    precision: 0.9,
    recall: 1 - threshold,
    f1: 0.5,
  }));
  const model: any = { ...plainModel(), curve };
  expect(operatingPoint(model, { precision: 0.8 }).threshold).toBe(0.6);
  expect(operatingPoint(model, { precision: 0.95 })).toMatchObject({ precision: 0, recall: 0 });
});

describe('a member whose browser drops its cookie between visits', () => {
  const visit = (at, rest = {}, scores = {}) => {
    const time = 8 * at * DAY_MS;
    return shortlist(`s${at}`, scores, { firstSeen: time, lastSeen: time, login: 'x', ...rest });
  };
  const alike = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`s${at}`, 0.99]));

  test('stays one traveller as it grows, with the cookies that behaviour has linked', () => {
    const { linker } = linkerOf([]);
    for (let at = 0; at < 40; at++) {
      linker.update(visit(at, at % 10 === 3 ? { login: undefined } : {}, alike(at)));
      expect(linker.settle().retractions).toEqual([]);
    }
    expect(linker.members(idOf(linker, 's0'))).toHaveLength(40);
    expect(linker.screening.distrustedLogins).toEqual({ too_many_cookies: 0, strangers: 0 });
  });

  test('is not taken for strangers, though each visit is for another trip', () => {
    const visits = Array.from({ length: 30 }, (_, at) => visit(at, { look: 7 }));
    expect(areStrangers(visits)).toBe(false);
    expect(areStrangers(visits.map((one, look) => ({ ...one, look })))).toBe(true);
    expect(linkerOf(visits).changes.matches).toHaveLength(435);
  });

  test('costs pairs in proportion to its cookies, and any two of them are linked', () => {
    const { linker, changes } = linkerOf(Array.from({ length: 400 }, (_, at) => visit(at)));
    expect(changes.matches).toHaveLength(4950 + 300 * 100);
    expect(linker.verdict('s398', 's399')).toMatchObject({ kind: 'linked', basis: 'login' });
  });
});

test.each([
  ['at once', 0, true],
  ['one after another', 30, false],
])('a login with as many cookies as the cap, in use %s, is at it or not', (_, daysApart, isAtCap) => {
  const cookies = Array.from({ length: 5 }, (_, at) => {
    const time = at * daysApart * DAY_MS;
    return { cookieId: `c${at}`, events: 1, firstSeen: time, lastSeen: time, login: 'ann', candidates: [] };
  });
  const { linker } = linkerOf(cookies, { maxTravellerCookies: 5 });
  expect(linker.members(idOf(linker, 'c0'))).toHaveLength(5);
  expect(linker.isAtCap(idOf(linker, 'c0'))).toBe(isAtCap);
});

test('decisions that are taken in turns end as those taken at once, and an erased id goes in the first', () => {
  const lists = Array.from({ length: 40 }, (_, at) => shortlist(`c${at}`, { [`c${at ^ 1}`]: 0.9 }));
  const [whole, inTurns] = [0, 1].map(() => linkerOf(lists.slice(0, 2)).linker);
  for (const linker of [whole, inTurns]) {
    for (const list of lists.slice(2)) linker.update(list);
    linker.erase('c0');
  }
  const turns = [inTurns.settle(5)];
  while (!inTurns.isSettled) turns.push(inTurns.settle(5));
  expect(turns.length).toBeGreaterThan(5);
  expect([turns[0].removed, turns[0].memberships[0].cookieId]).toEqual([['c0'], 'c1']);
  const { matches, memberships } = whole.settle();
  expect(turns.flatMap((turn) => turn.matches)).toEqual(matches);
  expect(new Set(turns.flatMap((turn) => turn.memberships))).toEqual(new Set(memberships));
});
