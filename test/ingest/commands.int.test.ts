import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { resolveInputSettings } from '../../src/input/sources/reader.js';
import { sendFile } from '../../src/stream/ingest/send-file.js';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { createOutputEncoder, type MatchEvent } from '../../src/stream/kafka/records/output.js';
import { isHeld } from '../../src/stream/redis/holds.js';
import { runCli, startCli, tempFolder } from '../support/cli.js';
import { connectionSettings } from '../support/kafka.js';
import { freePort, HOST, startRedis } from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { click, deployment, TIME } from './harness.js';

function file(name: string, lines: (object | string)[]) {
  const path = join(tempFolder(), name);
  writeFileSync(
    path,
    lines.map((line) => (typeof line === 'string' ? line : JSON.stringify(line))).join('\n'),
  );
  return path;
}

test.each(['json', 'avro'])(
  'produce sends %s with labels, to a deployment set to another source',
  async (format) => {
    const { start, drained, onTopic, env } = await deployment();
    start({ source: 'snowplow', userKeySecret: 'mine' });
    const identify = {
      type: 'identify',
      anonymousId: 'c',
      userId: 'carol',
      timestamp: '2025-03-01T00:00:00Z',
    };
    const events = file('events.jsonl', [
      click('a'),
      '{broken',
      click('a'),
      click('b'),
      click('c'),
      identify,
    ]);
    const labels = file('labels.csv', ['cookieId,userKey', 'a,ann', 'b,bob', 'b,bea', 'absent,zed']);
    const { code, stdout, stderr } = await runCli(
      ['produce', events, '--labels', labels, '--format', format, '--user-key-secret', 'mine'],
      { env },
    );
    expect([code, stdout]).toEqual([0, 'Sent 6 records.\n']);
    expect(stderr).toMatch(/invalid_json.*line 2/);
    await drained();
    const found = [...(await onTopic())].map(([id, { events: count, bags }]) => [
      id,
      [count, Object.fromEntries(bags.login!)],
    ]);
    expect(Object.fromEntries(found)).toEqual({
      a: [2, { [hashUserId('ann', 'mine')]: 2 }],
      b: [1, { [hashUserId('bob', 'mine')]: 1, [hashUserId('bea', 'mine')]: 0 }],
      c: [1, { [hashUserId('carol', 'mine')]: 0 }],
    });
  },
);

test('what produce sends again after a lost answer counts once', async () => {
  const { kafka, settings, start, expectOnly } = await deployment();
  const events = [click('a'), click('a'), click('b')];
  const twice = { ...kafka, send: (records) => kafka.send([...records, ...records]) };
  const options = { path: file('events.jsonl', events), format: 'json', onProgress() {} } as const;
  await sendFile(twice, { ...settings, ...resolveInputSettings({}) }, options);
  start();
  await expectOnly(events);
});

test('backfill holds publishing until all is ingested, and a second run adds nothing', async () => {
  const { redis, settings, start, expectOnly, env } = await deployment();
  const events = [click('a'), click('a'), click('b', { timestamp: TIME + 1 })];
  const args = ['backfill', file('1.jsonl', events.slice(0, 2)), file('2.jsonl', events.slice(2))];
  const backfill = startCli(args, { env });
  await waitFor('the wait for ingest', () => backfill.stderr().includes('Waiting for ingest'));
  expect(await isHeld(redis, settings.prefix)).toBe(true);
  start();
  expect((await backfill.finished).stdout).toMatch(/^Loaded 3 records/);
  expect(await isHeld(redis, settings.prefix)).toBe(false);
  expect((await runCli(args, { env })).code).toBe(0);
  await expectOnly(events);
});

test('tail prints Avro, JSON and tombstones', async () => {
  const { kafka, settings, topics, env } = await deployment({ partitions: 1 });
  const match: MatchEvent = {
    ...{
      matchId: 'm',
      type: 'match',
      cookieId: 'a',
      matchedCookieId: 'b',
      probability: 0.9,
      source: 'model',
      basis: 'behaviour',
    },
    ...{ verified: true, revision: 1, modelVersion: 'v', eventTime: TIME },
    evidence: [{ feature: 'trip', text: 'The same trip', contribution: 2.5 }],
  };
  const asJson = await createOutputEncoder({ ...settings, outputFormat: 'json' });
  await kafka.send([(await createOutputEncoder(settings)).match(match), asJson.match(match)]);
  const tail = startCli(['tail'], { env });
  await waitFor('what was there', () => tail.stdout().split('\n').length === 3);
  await kafka.send([{ topic: topics.matches, key: 'm', value: null }]);
  await waitFor('what came later', () => tail.stdout().includes('tombstone'));
  const { stdout } = await tail.stop();
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([match, match, { matchId: 'm', type: 'tombstone' }]);
  expect(await runCli(['tail', '--exit'], { env })).toMatchObject({ code: 0, stdout });
});

test('doctor passes a sound deployment, and says how to mend a broken one', async () => {
  const { env } = await deployment();
  const quick = { TRIPSTITCH_NATIVE: 'false' };
  const sound = await runCli(['doctor'], { env: { ...env, ...quick } });
  expect(sound.stdout).toMatch(
    /^ok {4}Kafka.*ok {4}Redis: 0 profiles.*warn {2}Model: none yet.*warn {2}faiss-node/s,
  );
  expect(sound.code).toBe(0);

  const settings = connectionSettings();
  const kafka = await connectKafka(settings);
  await kafka.ensureTopics([{ topic: `${settings.prefix}.profiles`, partitions: 1, config: {} }]);
  await kafka.close();
  const redis = await startRedis({ config: ['maxmemory-policy allkeys-lru'] });
  const flags = ['--prefix', settings.prefix, '--redis-url', redis.url, '--model', tempFolder()];
  const broken = await runCli(['doctor', ...flags], { env: quick });
  expect(broken.stdout).toMatch(
    /fail .*profiles: cleanup.policy is delete.*fail .*noeviction.*fail {2}Model/s,
  );
  expect(broken.code).toBe(1);

  const nowhere = `${HOST}:${await freePort()}`;
  const down = await runCli(['doctor', '--kafka-brokers', nowhere, '--redis-url', `redis://${nowhere}`], {
    env: quick,
  });
  expect(down.stdout).toMatch(/^fail {2}Kafka: cannot reach.*services:up.*\nfail {2}Redis: cannot reach/);
});

test('run ingests on worker threads, reports their metrics, and commits on SIGTERM', async () => {
  const { send, expectOnly, env } = await deployment();
  const port = await freePort();
  const events = Array.from({ length: 30 }, (_, index) => click(`cookie${index % 7}`));
  const service = startCli(['run', '--role', 'ingest', '--http-port', String(port)], { env });
  const get = (path: string) => fetch(`http://${HOST}:${port}${path}`);
  await waitFor('readiness', async () => (await get('/readyz')).ok);
  await send([...events, null]);
  await waitFor('the metrics', async () =>
    /dead_letters_total\{reason="empty_record"\} 1/.test(await (await get('/metrics')).text()),
  );
  await expectOnly(events);
  const { code, stdout } = await service.stop();
  expect(code).toBe(0);
  expect(stdout).toMatch(/dead letter \(empty_record\)/);
});
