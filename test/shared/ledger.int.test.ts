import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { connectRedis } from '../../src/drivers/stream/redis/connect.js';
import { Edits, Ledger } from '../../src/drivers/stream/shared/ledger.js';
import { LONGEST_LIST } from '../../src/matching/blocking/postings.js';
import { seededRandom } from '../../src/random.js';
import { connectionSettings } from '../support/kafka.js';

let redis;
const ledgers: Ledger[] = [];
beforeAll(async () => {
  redis = await connectRedis(connectionSettings());
});
afterAll(async () => {
  for (const ledger of ledgers) await ledger.destroy();
  redis.disconnect();
});

async function opened(prefix: string = randomUUID()) {
  const ledger = new Ledger(redis, prefix, 'test');
  ledgers.push(ledger);
  return { ledger, prefix, ...(await ledger.open()) };
}

function editsOf(make: (edits: Edits) => unknown) {
  const edits = new Edits();
  make(edits);
  return edits;
}

const FIELDS = Array.from({ length: 1500 }, (_, at) => `é{${at}}\0`);
const counted = (change: number) => ({ width: 0, change, gone: [], added: [] });
const countAll = () => editsOf((edits) => FIELDS.forEach((_, key) => edits.relist('n', key, counted(1))));
const counts = async (ledger: Ledger) =>
  new Set((await ledger.listHeads('n', [...FIELDS.keys()])).map((head) => head?.count));

test('fields and members hold any text, and a scan finds every field', async () => {
  const { ledger, epoch } = await opened();
  const edits = editsOf((all) => FIELDS.forEach((field) => all.put('t', field, `of ${field}`)));
  for (const [key, member] of ['a/bc', 'a/ÿ', 'a/b', 'ab/c', 'a\0/x'].map((text) => text.split('/')))
    edits.add('m', key, member);
  edits.remove('m', 'a', 'b');
  await ledger.commit(edits, { writer: 1 });
  expect(await ledger.members('m', ['a', 'ab', 'b'], 5)).toEqual([
    { count: 2, members: ['bc', 'ÿ'] },
    { count: 1, members: ['c'] },
    { count: 0, members: [] },
  ]);
  expect(await ledger.members('m', ['a'], 1)).toEqual([{ count: 2, members: ['bc'] }]);

  const found = new Set();
  let cursor;
  do {
    const page = await ledger.scan('t', cursor);
    for (const [field] of page.entries) found.add(field);
    cursor = page.cursor;
  } while (cursor);
  expect(found).toEqual(new Set(FIELDS));

  const amendment = editsOf((all) => {
    all.replaceIf('t', FIELDS[0], 'of', 'new');
    all.replaceIf('t', FIELDS[1], 'other', 'new');
    all.deleteIf('t', FIELDS[2], 'of');
    all.replaceIf('t', 'absent', '', 'new');
  });
  await ledger.amend(amendment, epoch!);
  const values = await ledger.get('t', [...FIELDS.slice(0, 3), 'absent']);
  expect(values.map((value) => value?.toString())).toEqual(['new', `of ${FIELDS[1]}`, undefined, undefined]);

  await ledger.commit(
    editsOf((all) => all.drop('t')),
    { writer: 2 },
  );
  expect([await ledger.names(), await ledger.size('t')]).toEqual([new Set(['m']), 0]);
});

test('a list holds what was added and not taken out, until it outgrows its cap', async () => {
  const { ledger, prefix } = await opened();
  const random = seededRandom(1);
  const width = 12;
  const item = (id: number) => Buffer.from(String(id).padStart(8, '0').padEnd(width, '0'));
  const held = new Set<number>();
  async function change(gone: number[], added: number[]) {
    for (const id of gone) held.delete(id);
    for (const id of added) held.add(id);
    const lists = { gone: gone.map((id) => item(id).subarray(0, 8)), added: added.map(item) };
    const edits = editsOf((all) =>
      all.relist('l', -7, { width, change: added.length - gone.length, ...lists }),
    );
    await ledger.commit(edits, { writer: 0 });
    return (await ledger.listHeads('l', [-7]))[0];
  }
  for (let round = 0; round < 60; round++) {
    const added = Array.from({ length: 1 + random() * 40 }, (_, at) => 100 * round + at);
    const head = await change(
      [...held].filter(() => random() < (round % 20 === 19 ? 1 : 0.1)),
      added,
    );
    const [pages] = await ledger.listPages('l', [[-7, head!.count]]);
    const items = Buffer.concat([...pages, head!.rest])
      .toString()
      .match(/.{12}/g);
    expect(items?.sort()).toEqual([...held].map((id) => item(id).toString()).sort());
  }
  const head = await change(
    [],
    Array.from({ length: LONGEST_LIST }, (_, at) => 10_000 + at),
  );
  expect([head?.count, head?.listed, await ledger.size('l')]).toEqual([held.size, false, 1]);
  expect(await change([...held], [])).toBeUndefined();
  await ledger.destroy();
  expect(await redis.keys(`${prefix}:*`)).toEqual([]);
});

test('a commit that was cut short is finished once by the next writer, who fences out the last', async () => {
  const { ledger, prefix } = await opened();
  await ledger.commit(countAll(), { writer: 1 });
  const apply = redis.ledgerAPPLY.bind(redis);
  let calls = 0;
  const spy = vi
    .spyOn(redis, 'ledgerAPPLY')
    .mockImplementation((args) => (calls++ % 2 ? apply(args) : Promise.reject(new Error('cut short'))));
  await expect(ledger.commit(countAll(), { writer: 2 })).rejects.toThrow('cut short');
  spy.mockRestore();
  expect([await counts(ledger), (await ledger.heads()).values.get('writer')]).toEqual([new Set([1, 2]), 1]);

  const next = await opened(prefix);
  expect([await counts(ledger), next.values.get('writer')]).toEqual([new Set([2]), 2]);
  await expect(ledger.commit(countAll(), { writer: 3 })).rejects.toMatchObject({ retryable: true });
  await next.ledger.commit(countAll(), { writer: 3 });
  expect(await counts(ledger)).toEqual(new Set([3]));
});

test.for(['{5}:test:state', '{0}:test:root'])(
  'a node that goes back in time is noticed: %s',
  async (name) => {
    const { ledger, prefix, epoch } = await opened();
    await ledger.commit(countAll(), { writer: 1 });
    const earlier = await redis.dumpBuffer(`${prefix}:${name}`);
    await ledger.commit(countAll(), { writer: 2 });
    await ledger.verify();
    await redis.restore(`${prefix}:${name}`, 0, earlier, 'REPLACE');
    await expect(ledger.verify()).rejects.toMatchObject({ code: 'TRIPSTITCH_REDIS_BEHIND' });

    const next = await opened(prefix);
    expect(next.epoch).not.toBe(epoch);
    expect([next.values.size, await counts(ledger)]).toEqual([0, new Set([undefined])]);
    await expect(ledger.commit(countAll(), { other: 1 })).rejects.toMatchObject({ retryable: true });
  },
);

test('a ledger of a later release is refused', async () => {
  const { ledger, prefix } = await opened();
  await redis.hset(`${prefix}:{0}:test:root`, 'format', 2);
  await expect(ledger.open()).rejects.toMatchObject({ code: 'TRIPSTITCH_FORMAT_TOO_NEW' });
  await redis.hset(`${prefix}:{0}:test:root`, 'format', 1);
});
