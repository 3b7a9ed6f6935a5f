// One deployment's life, in order: no model, too few labels, a first model, rulings, erasure, and a restart.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { decodeMatch } from '../../src/stream/kafka/records/output.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { createPipeline, type Node, type Pipeline } from '../faults/pipeline.js';
import { history, inspect, pairKey } from '../faults/verifier.js';
import { compacted, readTopic } from '../support/kafka.js';
import { TRAINING_MS, waitFor } from '../support/wait.js';

const { events, truth, labels } = simulate({ seed: 5, people: 200, days: 30, loginShare: 0.7 });
let pipeline: Pipeline;
let main: Node;

const settled = () =>
  pipeline.drained().then(() => waitFor('consistent output', () => inspect(pipeline), 30_000));
const modelPairs = async () =>
  [...(await settled()).pairs.values()].filter(({ source }) => source === 'model');

beforeAll(async () => {
  pipeline = await createPipeline({ siameseBudgetMs: 0 }, { keep: true });
  main = pipeline.start('all');
});
afterAll(() => pipeline.close());

test('with too few labels it keeps cookies waiting, and says why', async () => {
  await pipeline.send(events.slice(0, 100));
  await main.until('refits_total{outcome="too_few_labels"}');
  await main.until('waiting_cookies');
  const { status, body } =
    (await waitFor('readiness', () => main.ask('/readyz').then((reply) => reply.body.ok && reply))) || {};
  expect([status, body.matcher.detail]).toEqual([
    200,
    expect.stringContaining('waiting for the first model'),
  ]);
  expect(await main.metric('publishing_held{reason="no_model"}')).toBe(1);
  expect((await pipeline.cli('models')).stdout).toMatch(/No model yet[^]*too few labels/);
  expect(await history(pipeline, pipeline.topics.matches)).toEqual([]);
});

test('it trains once labels arrive, and matches the cookies that waited', async () => {
  await pipeline.send(events.slice(100));
  await main.until('model_loaded', Boolean, TRAINING_MS);
  await main.until('training_sample_cookies', (cookies) => cookies > 0.9 * truth.size, TRAINING_MS);
  await waitFor(
    'the refit to end',
    async () => (await main.ask('/readyz')).body.trainer.detail !== 'refitting',
    TRAINING_MS,
  );
  const { current } = JSON.parse((await pipeline.cli('models', 'list', '--json')).stdout);
  await main.until(`model_info{version="${current}"`);

  const pairs = await modelPairs();
  const right = pairs.filter(
    ({ cookieId, matchedCookieId }) => truth.get(cookieId) === truth.get(matchedCookieId),
  );
  expect(right.length).toBeGreaterThan(Math.max(10, pairs.length / 2));
  expect(pairs.filter(({ verified, evidence }) => !verified || evidence.length === 0)).toEqual([]);
  expect(await main.metric('waiting_cookies')).toBe(0);
  expect(await main.metric('time_to_match_seconds_count')).toBeGreaterThan(0);
  expect(await main.metric('travellers')).toBe(new Set((await settled()).ids.values()).size);
});

test('a later login confirms or refutes a match, and a refuted one is retracted', async () => {
  const [confirmed, ...others] = (await modelPairs()).filter(
    (pair) => labels.has(pair.matchedCookieId) && !labels.has(pair.cookieId),
  );
  const refuted = others.find(
    (pair) => labels.get(pair.matchedCookieId) !== labels.get(confirmed.matchedCookieId),
  );
  const before = {
    confirmed: await main.metric('live_pairs_total{outcome="confirmed"}'),
    refuted: await main.metric('live_pairs_total{outcome="refuted"}'),
  };
  const logIn = (cookieId: string, userKey?: string) => ({
    ...events.findLast((event) => event.cookieId === cookieId)!,
    userKey,
  });
  await pipeline.send([
    logIn(confirmed.cookieId, labels.get(confirmed.matchedCookieId)),
    logIn(refuted.cookieId, 'somebody-else'),
  ]);

  const { pairs } = await settled();
  expect(pairs.get(pairKey(confirmed.cookieId, confirmed.matchedCookieId))).toMatchObject({
    source: 'login',
    revision: confirmed.revision + 1,
  });
  expect(pairs.has(pairKey(refuted.cookieId, refuted.matchedCookieId))).toBe(false);
  for (const [outcome, count] of Object.entries(before)) {
    expect(await main.metric(`live_pairs_total{outcome="${outcome}"}`)).toBeGreaterThan(count);
  }
  expect(await main.metric('live_precision_tests{kind="with_login"}')).toBeGreaterThanOrEqual(2);
  expect(await main.metric('live_precision_links{kind="all"}')).toBe(
    [...pairs.values()].filter(({ basis }) => basis === 'behaviour').length,
  );
  expect(await main.metric('threshold')).toBe(0.5);
});

test('rulings and erasure work through a replica that is not the linker', async () => {
  const second = pipeline.start('matcher');
  await second.until('matcher_partitions');
  const [{ cookieId, matchedCookieId: otherCookieId, matchId }] = await modelPairs();
  const replica = (await pipeline.linker()) === main ? second : main;
  const idOf = async (id: string) => (await replica.ask(`/v1/cookie?cookieId=${id}`)).body.travellerId;

  expect((await replica.ask('/v1/unlink', { cookieId, otherCookieId })).body).toMatchObject({
    linked: false,
    reason: 'unlinked',
  });
  expect(await idOf(cookieId)).not.toBe(await idOf(otherCookieId));
  expect((await replica.ask('/v1/link', { cookieId, otherCookieId })).body).toMatchObject({
    linked: true,
    reason: 'manual',
  });
  expect(await idOf(cookieId)).toBe((await settled()).ids.get(otherCookieId));

  expect((await replica.ask('/v1/forget', { cookieId })).status).toBe(200);
  expect((await replica.ask(`/v1/cookie?cookieId=${cookieId}`)).status).toBe(404);
  await pipeline.send(events.filter((event) => event.cookieId === cookieId));
  expect((await settled()).ids.has(cookieId)).toBe(false);
  const records = (await readTopic(pipeline.kafka, pipeline.topics.matches)).filter(
    ({ key }) => String(key) === matchId,
  );
  expect(records.slice(-5).map((record) => decodeMatch(record)?.type)).toEqual([
    'match',
    'retraction',
    'match',
    'retraction',
    undefined,
  ]);
  expect(JSON.stringify((await replica.ask('/v1/feed')).body)).not.toContain(cookieId);
  expect((await second.stop()).code).toBe(0);
});

test('SIGTERM drains, and a cookie that was not yet quiet is matched after a restart', async () => {
  const before = await settled();
  expect((await main.stop()).code).toBe(0);
  const patient = pipeline.start('all', { quietMs: 600_000, maxWaitMs: 600_000 });
  const [twin, userKey] = [...labels].find(([cookieId]) => before.ids.has(cookieId))!;
  await pipeline.send([{ cookieId: 'newcomer', timestamp: events.at(-1)!.timestamp, userKey }]);
  await patient.until('waiting_cookies');
  expect((await patient.stop()).code).toBe(0);
  expect([
    await pipeline.lag('ingest', [pipeline.topics.events]),
    await pipeline.lag('matcher', [pipeline.topics.profiles]),
  ]).toEqual([0, 1]);

  pipeline.start('matcher');
  expect((await settled()).ids.get('newcomer')).toBe(before.ids.get(twin));
  const logs = pipeline.started.map((node) => node.stdout()).join();
  expect([...truth.keys()].filter((cookieId) => logs.includes(cookieId))).toEqual([]);
});

test('expired cookies are retracted and deleted from every topic', async () => {
  expect((await settled()).pairs.size).toBeGreaterThan(0);
  const ingest = pipeline.start('ingest', { profileExpiryDays: 1e-5 });
  await ingest.until('profiles_removed_total{reason="expiry"}');
  await pipeline.nodes('matcher')[0].until('pool_cookies', (cookies) => cookies === 0);
  await settled();
  const { profiles, shortlists, matches, travellers } = pipeline.topics;
  for (const topic of [profiles, shortlists, matches, travellers]) {
    expect([...(await compacted(pipeline.kafka, topic)).keys()]).toEqual([]);
  }
});
