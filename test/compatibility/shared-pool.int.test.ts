// Today's service starts on the topics and Redis of a second release that kept its pool in Redis.
import { Redis } from 'ioredis';
import { afterAll, expect, test } from 'vitest';
import { decodeTraveller } from '../../src/index.js';
import { hashUserId } from '../../src/input/events/user-key.js';
import { compacted, readTopic } from '../support/kafka.js';
import { profilesInRedis } from '../support/profiles.js';
import { ProfileStore } from '../../src/stream/redis/profile-store.js';
import { restoreDeployment } from './deployment.js';
import { fixture } from './fixture.js';

const stored = fixture('second-deployment');
// That release linked from the model's own threshold.
const { threshold } = JSON.parse(fixture('second-model').text);
const pipeline = await restoreDeployment(stored, { pool: 'shared', threshold });
const { kafka, topics, settings } = pipeline;
const redis = new Redis(String(settings.redisUrl));
afterAll(async () => {
  redis.disconnect();
  await pipeline.close();
});
const ledgerKeys = async () =>
  (await redis.keys(`${settings.prefix}:*`)).filter((key) => /\}:(links|pool):/.test(key));
const ledgersBefore = await ledgerKeys();

const service = pipeline.start('matcher');
await service.until('ready');
const travellerOf = async (cookieId) =>
  (await service.ask(`/v1/cookie?cookieId=${cookieId}`)).body.travellerId;

test('a matcher that is upgraded before ingest finds a login that is stored as it came', async () => {
  const { body } = await service.ask('/v1/lookup', { login: 'raw-lee' });
  expect(body.cookieIds).toEqual(['early-1', 'early-2', 'oldest']);
});

test('every cookie keeps its traveller id, and no other is ever published', async () => {
  await pipeline.start('ingest').until('ready');
  await pipeline.drained();
  for (const [cookieId, travellerId] of Object.entries(stored.travellers))
    expect([cookieId, await travellerOf(cookieId)]).toEqual([cookieId, travellerId]);
  expect((await service.ask('/v1/cookie?cookieId=erased')).status).toBe(404);
  const fresh = (await readTopic(kafka, topics.travellers)).slice(stored.topics.travellers.length);
  const moves = fresh
    .map(decodeTraveller)
    .filter((one) => one?.travellerId !== stored.travellers[one?.cookieId ?? '']);
  expect(moves).toEqual([]);
});

test('its ledgers are deleted', async () => {
  expect(ledgersBefore.length).toBeGreaterThan(500);
  await expect.poll(ledgerKeys, { timeout: 60_000 }).toEqual([]);
});

test('no login stays stored as it came, and one that was held in both forms is one', async () => {
  const isRaw = (bytes) => /raw-|user-[0-9a-f]{8}/.test(bytes);
  const rawIn = async (topic) =>
    [...(await compacted(kafka, topic)).values()].filter(({ value }) => isRaw(value));
  for (const name of ['profiles', 'shortlists']) {
    expect(stored.topics[name].some(({ value }) => isRaw(value))).toBe(true);
    await expect.poll(() => rawIn(topics[name]), { timeout: 60_000 }).toEqual([]);
  }
  const profiles = await profilesInRedis(new ProfileStore(redis, settings.prefix));
  expect([...profiles.values()].flatMap(({ bags }) => [...(bags.login?.keys() ?? [])]).filter(isRaw)).toEqual(
    [],
  );
  expect([...profiles.get('both')!.bags.login!]).toEqual([[hashUserId('raw-noa'), 2]]);
});

test('its logins meet new ones, in either field', async () => {
  const timestamp = stored.latest + 1;
  await pipeline.send([
    { cookieId: 'by-id', timestamp, userId: 'raw-lee' },
    { cookieId: 'by-key', timestamp, userKey: 'raw-max' },
  ] as any);
  await expect
    .poll(() => Promise.all(['by-id', 'by-key'].map(travellerOf)), { timeout: 60_000 })
    .toEqual([stored.travellers.oldest, stored.travellers.hashed]);
});
