// Records that a former owner sends after its successor's.
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { expect, test } from 'vitest';
import type { OutgoingRecord } from '../../src/stream/kafka/kafka.js';
import { profileTombstone } from '../../src/stream/kafka/records/profile.js';
import { encodeStoredProfile } from '../../src/profiles/codec.js';
import { emptyProfile } from '../../src/profiles/profile.js';
import { seededRandom, shuffle } from '../../src/support/random.js';
import { Backlog } from '../../src/stream/matcher/backlog.js';
import { Replica } from '../../src/stream/matcher/replica.js';
import { WholePool } from '../../src/stream/shards/whole-pool.js';
import { scoreBatch } from '../../src/stream/matcher/score-batch.js';
import { Scoring } from '../../src/stream/matcher/scoring.js';
import { encodeShortlist } from '../../src/stream/matcher/shortlist-record.js';

const profile = (createdAt: number, arrivedAt: number, offset: bigint): OutgoingRecord => {
  const offsets = new Map([[1, offset]]);
  const value = encodeStoredProfile({
    profile: emptyProfile('a'),
    createdAt,
    arrivedAt,
    offsets,
    eventIds: [],
  });
  return { topic: 'p.profiles', key: 'a', value };
};
const tombstone = (reach: number) => profileTombstone('p.profiles', 'a', reach);

/** Two writes in one millisecond, an expiry, a second life, and an erasure. */
const LIFE = [
  profile(10, 10, 0n),
  profile(10, 10, 1n),
  profile(10, 20, 2n),
  tombstone(25),
  profile(90, 90, 3n),
  profile(90, 95, 4n),
  tombstone(Infinity),
];

/** A replica that reads whatever is handed to `deliver`, or sent. */
async function replicaOf(onSend?: (records: OutgoingRecord[]) => void) {
  const readers = new Map();
  const deliver = ({ topic, key, value, headers = {} }: OutgoingRecord) => {
    const record = { key: Buffer.from(key!), value, offset: 0n, headers: new Map(Object.entries(headers)) };
    readers.get(topic)({ partition: 0, records: [record] });
  };
  const follow = ({ topics, onBatch }) => {
    readers.set(topics[0], onBatch);
    return { done: Promise.resolve(), sync: async () => {} };
  };
  const context = {
    settings: { prefix: 'p', maxPoolCookies: 9, quietMs: 0, maxWaitMs: 0 },
    kafka: { follow, send: async (records) => onSend?.(records) },
    registry: new Registry(),
    logger: pino({ level: 'silent' }),
  };
  const replica = new Replica(context);
  await replica.load();
  return { context, replica, deliver };
}

test('in any order of records the pool ends with the newest, and a correction makes that the last', async () => {
  const random = seededRandom(1);
  for (let run = 0; run < 300; run++) {
    const history = LIFE.slice(0, 1 + (run % LIFE.length));
    const [newest, order] = [history.at(-1)!, shuffle([...history], random)];
    const { replica, deliver } = await replicaOf();
    const { pool, lateWrites } = replica;
    order.forEach(deliver);
    expect(pool.get('a')?.bytes).toBe(newest.value?.toString('latin1'));
    expect(lateWrites.uncorrected.has('a')).toBe(order.at(-1)!.value !== newest.value);
    expect(lateWrites.correction('p.profiles', 'a')).toEqual(newest);
    deliver(newest);
    expect(lateWrites.uncorrected.size).toBe(0);
  }
});

test('a tombstone with no reach ends any profile, and a stray record holds none back', async () => {
  const { replica, deliver } = await replicaOf();
  for (const record of [LIFE[5], { ...LIFE[0], value: null }]) deliver(record);
  expect(replica.pool.size).toBe(0);
  for (const record of [{ ...LIFE[0], value: Buffer.from('stray') }, LIFE[0]]) deliver(record);
  expect(replica.pool.get('a')?.bytes).toBe(LIFE[0].value!.toString('latin1'));
});

test("a cookie waits on if a former owner's shortlist follows the new one before that is acknowledged", async () => {
  const stamp = { model: 'm', verified: true, profile: 0, partition: 0, poolSize: 1 };
  const late = [{ topic: 'p.shortlists', key: 'a', value: encodeShortlist({ stamp, list: '' }) }];
  const { context, replica, deliver } = await replicaOf((sent) =>
    [...sent, ...late.splice(0)].forEach(deliver),
  );
  const backlog = new Backlog(replica, new WholePool(replica, context), context.settings);
  const scoring = new Scoring(backlog, context);
  const index = {
    score: async () => [
      { cookieId: 'a', list: '', stamp: { ...stamp, profile: replica.pool.get('a')!.version } },
    ],
  };
  backlog.assign('all');
  deliver(LIFE[0]);
  await scoring.step((batch) => scoreBatch(batch, index, { replica, backlog }));
  expect(backlog.waiting.has('a')).toBe(true);
  await scoring.step((batch) => scoreBatch(batch, index, { replica, backlog }));
  expect(backlog.waiting.has('a')).toBe(false);
});
