import { expect, test } from 'vitest';
import { profileTombstone } from '../../src/stream/kafka/records/profile.js';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { connectionSettings, readTopic } from '../support/kafka.js';
import {
  freePort,
  HOST,
  selfSignedCertificate,
  startRedis,
  startRedisCluster,
  startRedisSentinel,
} from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { click, deployment } from './harness.js';

const { events } = simulate({ seed: 5, people: 60, crawlerShare: 0 });
const [first, second, third] = [0, 1, 2].map((part) => events.filter((_, index) => index % 3 === part));

test('an idle ingester notices an emptied Redis, and rebuilds it without what was erased', async () => {
  const server = await startRedis();
  const { kafka, topics, store, send, forget, start, drained, expectOnly } = await deployment({
    redisUrl: server.url,
  });
  const ingest = start();
  await send([...first, click('asked'), click('refused'), click('a', { eventId: '1' })]);
  await drained();
  await forget('asked');
  await send([click('refused', { consent: false })]);
  await drained();
  const [count, before] = [await store.count(), (await readTopic(kafka, topics.profiles)).length];
  await server.call('FLUSHALL');
  await waitFor('the rebuild', async () => (await store.count()) === count);
  expect((await readTopic(kafka, topics.profiles)).filter(({ value }) => value).length).toBe(before - 3);
  await send([...second, click('asked'), click('refused'), click('a', { eventId: '1' })]);
  await expectOnly([...first, ...second, click('a', { eventId: '1' })]);
  expect(await ingest.metric('ingest_rebuilds_total')).toBe(1);
});

test.each(['running', 'stopped'])(
  'Redis goes back to a snapshot while two ingesters are %s',
  async (state) => {
    const server = await startRedis();
    const { send, forget, start, drained, expectOnly } = await deployment({ redisUrl: server.url });
    const members = [start(), start()];
    await send([...first, click('asked')]);
    await drained();
    await server.call('SAVE');
    await send(second);
    await forget('asked');
    await drained();
    if (state === 'stopped') await Promise.all(members.map((member) => member.stop()));
    await server.stop();
    await send(third);
    await server.start();
    if (state === 'stopped') members.push(start(), start());
    await drained();
    await send([click('asked'), click('b'), click('c')]);
    await waitFor('the rebuild', () => expectOnly([...events, click('b'), click('c')]).then(() => true));
    const rebuilds = await Promise.all(members.map((member) => member.metric('ingest_rebuilds_total')));
    expect(Math.max(...rebuilds)).toBeGreaterThan(0);
  },
);

test('a full Redis pauses ingest but not erasure; lost scripts and connections cost nothing', async () => {
  const server = await startRedis();
  const { store, send, forget, start, drained, expectOnly } = await deployment({ redisUrl: server.url });
  const ingest = start();
  await send([...first, click('asked')]);
  await drained();
  await server.call('CONFIG', 'SET', 'maxmemory', 1);
  await send(second);
  await waitFor('the pause', () => /out of memory/.test(ingest.status().detail));
  expect(await ingest.metric('ingest_paused')).toBe(1);
  await forget('asked');
  await waitFor('the erasure', async () => (await store.load(['asked'])).size === 0);
  await server.call('CONFIG', 'SET', 'maxmemory', 0);
  await drained();
  await server.call('SCRIPT', 'FLUSH');
  await send(third);
  await server.call('CLIENT', 'KILL', 'TYPE', 'normal');
  await waitFor('the rest', () => expectOnly(events).then(() => true));
  await waitFor('readiness', () => ingest.status().ready);
  expect(await ingest.metric('ingest_rebuilds_total')).toBe(0);
});

test('a stray record on the profiles topic is not restored', async () => {
  const { kafka, topics, send, start, drained, inRedis } = await deployment();
  await kafka.send([{ topic: topics.profiles, key: 'stray', value: Buffer.from('hello') }]);
  await send([click('a')]);
  start();
  await drained();
  expect([...(await inRedis()).keys()]).toEqual(['a']);
});

test('a rebuild heeds a tombstone that reaches its profile or names no reach, but not a late one', async () => {
  const { kafka, redis, settings, topics, send, start, drained, inRedis } = await deployment();
  const began = Date.now();
  await send(['kept', 'expired', 'bare'].map((cookieId) => click(cookieId)));
  const before = start();
  await drained();
  await before.stop();
  await kafka.send([
    profileTombstone(topics.profiles, 'kept', began - 1),
    profileTombstone(topics.profiles, 'expired', Date.now()),
    { topic: topics.profiles, key: 'bare', value: null },
  ]);
  await redis.del(await redis.keys(`${settings.prefix}:*`));
  const after = start();
  await waitFor('the rebuild', () => after.status().ready);
  expect([...(await inRedis()).keys()]).toEqual(['kept']);
});

test('Redis that is ahead of a replaced topic stops ingest with advice', async () => {
  const { redis, settings, topics, start } = await deployment();
  await redis.hset(`${settings.prefix}:{7}:marks`, `${topics.events}:1`, 500);
  await expect(start().done).rejects.toThrow(/deleted or replaced.*--input-topics/);
});

test('a Cluster holds a fair share on each node, and gets back a node that lost its data', async () => {
  const cluster = await startRedisCluster();
  const { send, start, expectOnly } = await deployment({ redisUrl: cluster.url, redisCluster: true });
  start();
  start();
  await send(first);
  await expectOnly(first);
  const sizes = (await Promise.all(cluster.nodes.map((node) => node.call('DBSIZE')))) as number[];
  expect(Math.min(...sizes)).toBeGreaterThan(Math.max(...sizes) / 2);
  await cluster.nodes[1].stop();
  await send([...second, ...third]);
  await cluster.nodes[1].start();
  await waitFor('the rebuild', () => expectOnly(events).then(() => true));
});

test('ingest follows a Sentinel failover', async () => {
  const { master, replica, sentinel, address } = await startRedisSentinel();
  const { send, start, drained, expectOnly } = await deployment({ redisSentinels: address });
  start();
  await send(first);
  await drained();
  await waitFor('a failover', () => sentinel.call('SENTINEL', 'FAILOVER', 'mymaster'));
  await waitFor('the promotion', async () => /role:master/.test(String(await replica.call('INFO'))));
  await master.stop();
  await send([...second, ...third]);
  await waitFor('the rest', () => expectOnly(events).then(() => true));
  expect(await replica.call('DBSIZE')).toBeGreaterThan(128);
});

test('TLS and a password work, and each mistake gets its own advice', async () => {
  const { certFile, keyFile } = await selfSignedCertificate();
  const port = await freePort();
  const tls = [
    `tls-port ${port}`,
    `tls-cert-file ${certFile}`,
    `tls-key-file ${keyFile}`,
    'tls-auth-clients no',
  ];
  const server = await startRedis({ config: [...tls, 'requirepass p@ss/w:rd'] });
  const redisUrl = `rediss://:${encodeURIComponent('p@ss/w:rd')}@${HOST}:${port}/2`;
  const { send, start, expectOnly } = await deployment({ redisUrl, redisCaFile: certFile });
  start();
  await send([click('a')]);
  await expectOnly([click('a')]);

  const connect = (flags: object) => connectRedis(connectionSettings({ redisUrl, ...flags }));
  await expect(connect({})).rejects.toThrow(/certificate.*--redis-ca-file/);
  await expect(connect({ redisCaFile: certFile, redisPassword: 'wrong' })).rejects.toThrow(
    /--redis-password/,
  );
  await expect(connect({ redisUrl: server.url })).rejects.toThrow(/--redis-password/);
  const asCluster = { redisUrl: server.url, redisPassword: 'p@ss/w:rd', redisCluster: true };
  await expect(connect(asCluster)).rejects.toThrow(/--redis-cluster/);
  await server.stop();
  await expect(connect({})).rejects.toThrow(/^cannot reach Redis at 127.0.0.1:\d+: connect ECONNREFUSED/);
});
