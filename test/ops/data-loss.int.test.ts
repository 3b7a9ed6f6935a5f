import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { evictionFindings, topicFindings } from '../../src/stream/data-loss.js';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import type { Kafka } from '../../src/stream/kafka/kafka.js';
import { specsByTopic } from '../../src/stream/kafka/topics.js';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { runCli, tempFolder } from '../support/cli.js';
import { connectionSettings } from '../support/kafka.js';
import { startRedis } from '../support/services.js';

let kafka: Kafka;
beforeAll(async () => void (kafka = await connectKafka(connectionSettings())));
afterAll(() => kafka.close());

/** Makes one of a new deployment's topics, with these settings in place of ours. */
async function createWith(name: string, config: object, settings = connectionSettings({ partitions: 1 })) {
  const spec = specsByTopic(settings).get(`${settings.prefix}.${name}`)!;
  await kafka.ensureTopics([{ ...spec, config: { ...spec.config, ...config } }]);
  return spec;
}

test.each([
  ['control', {}, []],
  ['control', { 'cleanup.policy': 'compact,delete' }, ['fail cleanup.policy']],
  ['control', { 'cleanup.policy': 'compact,delete', 'retention.ms': '-1' }, []],
  ['control', { 'cleanup.policy': 'delete', 'retention.ms': '-1' }, ['fail cleanup.policy']],
  ['profiles', { 'delete.retention.ms': '60000' }, ['fail delete.retention.ms']],
  ['profiles', { 'delete.retention.ms': '86400000' }, ['warn delete.retention.ms']],
  ['matches', { 'max.compaction.lag.ms': '9223372036854775807' }, ['warn max.compaction.lag.ms']],
  ['events', { 'cleanup.policy': 'compact,delete' }, ['fail cleanup.policy']],
  ['events', { 'max.message.bytes': '1000' }, ['fail max.message.bytes']],
])('the %s topic with %j has the findings %j', async (name, config, expected) => {
  const spec = await createWith(name, config);
  const findings = await topicFindings(kafka, spec.topic, spec);
  expect(findings.map(({ level, text }) => `${level} ${text.split(' ')[0]}`)).toEqual(expected);
});

test('a Redis that evicts only keys that expire will do, and so will one that hides its policy', async () => {
  const server = await startRedis({ config: ['maxmemory-policy volatile-lru'] });
  const redis = await connectRedis(connectionSettings({ redisUrl: server.url }));
  onTestFinished(() => redis.disconnect());
  expect(await evictionFindings(redis)).toEqual([]);
  await server.call('ACL', 'SETUSER', 'default', '-info');
  expect(await evictionFindings(redis)).toMatchObject([{ level: 'warn' }]);
});

test('run and backfill refuse what doctor fails, and write nothing', async () => {
  const settings = connectionSettings({ partitions: 1 });
  for (const name of ['control', 'travellers'])
    await createWith(name, { 'cleanup.policy': 'delete' }, settings);
  const redis = await startRedis({ config: ['maxmemory-policy allkeys-lru'] });
  const events = join(tempFolder(), 'events.jsonl');
  writeFileSync(events, '{"cookieId":"a","timestamp":"2025-03-01T09:30:00Z"}\n');
  const env = {
    TRIPSTITCH_PREFIX: settings.prefix,
    TRIPSTITCH_REDIS_URL: redis.url,
    TRIPSTITCH_HTTP_PORT: '0',
    TRIPSTITCH_NATIVE: 'false',
  };
  const [doctor, ...refusals] = await Promise.all(
    [['doctor'], ['run'], ['backfill', events]].map((args) => runCli(args, { env })),
  );
  const failures = doctor.stdout.match(/(?<=^fail +)\S.*/gm)!;
  expect(failures.join('\n')).toMatch(
    /control: cleanup.policy.*\n.*travellers: cleanup.policy.*\n.*noeviction$/,
  );
  for (const refusal of refusals)
    expect(refusal).toMatchObject({ code: 1, stderr: `error: ${failures.join('. ')}\n` });
  const [end] = await kafka.offsets([`${settings.prefix}.events`], 'end');
  expect([await redis.call('DBSIZE'), end.offset]).toEqual([0, 0n]);
});
