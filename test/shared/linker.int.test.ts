// The shared pool's linker on real Kafka and Redis, with hand-made shortlists and a stand-in for its matcher.
import { EventEmitter } from 'node:events';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { afterAll, expect, test, vi } from 'vitest';
import { ControlState } from '../../src/drivers/stream/control-state.js';
import { connectKafka } from '../../src/drivers/stream/kafka/connect.js';
import { controlRecord } from '../../src/drivers/stream/kafka/records/control.js';
import { persist } from '../../src/drivers/stream/kafka/retry.js';
import { topicSpecs, topicsOf } from '../../src/drivers/stream/kafka/topics.js';
import { connectRedis } from '../../src/drivers/stream/redis/connect.js';
import { Ledger } from '../../src/drivers/stream/shared/ledger.js';
import { SharedLinking } from '../../src/drivers/stream/shared/linker/shared-linking.js';
import { TripstitchError } from '../../src/errors.js';
import { travellerIdsFrom } from '../../src/linking/clustering/travellers.js';
import { Linker } from '../../src/linking/linker.js';
import { counter } from '../../src/metrics.js';
import { connectionSettings, readTopic } from '../support/kafka.js';
import { waitFor } from '../support/wait.js';
import {
  inventedModel,
  inventedPool,
  nameOf,
  PLAIN_MODEL,
  range,
  SETTINGS,
  shortlistOf,
} from './invented-pool.js';
import { shortlistValue } from './memory-rounds.js';

const cleanUps: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

async function deployment(model) {
  const settings = { ...connectionSettings({ partitions: 2, outputFormat: 'json' }), ...SETTINGS };
  const [kafka, redis, topics] = [
    await connectKafka(settings),
    await connectRedis(settings),
    topicsOf(settings),
  ];
  await persist(() => kafka.ensureTopics(topicSpecs(settings)), {});
  const [control, events, ledger] = [
    new ControlState(),
    new EventEmitter(),
    new Ledger(redis, settings.prefix, 'links'),
  ];
  const follower = kafka.follow({
    topics: [topics.control],
    onBatch: ({ records }) =>
      records.forEach((record) =>
        events.emit(control.apply(record)?.kind === 'forget' ? 'forget' : 'ruling'),
      ),
  });
  cleanUps.push(
    () => redis.disconnect(),
    () => ledger.destroy(),
    () => kafka.close(),
    () => follower.stop(),
  );
  const state = { isHeld: false, isSettled: true, rescored: [], reviewed: new Set(), failures: [] };

  async function matcher(leads: boolean) {
    const registry = new Registry();
    const role = { leads };
    const host = {
      control,
      events,
      model: () => model,
      leads: () => role.leads,
      isHeld: () => state.isHeld,
      isSettled: () => state.isSettled,
      syncControl: () => follower.sync(),
      explain: async () => [],
      review: async (records) => records.forEach(([cookieId]) => state.reviewed.add(cookieId)),
      rescore: async (cookieIds) => void state.rescored.push(...cookieIds),
    };
    const retries = counter(registry, 'retries_total', 'Retries.', { step: [] });
    const fail = (error) => state.failures.push(error);
    const linking = new SharedLinking(host, {
      settings,
      kafka,
      redis,
      registry,
      retries,
      fail,
      logger: pino({ level: 'silent' }),
    });
    await linking.start();
    cleanUps.push(() => linking.stop());
    async function drained() {
      await linking.nextRound();
      await waitFor('the linker to drain', () => linking.pending === 0 || state.failures.length > 0);
      expect(state.failures).toEqual([]);
    }
    return { linking, role, registry, drained };
  }

  return {
    state,
    ledger,
    matcher,
    send: (lists) =>
      kafka.send(
        lists.map((list) => ({ topic: topics.shortlists, key: list.cookieId, value: shortlistValue(list) })),
      ),
    command: (command) =>
      kafka.send([controlRecord(topics.control, { at: 0, reason: 'request', ...command })]),
    output: async (topic) =>
      (await readTopic(kafka, topics[topic])).map(({ value }) => value && JSON.parse(String(value))),
    loseShortlists: async () => {
      // To its readers, a topic that has been made anew is one without the old records.
      const read = kafka.read.bind(kafka);
      const ends = await kafka.offsets([topics.shortlists], 'end');
      kafka.read = (from, ...rest) => read(from[0]?.topic === topics.shortlists ? ends : from, ...rest);
      const offsets = kafka.offsets.bind(kafka);
      kafka.offsets = async (names, edge) =>
        (await offsets(names, edge)).map(
          (one) =>
            (edge === 'start' &&
              ends.find((end) => end.topic === one.topic && end.partition === one.partition)) ||
            one,
        );
    },
  };
}

async function linksOf(linking) {
  const names = [];
  for await (const link of linking.links()) names.push(nameOf(link));
  return names.sort();
}

test('through a failed commit, a change of leader and a loss of Redis, it publishes what a Linker decides, once', async () => {
  const model = inventedModel();
  const { matcher, send, output, ledger, state } = await deployment(model);
  const lists = range(200).map(inventedPool(5, 200).draw);
  const linker = new Linker(model, SETTINGS);
  for (const list of lists) linker.update(list);
  const expected = linker.settle().matches.map(nameOf).sort();

  const [first, second] = [await matcher(true), await matcher(false)];
  await send(lists.slice(0, 80));
  await first.drained();
  const lost = new TripstitchError('TRIPSTITCH_BUSY', 'died between publishing and storing', {
    retryable: true,
  });
  const commit = vi.spyOn(Ledger.prototype, 'commit').mockRejectedValueOnce(lost);
  await send(lists.slice(80, 140));
  await first.drained();
  commit.mockRestore();
  [first.role.leads, second.role.leads] = [false, true];
  await send(lists.slice(140));
  await second.drained();
  expect(await linksOf(first.linking)).toEqual(expected);
  expect(state.reviewed.size).toBe(200);
  expect(await second.registry.getSingleMetricAsString('tripstitch_published_pairs')).toMatch(
    new RegExp(` ${expected.length}$`),
  );

  const [matches, travellers] = [await output('matches'), await output('travellers')];
  const last = new Map();
  for (const event of matches) {
    expect(event.revision).toBe((last.get(event.matchId)?.revision ?? 0) + 1);
    last.set(event.matchId, event);
  }
  expect(
    [...last.values()]
      .filter(({ type }) => type === 'match')
      .map(nameOf)
      .sort(),
  ).toEqual(expected);

  await ledger.open();
  await ledger.restart();
  await waitFor('the tables to be built again', () => first.linking.isReady());
  await second.drained();
  expect(await linksOf(first.linking)).toEqual(expected);
  expect([(await output('matches')).length, (await output('travellers')).length]).toEqual([
    matches.length,
    travellers.length,
  ]);
});

test('rulings and erasures count, even if nobody led when they came, and a hold delays only decisions', async () => {
  const { matcher, send, command, output, state } = await deployment(PLAIN_MODEL);
  const [{ linking, role, registry, drained }, other] = [await matcher(true), await matcher(false)];
  await send([shortlistOf('a'), shortlistOf('b', { a: 0.9 }), shortlistOf('c'), shortlistOf('d')]);
  await drained();
  const [idOfA] = travellerIdsFrom('a');
  expect(await other.linking.members(idOfA)).toEqual(['a', 'b']);
  expect(await other.linking.heirsOf(travellerIdsFrom('b')[0])).toEqual(['b']);
  expect(await other.linking.verdict('a', 'b')).toMatchObject({
    kind: 'linked',
    travellerId: idOfA,
    probability: 0.9,
  });
  expect((await other.linking.foresee(shortlistOf('z', { c: 0.8 }))).map(nameOf)).toEqual(['cz']);

  await command({ kind: 'link', cookieId: 'c', otherCookieId: 'd' });
  await other.linking.nextRound();
  expect(await other.linking.pair('c', 'd')).toMatchObject({ type: 'match', source: 'manual' });
  expect((await other.linking.recent()).map(nameOf)).toEqual(['cd', 'ab']);

  role.leads = false;
  await waitFor('the leader to resign', async () =>
    (await registry.getSingleMetricAsString('tripstitch_linker_active')).endsWith(' 0'),
  );
  state.isHeld = true;
  await command({ kind: 'undo', cookieId: 'c', otherCookieId: 'd' });
  await command({ kind: 'forget', cookieId: 'a' });
  other.role.leads = true;
  await waitFor('the erasure', async () => (await linking.membership('a')) === undefined);
  expect([await linksOf(linking), state.rescored]).toEqual([['cd'], ['b']]);
  expect((await output('matches')).filter((event) => event === null)).toHaveLength(1);
  state.isHeld = false;
  await other.drained();
  expect([await linksOf(linking), await linking.members(idOfA), await linking.heirsOf(idOfA)]).toEqual([
    [],
    [],
    [],
  ]);
});

test('a cookie whose shortlist is lost keeps its traveller until every cookie has been scored again', async () => {
  const { matcher, send, ledger, loseShortlists, state } = await deployment(PLAIN_MODEL);
  const first = await matcher(true);
  await send([shortlistOf('a'), shortlistOf('b', { a: 0.9 }), shortlistOf('c')]);
  await first.drained();
  await first.linking.stop();
  await ledger.destroy();
  await loseShortlists();
  state.isSettled = false;
  const { linking, drained } = await matcher(true);
  await send([shortlistOf('b', { a: 0.9 })]);
  await drained();
  expect([await linksOf(linking), await linking.membership('c')]).toEqual([['ab'], expect.anything()]);
  await send([shortlistOf('a')]);
  state.isSettled = true;
  await drained();
  expect([await linksOf(linking), await linking.membership('c')]).toEqual([['ab'], undefined]);
});
