import { describe, expect, it } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { travellerIdsFrom } from '../../src/linking/clustering/travellers.js';
import { Linker } from '../../src/linking/linker.js';
import { createScorer } from '../../src/training/create-scorer.js';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { createWorld, SECRET, serve, visit } from '../support/world.js';
import { caller, openApi } from './call.js';

const world = await createWorld();
const { url, logged } = await serve({ directory: world.directory });
const call = caller(url, openApi, 'post');
const login = 'kim@mail.example';
const identify = (anonymousId, userId) => ({
  type: 'identify',
  anonymousId,
  userId,
  timestamp: '2025-02-01',
});
const idOf = (cookieId) => world.matcher.membership(cookieId)?.travellerId;

describe('a request by login', () => {
  world.add([...visit(0, 'phone'), ...visit(0, 'guess'), ...visit(1, 'laptop'), ...visit(2, 'kiosk')]);
  world.add([
    ...['phone', 'laptop', 'kiosk', 'unvisited'].map((id) => identify(id, login)),
    identify('kiosk', 'lee'),
  ]);
  const own = ['kiosk', 'laptop', 'phone', 'unvisited'];

  it("reaches that login's cookies, and lists apart those that are only linked", async () => {
    const person = await call('lookup', { login });
    expect(person).toMatchObject({
      cookieIds: own,
      sharedDevices: ['kiosk'],
      linked: [{ cookieId: 'guess', source: 'model', included: false }],
      events: 9,
    });
    expect(person.linked[0].probability).toBeGreaterThan(0.5);
    expect(await call('lookup', { login: hashUserId(login, SECRET) })).toEqual(person);
    expect((await call('lookup', { login, includeLinked: true })).cookieIds).toEqual(['guess', ...own]);
  });

  it('exports no login and no candidate', async () => {
    const answer = await call('export', { login });
    expect(answer.cookies.map(({ cookieId }) => cookieId).sort()).toEqual(own);
    expect(JSON.stringify(answer)).not.toMatch(/kim@|u1_|"score"/);
    expect((await call('export', { login, includeLinked: true })).cookies).toHaveLength(5);
  });

  it('changes and records nothing in a dry run', async () => {
    const { total } = await call('audit');
    for (const name of ['forget', 'export']) {
      const { cookieIds, cookies = [], receipt } = await call(name, { login, dryRun: true });
      expect([cookieIds, cookies, receipt]).toEqual([own, [], undefined]);
    }
    expect([world.matcher.cookiesOfLogin(login).length, (await call('audit')).total]).toEqual([4, total]);
  });

  it("is not taken for a cookie's id", async () => {
    await call('forget', { id: login }, 404);
    await call('forget', { cookieId: login }, 400);
    expect(world.matcher.isForgotten(login)).toBe(false);
  });

  it('erases with a receipt, and takes the cookies out of the record', async () => {
    expect(JSON.stringify(await call('audit'))).toContain('phone');
    const { receipt, held } = await call('forget', { login });
    expect(held).toBe(4);
    expect(receipt).toEqual({
      id: expect.stringMatching(/^[\da-f-]{36}$/),
      action: 'forget',
      by: '(local)',
      at: expect.stringMatching(/Z$/),
      subject: 'login',
      cookies: 4,
    });
    expect((await call('audit', { id: receipt.id })).entries).toEqual([{ ...receipt, cookieIds: [] }]);
    expect((await call('audit')).entries.flatMap(({ cookieIds }) => cookieIds)).toEqual(['guess']);
    expect(idOf('guess')).toBe(travellerIdsFrom('guess')[0]);
    expect(JSON.stringify([await call('forget', { login }, 404), logged])).not.toContain(login);
    expect((await call('forget', { id: 'phone' })).held).toBe(0);
  });
});

it('names the cookies of a traveller that may be strangers', async () => {
  world.add([...visit(3, 'older'), ...visit(3, 'known', { userKey: 'known' })]);
  expect(await call('forget', { travellerId: idOf('known'), dryRun: true })).toMatchObject({
    cookieIds: ['known', 'older'],
    linked: [{ cookieId: 'older', included: true }],
  });
});

it('keeps the id of a traveller whose erased cookie was not the source of it', async () => {
  world.add([...visit(4, 'first'), ...visit(4, 'second')]);
  const ids = () => [...world.truth.keys(), 'first'].map(idOf);
  const before = ids();
  await call('forget', { cookieId: 'second' });
  expect(ids()).toEqual(before);
});

/** All the texts and bytes that a value leads to. */
function contentsOf(value, seen = new Set()) {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null || seen.has(value)) return [];
  seen.add(value);
  if (ArrayBuffer.isView(value)) return [Buffer.from(value.buffer).toString('latin1')];
  const parts = value instanceof Map || value instanceof Set ? [...value] : Object.values(value);
  return parts.flatMap((part) => contentsOf(part, seen));
}

it.each([
  ['while it is held', false],
  ['after it has expired', true],
])('leaves nothing of a cookie in the linker, if it is erased %s', async (_, hasExpired) => {
  const scorer = await createScorer(world.model);
  const visits = [
    ...visit(5, 'secret'),
    ...visit(5, 'stays'),
    ...visit(5, 'stays-too'),
    ...visit(6, 'stranger'),
  ];
  for (const profile of profilesOf([...world.events, ...visits])) scorer.upsert(profile);
  const linker = new Linker(world.model, { maxTravellerCookies: 25 });
  for (const list of scorer.shortlist(['secret', 'stays', 'stays-too', 'stranger'])) linker.update(list);
  for (const kind of ['link', 'unlink'] as const) {
    linker.rule({ kind, cookieId: 'stranger', otherCookieId: 'secret' });
    linker.settle();
  }
  linker.useModel({ ...world.model, version: 'next' });
  const [derived] = travellerIdsFrom('secret');
  if (hasExpired) linker.remove('secret');
  linker.settle();
  // The linker packs an id's last digits into bytes, the last first.
  const traces = ['secret', derived, Buffer.from(derived.slice(2), 'hex').reverse().toString('latin1')];
  const memory = () => traces.filter((trace) => contentsOf(linker).some((text) => text.includes(trace)));
  expect(memory()).toEqual([traces[0], traces[2]]);

  linker.erase('secret');
  const moves = linker.settle().memberships;
  const travellerId = travellerIdsFrom('stays')[0];
  expect(moves.filter(({ cookieId }) => cookieId === 'stays')).toEqual([
    expect.objectContaining({ travellerId, previousTravellerId: derived }),
    { cookieId: 'stays', travellerId, since: expect.any(Number), change: 'created' },
  ]);
  expect(linker.members(travellerId)).toEqual(['stays', 'stays-too']);
  expect(memory()).toEqual([]);
});
