import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { whyFewLinks } from '../../src/training/describe.js';
import { readModel, writeModel } from '../../src/training/folder.js';
import type { Model } from '../../src/training/model.js';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { whileHolding } from '../../src/stream/redis/holds.js';
import { ModelStore } from '../../src/stream/redis/model-store.js';
import { withCurrent, withModel } from '../../src/stream/catalogue.js';
import { judgeRefit } from '../../src/stream/trainer/promotion.js';
import { createPipeline, type Pipeline } from '../faults/pipeline.js';
import { history, inspect } from '../faults/verifier.js';
import { createWorkload, type Workload } from '../faults/workload.js';
import { tempFolder } from '../support/cli.js';
import { TRAINING_MS, waitFor } from '../support/wait.js';

let workload: Workload;
beforeAll(async () => {
  workload = await createWorkload(7, 150);
});

async function storeOf({ settings }: Pipeline) {
  const redis = await connectRedis(settings);
  onTestFinished(() => redis.disconnect());
  const store = new ModelStore(redis, settings.prefix);
  /** Makes it current. With `stored`, that is what Redis holds under its name. */
  const promote = (model: Model, stored: { version: string } = model) =>
    store.update((catalogue) => withCurrent(withModel(catalogue, model, ''), model.version), {
      model: stored,
    });
  return { redis, store, promote };
}

const settled = (pipeline: Pipeline) =>
  pipeline.drained().then(() => waitFor('consistent output', () => inspect(pipeline), 30_000));

test('swaps, bad models, rollback and a loss of all models cause no restart and change no id', async () => {
  const pipeline = await createPipeline();
  const { redis, store, promote } = await storeOf(pipeline);
  const { model } = workload;
  expect((await pipeline.cli('models', 'import', workload.modelFolder)).code).toBe(0);
  await pipeline.send(workload.events);
  pipeline.start('ingest');
  const matcher = pipeline.start('matcher');
  const before = await settled(pipeline);

  await promote({ ...model, version: 'second' });
  await matcher.until('cookies_scored_total{reason="model"}', (cookies) => cookies >= before.ids.size);
  for (const [version, stored, message] of [
    ['torn', { version: 'torn', format: 1 }, 'damaged'],
    ['future', { ...model, version: 'future', format: 99 }, 'upgrade tripstitch'],
  ] as const) {
    await promote({ ...model, version }, stored);
    await waitFor('the alert', () => matcher.stdout().includes(message));
    expect([
      await matcher.metric('model_rejected'),
      await matcher.metric('model_info{version="second"'),
    ]).toEqual([1, 1]);
  }
  const latecomer = pipeline.start('matcher');
  await latecomer.until('model_info{version="second"');
  await latecomer.stop();

  expect((await pipeline.cli('models', 'pin', 'second')).code).toBe(0);
  await matcher.until('model_rejected', (value) => value === 0);
  expect(await pipeline.cli('models', 'pin', 'nonsense')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: there is no model "nonsense".*\n$/),
  });
  await promote(model);
  await matcher.until(`model_info{version="${model.version}"`);
  expect((await pipeline.cli('models', 'rollback')).stdout).toContain('Went back to second');
  await matcher.until('model_info{version="second"');
  expect((await pipeline.cli('models')).stdout).toMatch(/^second +pinned/m);

  await redis.del(`${pipeline.settings.prefix}:{models}`);
  await waitFor('the model to be restored', async () => (await store.catalogue()).current === 'second');
  const folder = tempFolder();
  await pipeline.cli('models', 'export', folder);
  expect(await readModel(folder)).toEqual({ ...model, version: 'second' });
  const after = await settled(pipeline);
  expect([after.ids, after.records, await matcher.metric('model_swaps_total')]).toEqual([
    before.ids,
    before.records,
    3,
  ]);
});

test('nothing is published by a shadow, by an unverified model unless asked, or during a backfill', async () => {
  const pipeline = await createPipeline();
  const { redis, promote } = await storeOf(pipeline);
  const written = async () =>
    (
      await pipeline.kafka.offsets(
        [pipeline.topics.shortlists, pipeline.topics.matches, pipeline.topics.travellers],
        'end',
      )
    ).filter(({ offset }) => offset > 0n);
  const unverified = tempFolder();
  await writeModel(unverified, { ...workload.model, version: 'unverified', verified: false });
  await pipeline.send(workload.events);
  const [cautious, shadow] = [
    pipeline.start('all', { model: unverified }),
    pipeline.start('matcher', { model: workload.modelFolder, shadow: true, pool: 'memory' }),
  ];
  await shadow.until('published_pairs', (pairs) => pairs === workload.unruled.pairs.size);
  await cautious.until('waiting_cookies', (cookies) => cookies === workload.unruled.profiles.size);
  expect((await cautious.ask('/readyz')).body.matcher.detail).toContain('--publish-unverified');
  await Promise.all([cautious.stop(), shadow.stop()]);
  expect(await written()).toEqual([]);

  await promote(await readModel(unverified));
  const bold = await whileHolding(redis, pipeline.settings.prefix, async () => {
    const node = pipeline.start('matcher', { publishUnverified: true });
    await node.until('model_loaded');
    await node.until('waiting_oldest_seconds', (seconds) => seconds > 1);
    expect([await node.metric('publishing_held{reason="backfill"}'), await written()]).toEqual([1, []]);
    return node;
  });
  // The matcher has put its flag on the control topic, which counts as input until ingest has read it.
  pipeline.start('ingest');
  const flags = async () =>
    new Set([...(await settled(pipeline)).pairs.values()].map(({ verified }) => verified));
  expect(await flags()).toEqual(new Set([false]));
  // Held until all were scored, each pair was published once and for all.
  expect(await history(pipeline, pipeline.topics.matches)).toHaveLength(workload.unruled.pairs.size);

  await promote(workload.model);
  await bold.until('cookies_scored_total{reason="model"}');
  expect(await flags()).toEqual(new Set([true]));
});

test("a precision out of the model's reach is told in the words of match, and not reported as met", async () => {
  const settings = { precision: 0.9999 };
  const words = whyFewLinks(workload.model, settings)!;
  expect(words).toContain("can't support a precision");
  const node = (await createPipeline({ model: workload.modelFolder, ...settings })).start('matcher');
  await node.until('model_links_nothing');
  await waitFor('the warning', () => node.stdout().includes(words));
  expect((await node.ask('/readyz')).body.matcher.detail).toContain(words);
  expect((await node.ask('/v1/status')).body.warning).toBe(words);
  expect(await node.metric('model_quality{measure="precision"}')).toBe(0);
});

/** Passes traffic on to Redis, but stops half way through the first model that is written. */
async function cuttingProxy(redisUrl: string) {
  const { hostname, port } = new URL(redisUrl);
  const server = createServer((client) => {
    const upstream = connect(Number(port), hostname);
    for (const socket of [client, upstream])
      socket.on('error', () => {}).on('close', () => [client.destroy(), upstream.destroy()]);
    upstream.pipe(client);
    client.on('data', (bytes) => {
      const at = bytes.indexOf('"importance"');
      upstream.write(at < 0 ? bytes : bytes.subarray(0, at));
      if (at >= 0) server.emit('cut', client.pause());
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return {
    url: `redis://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut: () => once(server, 'cut'),
  };
}

test('a trainer that is killed in mid-publish leaves no trace, and the next one respects a pin', async () => {
  const pipeline = await createPipeline({ siameseBudgetMs: 0 });
  const { store, promote } = await storeOf(pipeline);
  await promote({ ...workload.model, version: 'pinned' });
  const before = await store.update((catalogue) => ({ ...catalogue, pinned: true }));
  await pipeline.send(workload.events);
  pipeline.start('ingest');
  await pipeline.ingested();

  const proxy = await cuttingProxy(pipeline.settings.redisUrl);
  for (let kills = process.env.FAULTS === 'long' ? 20 : 1; kills > 0; kills--) {
    const doomed = pipeline.start('trainer', { redisUrl: proxy.url });
    await proxy.cut();
    await doomed.stop('SIGKILL');
    expect(await store.catalogue()).toEqual(before);
  }
  await pipeline.start('trainer').until('refits_total{outcome="pinned"}', Boolean, TRAINING_MS);
  const after = await store.catalogue();
  expect([after.current, after.models.map(({ version }) => version)]).toEqual([
    'pinned',
    [workload.model.version, 'pinned'],
  ]);
  await expect(store.update((catalogue) => catalogue, { holder: 'a former trainer' })).rejects.toThrow(
    'lease',
  );
}, 900_000);

test('a refit is promoted only if it is clearly better, or as good as a stale model', async () => {
  const profiles = [...workload.unruled.profiles.values()];
  const judge = async (candidate: object, current?: object, options = {}) => {
    const [next, before] = [candidate, current].map(
      (changes, at) =>
        changes && { model: { ...workload.model, version: `v${at}`, ...changes }, cookies: 100, ...changes },
    );
    return (await judgeRefit(next!, before, profiles, { maxTravellerCookies: 25, ...options })).outcome;
  };
  const [timid, old, unverified] = [
    { threshold: 1 },
    { trainedAt: '2020-01-01T00:00:00Z' },
    { verified: false },
  ];
  expect([await judge(timid), await judge({}, timid), await judge(timid, old)]).toEqual([
    'promoted',
    'promoted',
    'worse',
  ]);
  expect([await judge({}, {}), await judge({}, old)]).toEqual(['no_better', 'promoted']);
  expect([await judge(unverified, timid), await judge(timid, unverified)]).toEqual(['worse', 'promoted']);

  // Unverified models go by their own F1, which lets it be set.
  const scoring = (f1: number, cookies = 100) => ({ ...unverified, quality: { f1 }, cookies });
  const against = (candidate: object) => judge(candidate, scoring(0.6));
  expect(await Promise.all([0.4, 0.61, 0.8].map((f1) => against(scoring(f1))))).toEqual([
    'worse',
    'no_better',
    'promoted',
  ]);
  expect([await against(scoring(0.6, 140)), await against(scoring(0.59, 150))]).toEqual([
    'no_better',
    'promoted',
  ]);
  const reaching = { ...scoring(0.5), curve: [{ threshold: 0.9, precision: 1, recall: 0.1, f1: 0.2 }] };
  expect(await judge({ ...scoring(0.9), curve: [] }, reaching, { precision: 0.95 })).toBe('worse');
});
