// Follows docs/go-live.md. The steps build on each other.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, expect, test } from 'vitest';
import { createStateClient } from '../../src/cli/state-client.js';
import { validitiesOf } from '../../src/engine/history.js';
import { openFolder } from '../../src/batch/state/folder.js';
import { decodeTraveller } from '../../src/index.js';
import { topicSpecs } from '../../src/stream/kafka/topics.js';
import { restore } from '../../src/stream/portable/restore.js';
import { snapshot } from '../../src/stream/portable/snapshot.js';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { ProfileStore } from '../../src/stream/redis/profile-store.js';
import { writeModel } from '../../src/training/folder.js';
import { fixture, restoreState } from '../compatibility/fixture.js';
import { createPipeline, type Node, type Pipeline } from '../faults/pipeline.js';
import { ROOT, runCli, tempFolder } from '../support/cli.js';
import { compacted, readTopic } from '../support/kafka.js';
import { matchInProcess, rowsIn } from '../support/match.js';
import { waitFor } from '../support/wait.js';
import { background, smallModel, visit } from '../support/world.js';

const cwd = tempFolder();
const at = (name: string) => join(cwd, name);
const page = readFileSync(join(ROOT, 'docs/go-live.md'), 'utf8');
const commands = [...page.matchAll(/^tripstitch (.+)$/gm)].map(([, line]) => line.split(' '));

const pipelines: Pipeline[] = [];
async function deployment() {
  const pipeline = await createPipeline({ partitions: 2, userKeySecret: undefined }, { keep: true });
  return pipelines[pipelines.push(pipeline) - 1];
}
const first = await deployment();
const redis = await connectRedis(first.settings);
afterAll(async () => {
  redis.disconnect();
  await Promise.all(pipelines.map((pipeline) => pipeline.close()));
});
const direct = ({ kafka, settings }: Pipeline) => ({ kafka, redis, settings });

/** Runs the page's next command, on this deployment. A model is given, to save the time of training one. */
async function follow(name: string, { settings }: Pipeline, ...more: string[]) {
  const words = commands.shift()!.map((word) => (word === 'second' ? settings.prefix : word));
  expect(words[0]).toBe(name);
  const env = { TRIPSTITCH_PREFIX: settings.prefix, TRIPSTITCH_OUTPUT_FORMAT: 'json' };
  const result = await runCli([...words, ...(name === 'match' ? ['--model', 'model'] : []), ...more], {
    cwd,
    env,
  });
  expect(result).toMatchObject({ code: 0 });
}

const idsIn = (out: string) => new Map(rowsIn(out, 'travellers').map(([cookieId, id]) => [cookieId, id]));
async function published({ kafka, topics }: Pipeline) {
  const records = [...(await compacted(kafka, topics.travellers))];
  return new Map(records.map(([cookieId, record]) => [cookieId, decodeTraveller(record)!]));
}
const idsOn = async (pipeline: Pipeline) =>
  new Map([...(await published(pipeline))].map(([cookieId, { travellerId }]) => [cookieId, travellerId]));

const refusal = (cookieId: string) => ({
  cookieId,
  timestamp: Date.UTC(2025, 1),
  consent: false,
  consentRule: 'latest',
});

/** Sends events of cookies that must stay out, and of one whose login must join it to another. */
async function expectRecordKept(pipeline: Pipeline, service: Node, barred: string[], newcomer: string) {
  const late = barred.flatMap((cookieId) => visit(9, cookieId, { timestamp: Date.UTC(2025, 2) }));
  await pipeline.send([...late, ...visit(10, newcomer, { userKey: 'ann' })]);
  await pipeline.drained();
  const ids = await idsOn(pipeline);
  expect(barred.filter((cookieId) => ids.has(cookieId))).toEqual([]);
  expect(ids.get(newcomer)).toBe(ids.get('signed-in'));
  expect(ids.get('ruled-1')).toBe(ids.get('ruled-2'));
  expect((await service.ask('/v1/status')).body.model.threshold).toBe(0.7);
  const { entries } = (await service.ask('/v1/audit')).body;
  expect(entries.map(({ action }) => action)).toEqual(expect.arrayContaining(['link', 'forget']));
  ids.delete(newcomer);
  return ids;
}

let service: Node;

test('a state becomes a service that is already running, with its ids, history, rulings, erasures and consent', async () => {
  const crowd = background();
  const few = new Set([...new Set(crowd.map(({ cookieId }) => cookieId))].slice(0, 150));
  const events = [
    ...crowd.filter(({ cookieId }) => few.has(cookieId)),
    ...visit(1, 'signed-in', { userKey: 'ann' }),
    ...['ruled-1', 'ruled-2', 'erased', 'leaving', 'refuser'].flatMap((cookieId, person) =>
      visit(2 + person, cookieId),
    ),
    refusal('refuser'),
  ];
  mkdirSync(at('exports'));
  const lines = events.map((event: any) => JSON.stringify({ ...event, town: event.city }));
  writeFileSync(at('exports/month.jsonl'), lines.join('\n'));
  await writeModel(at('model'), await smallModel(crowd));
  service = first.start('all');
  await follow('match', first, '--threshold', '0.7');
  const client = createStateClient(at('state'), undefined);
  await client('link', { cookieId: 'ruled-1', otherCookieId: 'ruled-2' });
  await client('forget', { cookieId: 'erased' });
  const before = idsIn((await matchInProcess([], undefined, { state: at('state') })).out);

  await service.until('ready');
  await follow('restore', first);
  expect(commands.shift()).toEqual(['run']);
  await waitFor(
    'the model',
    async () => (await service.ask('/v1/status').catch(() => undefined))?.body.model,
  );
  expect(service.stdout()).toContain('paused for a restore');
  expect(await expectRecordKept(first, service, ['erased', 'refuser'], 'newcomer')).toEqual(before);
  const held = (await (await openFolder(at('state'))).allCookies()).find(
    ({ cookieId }) => cookieId === 'ruled-2',
  )!;
  expect(held.history).toHaveLength(2);
  expect((await published(first)).get('ruled-2')!.history).toEqual(validitiesOf(held.history!));
  const resolved = async (cookieId: string) =>
    (await service.ask('/v1/resolve', { events: visit(2, cookieId, { timestamp: Date.UTC(2025, 2) }) })).body
      .travellerId;
  expect([await resolved('ruled-1'), await resolved('erased'), await resolved('refuser')]).toEqual([
    before.get('ruled-1'),
    null,
    null,
  ]);
  expect(await new ProfileStore(redis, first.settings.prefix).count()).toBeGreaterThan(before.size);
  const control = await readTopic(first.kafka, first.topics.control);
  expect(control.filter(({ value }) => /"(erased|refuser)"/.test(String(value)))).toEqual([]);
  expect(await readTopic(first.kafka, first.topics.deadLetters)).toEqual([]);
  await expect(restore(direct(first), at('state'))).rejects.toThrow(/has data/);
});

let second: Pipeline;

test('a snapshot brings a deployment back after Kafka and Redis are lost, even by a restore that was cut short', async () => {
  await service.ask('/v1/forget', { cookieId: 'leaving' });
  await first.send([...visit(11, 'later-refuser'), refusal('later-refuser') as any]);
  await first.drained();
  const before = await idsOn(first);
  await follow('snapshot', first);
  for (const file of ['state.json', 'cookies.avro'])
    expect(readFileSync(at(`backup/${file}`), 'latin1')).not.toMatch(/leaving|refuser/);

  await service.stop('SIGKILL');
  const admin = new kafkajs.Kafka({ brokers: [...first.settings.kafkaBrokers], logLevel: 0 }).admin();
  await admin.deleteTopics({ topics: topicSpecs(first.settings).map(({ topic }) => topic) });
  await admin.disconnect();
  await redis.del(await redis.keys(`${first.settings.prefix}:*`));

  second = await deployment();
  const send = async (records) => {
    await second.kafka.send(records);
    if (records[0]?.topic === second.topics.profiles) throw new Error('killed');
  };
  await expect(
    restore({ ...direct(second), kafka: { ...second.kafka, send } }, at('backup')),
  ).rejects.toThrow('killed');
  await expect(restore(direct(second), at('state'))).rejects.toThrow(/another state .* is unfinished/);
  service = second.start('all');
  await waitFor('the pause', () => service.stdout().includes('paused for a restore'));
  expect([(await service.ask('/healthz')).status, (await service.ask('/readyz')).status]).toEqual([200, 503]);
  await restore(direct(second), at('backup'));
  await waitFor(
    'the model',
    async () => (await service.ask('/v1/status').catch(() => undefined))?.body.model,
  );
  const barred = ['erased', 'refuser', 'leaving', 'later-refuser'];
  expect(await expectRecordKept(second, service, barred, 'another')).toEqual(before);

  const { out, notes } = await matchInProcess([], undefined, { state: at('backup') });
  expect(idsIn(out)).toEqual(before);
  expect(notes.join()).not.toContain('Training');
});

test('a rebuild by way of a snapshot keeps ids and erasures', async () => {
  await service.stop();
  const before = await idsOn(second);
  const third = await deployment();
  await follow('snapshot', second);
  await follow('match', second);
  await follow('restore', third);
  expect(commands.splice(0)).toEqual([['run', '--prefix', 'second', '--mapping', 'city=town']]);
  // These two are in no export.
  for (const cookieId of ['newcomer', 'another']) before.delete(cookieId);
  expect(await idsOn(third)).toEqual(before);
});

test('a state of release 0.1 goes there and back with its ids, and a snapshot replaces no other state', async () => {
  const [old, folder] = [await deployment(), at('old')];
  restoreState(folder);
  await restore(direct(old), folder);
  const { travellers } = fixture('second-state');
  expect(Object.fromEntries(await idsOn(old))).toEqual(travellers);
  await expect(snapshot(direct(old), at('backup'))).rejects.toThrow(/is not of this deployment/);
  await snapshot(direct(old), at('back'));
  expect(readFileSync(at('back/cookies.avro'), 'latin1')).not.toContain('raw-');
  const { threshold } = JSON.parse(fixture('second-model').text);
  const { out } = await matchInProcess([], undefined, { state: at('back') }, { threshold });
  expect(Object.fromEntries(idsIn(out))).toEqual(travellers);

  await createStateClient(at('back'), undefined)('forget', { cookieId: 'hashed' });
  await expect(snapshot(direct(old), at('back'))).rejects.toThrow(/erasures that the deployment lacks/);
});
