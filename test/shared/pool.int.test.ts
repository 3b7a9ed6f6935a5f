// The pool in Redis, against one in memory that has been through the same changes.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { connectRedis } from '../../src/drivers/stream/redis/connect.js';
import { dropIfAbandoned } from '../../src/drivers/stream/shared/abandoned.js';
import { Census } from '../../src/drivers/stream/shared/census.js';
import { Edits, Ledger } from '../../src/drivers/stream/shared/ledger.js';
import { POOL_LEDGER, storedIndex, TABLE } from '../../src/drivers/stream/shared/pool-tables.js';
import { PoolWriter } from '../../src/drivers/stream/shared/pool-writer.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';
import { StoredScorer } from '../../src/matching/stored/stored-scorer.js';
import { createLiveScorer, previewed, previewShortlist } from '../../src/model/live-scorer.js';
import { trainModel } from '../../src/model/train.js';
import { encodeStoredProfile } from '../../src/profiles/codec.js';
import { connectionSettings } from '../support/kafka.js';

const { events } = simulate({ seed: 3, people: 200, days: 30, loginShare: 0.7 });
const profiles = profilesOf(events);
const [guests, leavers, stayers] = [profiles.slice(-5), profiles.slice(0, 30), profiles.slice(30, -5)];
const cookieIds = stayers.map(({ cookieId }) => cookieId);
const settings = connectionSettings();
const redis = await connectRedis(settings);
const ledger = new Ledger(redis, settings.prefix, POOL_LEDGER);
const forgotten = new Set<string>();
const writer = new PoolWriter(ledger, forgotten);
afterAll(() => ledger.destroy().finally(() => redis.disconnect()));

let offset = 0n;
function copy(records: { cookieId: string; profile?: (typeof profiles)[number] }[]) {
  const arrivals = records.map(({ cookieId, profile }) => {
    const stored = profile && {
      profile,
      createdAt: 1,
      arrivedAt: Number(++offset),
      offsets: new Map(),
      eventIds: [],
    };
    const value = stored ? encodeStoredProfile(stored) : null;
    return { partition: 0, record: { offset, key: Buffer.from(cookieId), value, timestamp: 0 } };
  });
  return writer.copy(arrivals, new Map([[0, { offset: Number(offset) }]]));
}
const put = (some: typeof profiles) => copy(some.map((profile) => ({ cookieId: profile.cookieId, profile })));

let model, inMemory, state;
beforeAll(async () => {
  model = await trainModel(profiles);
  inMemory = await createLiveScorer(model);
  for (const profile of stayers) inMemory.upsert(profile);
  inMemory.refresh();

  async function announce(...ids: string[]) {
    const edits = new Edits();
    for (const id of ids) edits.put(TABLE.models, id, JSON.stringify(model));
    const [current, next] = ids.map((id) => ({ id, model: model.version, since: 0 }));
    await ledger.commit(edits, { indexes: { current, next } });
    await writer.keepIndexes(new Census(await ledger.heads()));
  }
  await writer.resume([0], new Census(await ledger.open()));
  await announce('kept');
  const early = profilesOf(events.filter((_, at) => at % 3 === 0));
  await put(early.filter((one) => !guests.some(({ cookieId }) => cookieId === one.cookieId)));
  await put([...leavers, ...stayers.slice(0, 200)]);
  // The second index is built from the copies, while they go on changing.
  await announce('kept', 'built');
  await put(stayers.slice(150));
  await copy(leavers.slice(10).map(({ cookieId }) => ({ cookieId })));
  while (await writer.build());
  for (const { cookieId } of leavers.slice(0, 10)) forgotten.add(cookieId);
  await writer.erase([...forgotten]);
  const { indexed, changes } = new Census(await ledger.heads()).totals;
  state = { size: indexed, changes, exactly: true };
});

test.for(['kept', 'built'])('the index that was %s gives the very scores of a pool in memory', async (id) => {
  expect([state.size, model.pairs.encoder]).toEqual([stayers.length, expect.anything()]);
  const scorer = new StoredScorer(model.pairs, storedIndex(ledger, id));
  for (let at = 0; at < cookieIds.length; at += 100) {
    const some = cookieIds.slice(at, at + 100);
    const { results } = await scorer.shortlist([...some, leavers[0].cookieId], state, 64);
    expect(results.map(({ shortlist }) => shortlist)).toEqual(inMemory.shortlist(some, 64));
  }
  const pairs = cookieIds.slice(0, 20).map((cookieId, at): [string, string] => [cookieId, cookieIds[at + 1]]);
  expect((await scorer.explain(pairs, state)).results).toEqual(
    pairs.map((pair) => inMemory.explain(...pair)),
  );
});

test('so does a guest, which leaves no trace', async () => {
  // Neither has norms yet, so both work them out with the guest counted.
  const unweighed = await createLiveScorer(model);
  for (const profile of stayers) unweighed.upsert(profile);
  const scorer = new StoredScorer(model.pairs, storedIndex(ledger, 'kept'));
  const visitors = [...guests, ...stayers.slice(0, 10)];
  const shortlists = [];
  for (const guest of visitors)
    shortlists.push(previewed(await scorer.preview(guest, state), guest.cookieId));
  expect(shortlists).toEqual(visitors.map((guest) => previewShortlist(unweighed, guest)));
  expect(shortlists.flatMap(({ candidates }) => candidates).length).toBeGreaterThan(5);
});

test('the tombstone of a cookie that is not held names it in Redis only during the first copy', async () => {
  await copy([{ cookieId: 'compacted' }]);
  await writer.commit(new Edits(), new Map([[0, { isCopied: true }]]));
  await copy([{ cookieId: 'erased' }]);
  expect(await ledger.get(TABLE.asked, ['compacted', 'erased'])).toEqual([expect.anything(), undefined]);
});

test('once every cookie has left, no list, count or login remains', async () => {
  await copy(cookieIds.map((cookieId) => ({ cookieId })));
  const tables = (await redis.keys(`${settings.prefix}:*:table:*`)).map((key) => key.split(':table:')[1]);
  expect(new Set(tables)).toEqual(new Set([TABLE.models, TABLE.asked]));
  expect(new Census(await ledger.heads()).totals).toMatchObject({
    cookies: 0,
    indexed: 0,
    bytes: 0,
    digest: 0,
  });
});

test('matchers with a pool in memory delete a shared one, but only once it is out of use', async () => {
  const context = { redis, settings, logger: { info() {} } };
  await dropIfAbandoned(context);
  expect(await ledger.size(TABLE.models)).toBe(2);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 600_000);
  await dropIfAbandoned(context).finally(() => clock.mockRestore());
  expect(await redis.keys(`${settings.prefix}:*`)).toEqual([]);
});
