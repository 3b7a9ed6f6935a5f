import { expect, test } from 'vitest';
import { travellerIdsFrom } from '../../src/linking/clustering/travellers.js';
import { Linker } from '../../src/linking/linker.js';
import { NOTABLE_MOVE } from '../../src/linking/published-pairs.js';
import { travellerCodec } from '../../src/linking/stored/rows.js';
import { shuffle } from '../../src/random.js';
import {
  idAt,
  inventedModel,
  inventedPool,
  nameOf,
  PLAIN_MODEL,
  range,
  SETTINGS,
  shortlistOf,
} from './invented-pool.js';
import { memoryRounds } from './memory-rounds.js';

const SIZE = 240;

const reasons = (pairs) => pairs.map((pair) => `${nameOf(pair)} ${pair.source} ${pair.basis}`).sort();
const partners = (rounds, cookieId) => rounds.published.matchesOf(cookieId).map(nameOf).sort();

/** Gives the same random history to a `Linker` and to the stored one. */
async function history(seed: number, model) {
  const { random, below, draw } = inventedPool(seed, SIZE);
  const [rounds, linker] = [await memoryRounds(model, SETTINGS), new Linker(model, SETTINGS)];
  const erased = new Set<string>();
  const ruled = [];
  const order = [...shuffle(range(SIZE), random), ...range(80).map(() => below(SIZE))];
  while (order.length > 0) {
    rounds.isHeld = random() < 0.2;
    const lists = order.splice(0, 1 + below(12)).map((at) => (random() < 0.04 ? idAt(at) : draw(at)));
    await rounds.send(lists);
    for (const list of lists) {
      if (typeof list === 'string') linker.remove(list);
      else if (!erased.has(list.cookieId))
        linker.update({
          ...list,
          candidates: list.candidates.filter(({ cookieId }) => !erased.has(cookieId)),
        });
    }
    const at = below(SIZE);
    const pair = { cookieId: idAt(at), otherCookieId: idAt((at + 1 + below(3)) % SIZE) };
    const change = [
      { ...pair, kind: 'link' },
      { ...pair, kind: 'unlink' },
      ruled.length > 0 && { ...ruled[below(ruled.length)], kind: 'undo' },
    ][below(4)];
    if (change && !erased.has(change.cookieId) && !erased.has(change.otherCookieId)) {
      ruled.push(change);
      await rounds.command(change);
      linker.rule(change);
    }
    if (random() < 0.15) {
      erased.add(pair.cookieId);
      await rounds.command({ kind: 'forget', cookieId: pair.cookieId });
      linker.erase(pair.cookieId);
    }
  }
  rounds.isHeld = false;
  linker.settle();
  return { rounds, linker, erased, draw };
}

test.each([
  [1, inventedModel()],
  [3, inventedModel('a', 0.5)],
  [4, PLAIN_MODEL],
])('after a sweep, the pairs, groups and answers are those of a Linker (seed %i)', async (seed, model) => {
  const { rounds, linker, erased, draw } = await history(seed, model);
  await rounds.sweep(1);
  const { published, head, tables } = rounds;
  const ids = range(SIZE).map(idAt);
  expect(head.matches).toBe([...linker.links()].length);
  expect(head.matches).toBeGreaterThan(50);
  expect(head.totals.screening).toEqual(linker.screening);
  expect(head.sizes.flatMap((count, size) => (count ? [[size, count]] : []))).toEqual(
    published.sizes.flatMap((count, size) => (count && size ? [[size, count]] : [])),
  );
  for (const cookieId of ids) {
    expect(reasons(published.matchesOf(cookieId))).toEqual(reasons(linker.pairsOf(cookieId)));
    for (const pair of linker.pairsOf(cookieId)) {
      const { probability } = published.matchesOf(cookieId).find((one) => nameOf(one) === nameOf(pair));
      expect(Math.abs(probability - pair.probability)).toBeLessThan(NOTABLE_MOVE);
    }
    const group = published.members(published.memberships.get(cookieId)?.travellerId);
    expect(group.toSorted()).toEqual(linker.members(linker.membership(cookieId)?.travellerId).sort());
    for (const id of travellerIdsFrom(cookieId)) {
      const { heirs } = travellerCodec.decode(tables.table('travellers').get(id)?.toString(), id);
      expect(heirs).toEqual(published.formerIds.heirsOf(id));
    }
  }

  const text = tables.text();
  const traces = [...erased].flatMap((id) => [id, JSON.stringify(id).slice(1, -1), ...travellerIdsFrom(id)]);
  expect(traces.length).toBeGreaterThan(0);
  expect(traces.filter((trace) => text.includes(trace))).toEqual([]);

  const rounded = (value) =>
    JSON.parse(JSON.stringify(value, (_, one) => (typeof one === 'number' ? Number(one.toFixed(8)) : one)));
  // A link's id and its published probability depend on the history.
  const comparable = (verdict) => (verdict.kind === 'linked' ? verdict.source : rounded(verdict));
  for (let at = 20; at < SIZE - 1; at += 3) {
    const [expected, found] = [
      linker.verdict(ids[at], ids[at + 1]),
      await rounds.reader().loadVerdict(ids[at], ids[at + 1]),
    ];
    expect(comparable(found)).toEqual(comparable(expected));
    const guest = { ...draw(at), ...(at % 2 ? { cookieId: 'guest' } : {}) };
    const least = [1, 0.2][(at >> 1) % 2];
    expect(await rounds.reader().loadForesight(guest, least)).toEqual(linker.foresee(guest, least));
  }
  expect(tables.text()).toBe(text);
});

test('the histories have every kind of crowd and of distrust', async () => {
  const { crowdCookies, distrustedLogins, distrustedIdentifiers } = (await history(1, inventedModel())).linker
    .screening;
  const counts = { ...distrustedLogins, ...crowdCookies, values: distrustedIdentifiers.different_logins };
  expect(Object.entries(counts).filter(([kind, count]) => count === 0 && kind !== 'account')).toEqual([]);
});

test('a hub, a crowd and a junk login cost no more as they grow, and the hub can be erased', async () => {
  const rounds = await memoryRounds(PLAIN_MODEL, SETTINGS);
  const member = (at: number) =>
    shortlistOf(
      idAt(at),
      { hub: 0.6, [idAt(at % 40)]: 0.9 },
      { login: at % 3 ? undefined : 'junk', look: 1 },
    );
  const readsFor = async (at: number) => {
    const before = rounds.tables.reads;
    await rounds.send([member(at)]);
    return rounds.tables.reads - before;
  };
  await rounds.send([shortlistOf('hub'), ...range(1500).map(member)]);
  await rounds.drain();
  const early = await readsFor(1500);
  await rounds.send(range(3000).slice(1501).map(member));
  await rounds.drain();
  expect(await readsFor(3000)).toBe(early);
  expect(early).toBeLessThan(30);
  expect(rounds.head.matches).toBe(0);
  expect(rounds.head.totals.screening.crowdCookies.account).toBe(1001);

  await rounds.command({ kind: 'forget', cookieId: 'hub' });
  expect(new Set(rounds.rescored).size).toBe(3001);
  expect(rounds.tables.text()).not.toContain('hub');
});

test('a change at one end of a long chain of likely links is not followed to the other', async () => {
  const rounds = await memoryRounds(PLAIN_MODEL, SETTINGS);
  await rounds.send(range(1000).map((at) => shortlistOf(idAt(at), { [idAt(at + 1)]: at % 2 ? 0.6 : 0.9 })));
  const before = rounds.tables.reads;
  await rounds.send([shortlistOf(idAt(0), { [idAt(1)]: 0.8 })]);
  expect(rounds.tables.reads - before).toBeLessThan(400);
  expect(rounds.head.matches).toBe(500);
});

test('a change takes effect at once on the cookies near it, with no sweep', async () => {
  const rounds = await memoryRounds(PLAIN_MODEL, SETTINGS);
  await rounds.send([shortlistOf('a'), shortlistOf('b', { a: 0.9 }), shortlistOf('c', {}, { login: 'x' })]);
  expect(partners(rounds, 'a')).toEqual(['ab']);
  await rounds.send([shortlistOf('a', {}, { events: 2, login: 'x' })]);
  expect(partners(rounds, 'a')).toEqual(['ac']);
  await rounds.send(['a']);
  expect([rounds.published.names('a'), rounds.rescored]).toEqual([false, ['b']]);
  await rounds.send([shortlistOf('d', { a: 0.9 })]);
  expect(rounds.rescored).toEqual(['b', 'd']);
});

test('after a change of model, a match holds a little below the threshold, but no new one is made there', async () => {
  const rounds = await memoryRounds(PLAIN_MODEL, SETTINGS);
  await rounds.send([shortlistOf('a'), shortlistOf('b', { a: 0.55 }), shortlistOf('c')]);
  rounds.model = { ...PLAIN_MODEL, version: 'next' };
  await rounds.send([shortlistOf('b', { a: 0.45 }), shortlistOf('d', { c: 0.45 })]);
  await rounds.sweep(1);
  expect([partners(rounds, 'a'), partners(rounds, 'c')]).toEqual([['ab'], []]);
  await rounds.send([shortlistOf('b', { a: 0.3 })]);
  expect(partners(rounds, 'a')).toEqual([]);
});

test('a login marks the earlier decisions about its cookie', async () => {
  const rounds = await memoryRounds(PLAIN_MODEL, SETTINGS);
  const known = [shortlistOf('a', {}, { login: 'x' }), shortlistOf('b', {}, { login: 'y' })];
  await rounds.send([...known, shortlistOf('c', { a: 0.9 }), shortlistOf('d', { b: 0.9 })]);
  await rounds.send([shortlistOf('c', {}, { login: 'x' }), shortlistOf('d', {}, { login: 'x' })]);
  const { values } = await rounds.registry.getSingleMetric('tripstitch_live_pairs_total').get();
  expect(Object.fromEntries(values.map(({ labels, value }) => [labels.outcome, value]))).toEqual({
    confirmed: 1,
    refuted: 1,
    missed: 2,
  });
});
