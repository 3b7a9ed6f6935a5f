import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createStateClient } from '../../src/cli/state-client.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { EmbeddedMatcher, train } from '../../src/index.js';
import { tempFolder } from '../support/cli.js';
import { matchInProcess, rowsIn } from '../support/match.js';
import { smallModel, visit } from '../support/world.js';

const model = await smallModel();

test('the library and the commands take turns on one state, and neither undoes an erasure', async () => {
  const state = join(tempFolder(), 'state');
  const first = await EmbeddedMatcher.create(model, { threshold: 0.7 });
  for (const event of [...visit(0, 'a', { userKey: 'ann' }), ...visit(1, 'b'), ...visit(2, 'c')])
    first.add(event);
  await expect(first.save(state)).rejects.toThrow('settle()');
  first.rule({ kind: 'link', cookieId: 'a', otherCookieId: 'b' });
  first.settle();
  const saving = first.save(state);
  expect(() => first.forget('a')).toThrow('being saved');
  await saving;
  await first.save(state);

  const { travellerId } = first.membership('a')!;
  const { out } = await matchInProcess(visit(3, 'd', { userKey: 'ann' }), model, { state });
  expect(rowsIn(out, 'travellers').filter((row) => row[1] === travellerId)).toHaveLength(3);
  await createStateClient(state, undefined)('forget', { cookieId: 'c' });
  await expect(first.save(state)).rejects.toThrow('has not seen');

  const second = await EmbeddedMatcher.open(state);
  expect([second.threshold, second.members(travellerId), second.add(visit(2, 'c')[0]).kind]).toEqual([
    0.7,
    ['a', 'b', 'd'],
    'erased',
  ]);
  expect(second.history('b')).toEqual(first.history('b'));
  expect(second.history('b')).toMatchObject([{ travellerId, validTo: null }]);
  await second.save(state);
});

test('it trains on records or on what it holds, and a model that is taken back leaves every id as it was', async () => {
  const { events } = simulate({ seed: 5, people: 150, days: 30, loginShare: 0.7 });
  const quick = { siameseBudgetMs: 0 };
  await expect(train([events[0], '{'], quick)).rejects.toThrow('record 2: ');
  const trained = await train(events, quick);
  const matcher = await EmbeddedMatcher.create(trained);
  for (const event of events) matcher.add(event);
  const { memberships, matches } = matcher.settle();
  expect(matches.filter(({ basis }) => basis === 'behaviour').length).toBeGreaterThan(10);
  expect((await matcher.train(quick)).version).toBe(trained.version);

  await matcher.useModel({ ...trained, version: 'timid', threshold: 0.999 });
  const timid = matcher.settle();
  expect(Math.min(timid.retractions.length, timid.memberships.length)).toBeGreaterThan(10);
  await matcher.useModel(trained);
  matcher.settle();
  expect(
    memberships.filter((one) => matcher.membership(one.cookieId)!.travellerId !== one.travellerId),
  ).toEqual([]);
});
