import { chmodSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readProfiles } from '../../src/batch/read-profiles.js';
import { expire } from '../../src/batch/state/expire.js';
import { withState } from '../../src/batch/state/store.js';
import { createStateClient } from '../../src/cli/state-client.js';
import { hashUserId } from '../../src/input/events/user-key.js';
import { firstTravellerIdFrom as hashOf } from '../../src/linking/clustering/travellers.js';
import { tempFolder } from '../support/cli.js';
import { eventsFile, filesIn, matchInProcess, rowsIn } from '../support/match.js';
import { smallModel } from '../support/world.js';

const DAY = 86_400_000;
const START = Date.UTC(2025, 2, 1);
const model = await smallModel();
const event = (cookieId, day, rest = {}) => ({
  cookieId,
  timestamp: START + day * DAY,
  city: `City ${day}`,
  ...rest,
});

/** A state folder, and a function that makes one run on it. */
function newState(folder = join(tempFolder(), 'state')) {
  const run = (events, settings = {}, flags = {}) =>
    matchInProcess(events, model, { state: folder, ...flags }, settings);
  const open = (settings = {}) => withState(folder, 'read', settings, async (state) => state);
  return { folder, run, open, api: createStateClient(folder, undefined) };
}

test.each([
  ['final', { kept: 2, repeated: 2, known: 1 }],
  ['latest', { kept: 2, repeated: 2, known: 1, back: 1 }],
] as const)('day by day, profiles end as in one reading (consent rule %s)', async (consentRule, counts) => {
  const identify = {
    type: 'identify',
    anonymousId: 'known',
    userId: 'u7',
    timestamp: '2025-03-01T00:00:00Z',
  };
  const days = [
    [event('kept', 0), event('no', 0), event('back', 0), event('repeated', 0, { eventId: 'e1' })],
    [identify],
    [
      event('no', 1, { consent: false }),
      event('back', 1, { consent: false }),
      event('repeated', 0, { eventId: 'e1' }),
    ],
    [event('no', 2), event('back', 2), event('repeated', 2, { eventId: 'e2' }), event('known', 2)],
    [event('back', 3, { consent: true }), event('kept', 3)],
    [event('back', 0.5)],
  ];
  const settings = { consentRule, userKeySecret: 'a-secret-for-this-test' };
  const { run, open, folder } = newState();
  for (const day of days) await run(day, settings);
  const { engine } = await open();
  const profiles = [...engine.profiles.pool];
  expect(Object.fromEntries(profiles.map(({ cookieId, events }) => [cookieId, events]))).toEqual(counts);
  expect(profiles).toEqual([...(await readProfiles({ events: days.map(eventsFile) }, settings)).profiles]);
  expect(engine.shortlists.get('known')!.login).toBe(hashUserId('u7', settings.userKeySecret));
  expect(JSON.stringify(filesIn(folder))).not.toMatch(/\\"no\\"|a-secret/);
});

test('a label reaches a cookie of an earlier day, and an erasure takes the id that was made from its cookie', async () => {
  const { run, api, folder } = newState();
  await run([event('a', 0), event('b', 90)]);
  const labels = join(tempFolder(), 'labels.csv');
  writeFileSync(labels, 'cookieId,userKey\na,ann\nb,ann\n');
  const identify = { type: 'identify', anonymousId: 'c', userId: 'ann', timestamp: '2025-03-02T00:00:00Z' };
  expect(rowsIn((await run([event('c', 91), identify], {}, { labels })).out, 'changes')).toEqual([
    ['b', hashOf('a'), hashOf('b'), 'merged'],
    ['c', hashOf('a'), '', 'created'],
  ]);
  await api('forget', { cookieId: 'a' });
  expect(JSON.stringify(filesIn(folder))).not.toMatch(RegExp(`ann\\b|${hashOf('a')}`));
  expect(rowsIn((await run([event('a', 92)])).out, 'changes')).toEqual([
    ['b', hashOf('b'), '', 'created'],
    ['c', hashOf('b'), '', 'created'],
  ]);
});

test('a day that is repeated gives the same files, even after later days', async () => {
  const { run } = newState();
  await run([event('old', 0), event('a', 20, { userKey: 'ann' }), event('b', 21)], { profileExpiryDays: 30 });
  const day = [event('b', 40, { userKey: 'ann' }), event('c', 41)];
  const { out } = await run(day);
  const files = filesIn(out);
  expect(rowsIn(out, 'changes').map(([cookieId, , , change]) => `${cookieId} ${change}`)).toEqual([
    'b merged',
    'c created',
    'old expired',
  ]);
  expect(filesIn((await run(day)).out)).toEqual(files);
  expect(filesIn((await run(day, {}, { out })).out)).toEqual(files);

  expect(rowsIn((await run([event('d', 42)])).out, 'changes')).toEqual([['d', hashOf('d'), '', 'created']]);
  expect(filesIn((await run(day, {}, { out })).out)).toEqual(files);
  expect(rowsIn((await run(day)).out, 'changes')).toEqual(rowsIn(out, 'changes').slice(0, 2));
});

test('history.csv says which id a cookie had when, and loses an erased cookie and its id', async () => {
  const { run, api } = newState();
  const times = [Date.now()];
  for (const day of [
    [event('a', 0, { userKey: 'ann' }), event('b', 1)],
    [event('b', 2, { userKey: 'ann' })],
  ]) {
    await run(day);
    times.push(Date.now());
  }
  const history = async () =>
    rowsIn((await run([])).out, 'history').map(([cookieId, travellerId, ...validity]) => {
      const runs = validity.map((text) => text && times.findIndex((time) => Date.parse(text) <= time));
      return [cookieId, travellerId, ...runs];
    });
  expect(await history()).toEqual([
    ['a', hashOf('a'), 1, ''],
    ['b', hashOf('b'), 1, 2],
    ['b', hashOf('a'), 2, ''],
  ]);
  await api('forget', { cookieId: 'a' });
  times.push(Date.now());
  expect(await history()).toEqual([
    ['b', hashOf('b'), 1, 2],
    ['b', hashOf('b'), 3, ''],
  ]);
  // To look at the state takes nothing from the next day's changes.
  expect(rowsIn((await run([event('b', 3)])).out, 'changes')).toEqual([['b', hashOf('b'), '', 'created']]);
});

test('a rebuild adds a field to history, and keeps the ids, the rulings and the erasures', async () => {
  const { run, api, open } = newState();
  const ann = { userKey: 'ann', club: 'gold' };
  const events = [
    event('old', 0, ann),
    event('a', 25, ann),
    ...['b', 'c', 'gone'].map((id, at) => event(id, 26 + at)),
  ];
  await run(events, { profileExpiryDays: 30 });
  const later = [event('d', 40), event('e', 41)];
  await run(later);
  await api('link', { cookieId: 'b', otherCookieId: 'c' });
  await api('forget', { cookieId: 'gone' });
  const before = await run([event('e', 41)]);
  expect(rowsIn(before.out, 'travellers')[0].slice(0, 2)).toEqual(['a', hashOf('old')]);

  const { out } = await run([...events, ...later], { mapping: 'attributes.club=club' }, { rebuild: true });
  for (const table of ['travellers', 'history'])
    expect(rowsIn(out, table)).toEqual(rowsIn(before.out, table));
  expect(rowsIn(out, 'changes')).toEqual([]);
  const { engine } = await open();
  expect([engine.profile('a')!.bags.attribute, engine.profile('e')!.events]).toEqual([
    new Map([['club=gold', 1]]),
    1,
  ]);
  expect((await api('audit', {})).total).toBe(2);
});

test('records that were refused are read when their file is given again, and the others count once', async () => {
  const { run, api } = newState();
  const path = eventsFile([
    event('a', 0),
    event('a', 0, { timestamp: '03/04/2025 10:00' }),
    { cookieId: 'a' },
  ]);
  const counts: number[] = [];
  for (const settings of [{}, {}, { dateOrder: 'dmy' }, { dateOrder: 'dmy' }]) {
    const { out } = await run([path], settings);
    expect(rowsIn(out, 'changes')).toHaveLength(1);
    counts.push((await api('cookie', { cookieId: 'a' })).events);
  }
  expect(counts).toEqual([1, 1, 2, 2]);
});

test('it keeps its settings until others are given', async () => {
  const { run, api } = newState();
  const thresholdAfter = async (day, settings) => {
    const { out, notes } = await run([event(`c${day}`, day)], settings);
    const { threshold } = JSON.parse(filesIn(out)['summary.json']).model;
    expect((await api('status', {})).model!.threshold).toBe(threshold);
    return [threshold, notes.find((note) => note.startsWith('Settings kept'))?.split(': ')[1]];
  };
  const [strict] = await thresholdAfter(0, { precision: 0.97, seed: 2 });
  expect(strict).toBeGreaterThan(0.5);
  expect(await thresholdAfter(1, {})).toEqual([strict, '--precision 0.97 --seed 2']);
  expect(await thresholdAfter(2, { threshold: 0.3 })).toEqual([0.3, '--seed 2']);
  expect(await thresholdAfter(3, { seed: 1 })).toEqual([0.3, '--threshold 0.3']);
});

test('a new state says so, makes a secret of its own, and is for its owner alone', async () => {
  const states = [newState(), newState()];
  const keys = new Set([hashUserId('ann')]);
  for (const { run, open, api, folder } of states) {
    expect((await run([event('a', 0, { userKey: 'ann' })])).lines.at(-1)).toContain('STARTS A NEW ONE');
    chmodSync(join(folder, 'state.json'), 0o644);
    const { lines, notes } = await run([event('b', 1, { userKey: 'ann' })]);
    expect([...lines, ...notes].join()).not.toContain('NEW');
    expect((await api('lookup', { login: 'ann' })).cookieIds).toEqual(['a', 'b']);
    keys.add((await open()).engine.shortlists.get('a')!.login!);
    const modes = ['', ...readdirSync(folder)].map((name) => statSync(join(folder, name)).mode & 0o777);
    expect(modes).toEqual([0o700, 0o600, 0o600, 0o600, 0o600]);
  }
  expect(keys.size).toBe(3);
});

test('everything is scored again only when the cookies have grown by a quarter', async () => {
  const { run } = newState();
  const some = (from, to) => Array.from({ length: to - from }, (_, at) => event(`c${from + at}`, from));
  const reasons: unknown[] = [];
  for (const day of [some(0, 20), some(20, 23), some(23, 25), some(25, 26)])
    reasons.push(/all cookies, because (.*)/.exec((await run(day)).notes.join('\n'))?.[1]);
  expect(reasons).toEqual([expect.any(String), undefined, undefined, 'the cookies have grown by a quarter.']);
});

test('cookies expire by the time of their events and of their reading, but not by one wrong clock', async () => {
  const { run, open } = newState();
  await run([event('old', 0), event('a', 40), event('b', 41), event('clock', 250)]);
  const { engine } = await open();
  expect([expire(engine, 30, Date.now()), engine.cookieIds()]).toEqual([1, ['a', 'b', 'clock']]);
  expect(expire(engine, 30, Date.now() + 31 * DAY)).toBe(3);
});

test('a state that is newer, damaged, missing or under another secret is refused', async () => {
  const { run, folder, api } = newState();
  await run([event('a', 0)], { userKeySecret: 'the-first-secret' });
  const altered = (name, change) => {
    const copy = tempFolder();
    cpSync(folder, copy, { recursive: true });
    writeFileSync(join(copy, name), change(readFileSync(join(copy, name), 'latin1')), 'latin1');
    return newState(copy).open();
  };
  await expect(altered('state.json', (text) => text.replace('"format":2', '"format":3'))).rejects.toThrow(
    'upgrade',
  );
  await expect(altered('state.json', (text) => text.slice(0, 50))).rejects.toThrow('damaged');
  await expect(altered('cookies.avro', (text) => text.slice(0, -1))).rejects.toThrow('damaged');
  await expect(newState(tempFolder()).open()).rejects.toThrow('no state');
  await expect(run([event('b', 0)], { userKeySecret: 'another-secret-here' })).rejects.toThrow(
    'another user-key secret',
  );
  await expect(run([event('b', 0)])).rejects.toThrow('a user-key secret');
  await expect(api('lookup', { login: 'ann' })).rejects.toThrow('a user-key secret');
  expect((await api('cookie', { cookieId: 'a' })).events).toBe(1);
});
