import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { refuseOtherSecret } from '../../src/stream/ingest/secret-check.js';
import { findSecret, recordSecret, secretUnder } from '../../src/stream/secret.js';
import { runCli, startCli, tempFolder } from '../support/cli.js';
import { compacted, readTopic } from '../support/kafka.js';
import { waitFor } from '../support/wait.js';
import { click, deployment } from './harness.js';

const QUICK = { TRIPSTITCH_NATIVE: 'false', TRIPSTITCH_HTTP_PORT: '0', TRIPSTITCH_INGEST_THREADS: '1' };

function produceArgs() {
  const [events, labels] = ['events.jsonl', 'labels.csv'].map((name) => join(tempFolder(), name));
  writeFileSync(events, JSON.stringify(click('a')));
  writeFileSync(labels, 'cookieId,userKey\na,member-1\n');
  return ['produce', events, '--labels', labels];
}

test('labels that produce sends meet the same ids as live user ids, under a secret of its own making', async () => {
  const { kafka, topics, settings, env, send, drained, inRedis } = await deployment();
  // Producers may start first, and that does not make a deployment an old one.
  await send([click('a', { userId: 'member-1' })]);
  expect((await runCli(produceArgs(), { env })).code).toBe(0);
  const service = startCli(['run', '--role', 'ingest'], { env: { ...env, ...QUICK } });
  await drained();
  await service.stop();

  const secret = secretUnder(await findSecret(kafka, settings), settings);
  expect(secret).toHaveLength(64);
  expect([...(await inRedis()).get('a')!.bags.login!]).toEqual([[hashUserId('member-1', secret), 2]]);
  const raw = (await readTopic(kafka, topics.events)).filter(({ value }) => value!.includes('member-1'));
  expect(raw).toHaveLength(1);
  expect(await readTopic(kafka, topics.deadLetters)).toEqual([]);
});

test('processes that start at once agree on one secret, and it outlasts compaction', async () => {
  const { kafka, topics, settings } = await deployment();
  const records = await Promise.all([1, 2, 3, 4].map(() => recordSecret(kafka, settings, 'new')));
  expect(new Set(records.map(({ secret }) => secret)).size).toBe(1);
  expect([...(await compacted(kafka, topics.control)).keys()]).toEqual([`secret:${records[0].salt}`]);
});

test("the user's secret is not stored, and run, produce and doctor refuse another", async () => {
  const { kafka, topics, settings, env } = await deployment();
  await recordSecret(kafka, { ...settings, userKeySecret: 'my-own' }, 'new');
  const other = { env: { ...env, ...QUICK, TRIPSTITCH_USER_KEY_SECRET: 'another' } };
  for (const args of [['run', '--role', 'trainer'], produceArgs(), ['doctor']]) {
    const { code, stdout, stderr } = await runCli(args, other);
    expect([code > 0, stdout + stderr]).toEqual([true, expect.stringContaining('another user-key secret')]);
  }
  expect(await readTopic(kafka, topics.events)).toEqual([]);
  const stored = await readTopic(kafka, topics.control);
  expect(stored.map(({ value }) => value!.includes('my-own'))).toEqual([false]);
});

test('a deployment that has no record is known by its hashes, which show up a wrong secret', async () => {
  const { kafka, redis, settings, start, send, drained } = await deployment();
  start({ userKeySecret: 'then' });
  await send([click('a', { userId: 'ann' }), click('b', { userId: 'bob' }), click('c')]);
  await drained();
  expect(await findSecret(kafka, settings)).toBe('unrecorded');
  const check = (userKeySecret?: string) => refuseOtherSecret(kafka, redis, { ...settings, userKeySecret });
  await expect(check()).rejects.toThrow(/other hashes/);
  await expect(check('now')).rejects.toThrow(/other hashes/);
  await expect(check('then')).resolves.toBeUndefined();
});

test('only ingest records the secret of an old deployment, and a role that had another then stops', async () => {
  const { kafka, settings, env, start, send, drained } = await deployment();
  const old = start();
  await send([click('a')]);
  await drained();
  await old.stop();
  const quick = { env: { ...env, ...QUICK } };
  const trainer = startCli(['run', '--role', 'trainer', '--user-key-secret', 'mistaken'], quick);
  await waitFor('the trainer', () => trainer.stdout().includes('"started"'));
  expect(await findSecret(kafka, settings)).toBe('unrecorded');

  const ingest = startCli(['run', '--role', 'ingest'], quick);
  const { stdout, stderr } = await trainer.finished;
  expect(stdout + stderr).toContain('was made with no secret');
  await waitFor('the warning', () => ingest.stdout().includes('public key'));
  await ingest.stop();
  expect(await runCli(['doctor'], quick)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/warn {2}Secret: .*public key/),
  });
});
