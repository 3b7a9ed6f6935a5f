// Whatever fails, a drained run must equal one without faults.
// FAULTS=long runs more traffic and more faults, on both versions of Kafka. FAULT_SEED picks other traffic and timing.
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { profileTombstone } from '../../src/stream/kafka/records/profile.js';
import { seededRandom, shuffle } from '../../src/support/random.js';
import { IS_LONG } from '../support/form.js';
import { readTopic } from '../support/kafka.js';
import { KAFKA_3, KAFKA_4, startKafka, startRedis, startRedisCluster, VALKEY } from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { createPipeline, type Node, type Pipeline } from './pipeline.js';
import { expectSame, inspect, type Outcome } from './verifier.js';
import { createWorkload, portions, type Workload } from './workload.js';

const seed = Number(process.env.FAULT_SEED ?? 1);
// The tests of ingest put Redis itself through the same outages.
const SERVERS = [
  { version: KAFKA_3, store: 'Valkey', command: VALKEY },
  { version: KAFKA_4, store: 'Redis', command: 'redis-server' },
];
const PLAN = IS_LONG
  ? { people: 1000, killsPerRole: 20, rounds: 2, servers: SERVERS, timeout: 1_800_000 }
  : { people: 200, killsPerRole: 10, rounds: 1, servers: SERVERS.slice(0, 1), timeout: 600_000 };

let workload: Workload;
let faultFree: Outcome;

/** The linker may still be reading other matchers' last shortlists, so a difference counts once it has lasted. */
async function verify(pipeline: Pipeline, reference: Pick<Outcome, 'profiles' | 'pairs'> = faultFree) {
  await pipeline.drained();
  const check = async () => {
    const outcome = await inspect(pipeline);
    expectSame(outcome, reference);
    return outcome;
  };
  const outcome = await waitFor('the run to equal its reference', check, 30_000);
  const crashes = pipeline.started.filter(({ child }) => child.exitCode !== null && child.exitCode !== 0);
  expect(crashes.map((node) => node.stdout().slice(-2000) + node.stderr())).toEqual([]);
  return outcome;
}

/** Waits until the process has done some more of its work. */
async function progress(node: Node, metric: string, work: () => Promise<unknown>) {
  const before = await node.metric(metric);
  await work();
  await node.until(metric, (value) => value > before);
}

beforeAll(async () => {
  workload = await createWorkload(seed, PLAN.people);
  const pipeline = await createPipeline({ model: workload.modelFolder }, { keep: true });
  try {
    await pipeline.send(workload.events);
    await pipeline.rule(workload.controls);
    pipeline.start('all');
    faultFree = await verify(pipeline, await workload.batch(workload.controls));
  } finally {
    await pipeline.close();
  }
}, PLAN.timeout);

describe(`seed ${seed}`, { timeout: PLAN.timeout }, () => {
  test('the verifier tells a run from one that differs', () => {
    expect(faultFree.pairs.size).toBeGreaterThan(50);
    expect(() => expectSame(faultFree, workload.unruled)).toThrow('bags and counts');
    expect(() => expectSame(faultFree, { ...faultFree, pairs: workload.unruled.pairs })).toThrow(
      'pairs that differ',
    );
  });

  test(`${PLAN.killsPerRole} kills each of ingest and the matcher, at work`, async () => {
    const pipeline = await createPipeline({ model: workload.modelFolder, kafkaSessionTimeoutMs: 2000 });
    const random = seededRandom(seed);
    const traffic = portions(workload.events, 8 * PLAN.killsPerRole);
    /** Work is sent after the process has its partitions, and the kill falls somewhere in the doing of it. */
    async function killAgainAndAgain(role: string, atWork: string, spreadMs: number) {
      for (let kill = 0; kill < PLAN.killsPerRole; kill++) {
        const node = pipeline.start(role);
        await node.until(atWork);
        for (let burst = 0; burst < 3; burst++) {
          await pipeline.send(traffic.next());
          await sleep(random() * spreadMs);
        }
        await node.stop('SIGKILL');
        if (role === 'matcher' && kill === PLAN.killsPerRole >> 1) await pipeline.rule(workload.controls);
      }
      pipeline.start(role);
    }
    await pipeline.send(traffic.next());
    await Promise.all([
      killAgainAndAgain('ingest', 'ingest_partitions', 60),
      killAgainAndAgain('matcher', 'linker_active', 400),
    ]);
    await pipeline.send(traffic.rest());
    await verify(pipeline);
    expect(pipeline.started.filter(({ child }) => child.signalCode === 'SIGKILL')).toHaveLength(
      2 * PLAN.killsPerRole,
    );
  });

  test('a shared pool: kills at work, a paused linker, a join and a leave', async () => {
    const pipeline = await createPipeline({ model: workload.modelFolder, pool: 'shared', partitions: 6 });
    const random = seededRandom(seed);
    const kills = 2 * PLAN.rounds;
    const traffic = portions(workload.events, 2 * kills + 5);
    const send = () => pipeline.send(traffic.next());
    const other = async () => {
      const linker = await pipeline.linker();
      return pipeline.nodes('matcher').find((node) => node !== linker)!;
    };
    for (const role of ['ingest', 'matcher', 'matcher']) pipeline.start(role);
    for (let kill = 0; kill < kills; kill++) {
      await pipeline.sharedOut();
      const victim = await (kill % 2 === 0 ? other() : pipeline.linker());
      await progress(victim, 'cookies_scored_total', send);
      await send();
      await sleep(random() * 400);
      await victim.stop('SIGKILL');
      pipeline.start('matcher');
    }
    await pipeline.sharedOut();
    const [sleeper, awake] = [await pipeline.linker(), await other()];
    await progress(sleeper, 'cookies_scored_total', send);
    sleeper.child.kill('SIGSTOP');
    await send();
    await pipeline.rule(workload.controls);
    await awake.until('linker_active');
    await send();
    sleeper.child.kill('SIGCONT');
    pipeline.start('matcher');
    await pipeline.sharedOut();
    const [, { code }] = await Promise.all([pipeline.send(traffic.rest()), awake.stop('SIGTERM')]);
    expect(code).toBe(0);
    await pipeline.sharedOut();
    await verify(pipeline);
  });

  test('a paused ingester wakes, sends old profiles and tombstones, and dies before it can correct them', async () => {
    const pipeline = await createPipeline({ model: workload.modelFolder });
    const topic = pipeline.topics.profiles;
    const traffic = portions(shuffle([...workload.events], seededRandom(seed)), 4);
    const node = pipeline.start('all');
    const forgotten = workload.controls.flatMap((control) =>
      control.kind === 'forget' ? control.cookieId : [],
    );
    await pipeline.send(traffic.next());
    await pipeline.send(workload.events.filter(({ cookieId }) => forgotten.includes(cookieId)));
    await pipeline.ingested();
    const late = (await readTopic(pipeline.kafka, topic)).flatMap(({ key, value }, at) => {
      const profile = { topic, key: String(key), value };
      return at % 5 === 0 ? [profile, profileTombstone(topic, String(key), 0)] : profile;
    });
    await pipeline.send(traffic.rest());
    await pipeline.rule(workload.controls);
    const before = await verify(pipeline);
    expect(late.map(({ key }) => key)).toEqual(expect.arrayContaining(forgotten));

    await progress(node, 'profiles_corrected_total', () => pipeline.kafka.send(late));
    await verify(pipeline);
    // And with no matcher there to see it happen.
    await node.stop('SIGKILL');
    await pipeline.kafka.send(late);
    await pipeline.start('all').until('profiles_corrected_total');
    const after = await verify(pipeline);
    expect([after.ids, after.records]).toEqual([before.ids, before.records]);
  });

  test('three of each on a Redis Cluster: joins, leaves, paused owners, and shuffled, repeated, unkeyed events', async () => {
    const cluster = await startRedisCluster();
    onTestFinished(async () => {
      await cluster.stop();
    });
    const flags = { model: workload.modelFolder, redisUrl: cluster.url, redisCluster: true, partitions: 6 };
    const pipeline = await createPipeline(flags);
    const random = seededRandom(seed);
    const repeated = workload.events.filter(() => random() < 0.2);
    const sends = 4 + 6 * PLAN.rounds;
    const traffic = portions(shuffle([...workload.events, ...repeated], random), sends);
    const calls = portions(shuffle([...repeated], random), sends);
    async function send(events = traffic.next()) {
      await pipeline.identify(calls.next());
      await pipeline.send(events, () => Math.floor(random() * 6));
    }
    const shareOut = (role: string) =>
      Promise.all(
        pipeline
          .nodes(role)
          .map((node) => node.until(`${role}_partitions`, (count) => count > 0 && count < 6)),
      );

    for (let joined = 0; joined < 3; joined++) {
      const nodes = [pipeline.start('ingest'), pipeline.start('matcher')];
      await Promise.all(nodes.map((node) => node.url()));
      await send();
    }
    for (let round = 0; round < PLAN.rounds; round++) {
      await Promise.all([shareOut('ingest'), shareOut('matcher')]);
      const sleepers = [pipeline.nodes('ingest')[round % 3], await pipeline.linker()];
      const awake = pipeline.nodes('matcher').filter((node) => !sleepers.includes(node));
      await progress(sleepers[1], 'cookies_scored_total', () => send().then(() => send()));
      const events = traffic.next();
      await sleepers[0].pauseAtSend(() => send(events));
      await sleep(random() * 300);
      sleepers[1].child.kill('SIGSTOP');
      // The others take over and move on, so whatever the sleepers were about to write is out of date.
      await waitFor('a new linker', async () =>
        (await Promise.all(awake.map((node) => node.metric('linker_active')))).includes(1),
      );
      await send();
      if (round === 0) await pipeline.rule(workload.controls);
      await pipeline.ingested();
      await waitFor(
        'the others to catch up',
        async () => (await pipeline.lag('matcher', [pipeline.topics.profiles])) === 0,
      );
      for (const { child } of sleepers) child.kill('SIGCONT');
      await send();
    }
    await Promise.all([shareOut('ingest'), shareOut('matcher')]);
    const leavers = [pipeline.nodes('ingest')[1], await pipeline.linker()];
    const [, ...exits] = await Promise.all([
      send(traffic.rest()),
      ...leavers.map((node) => node.stop('SIGTERM')),
    ]);
    expect(exits.map(({ code }) => code)).toEqual([0, 0]);
    const { ids } = await verify(pipeline);

    for (const node of pipeline.nodes('matcher')) {
      const [cookieId, travellerId] = [...ids][0];
      await expect
        .poll(async () => (await node.ask(`/v1/cookie?cookieId=${cookieId}`)).body.travellerId, {
          timeout: 30_000,
        })
        .toBe(travellerId);
    }
    const keys = await Promise.all(cluster.nodes.map(async (node) => Number(await node.call('DBSIZE'))));
    expect(Math.min(...keys) / Math.max(...keys), 'the balance of keys over the nodes').toBeGreaterThan(0.5);
  });

  test.for(PLAN.servers)(
    'outages of Kafka $version and of $store, which also loses its data',
    async ({ version, command }) => {
      const [broker, redis] = await Promise.all([startKafka({ version }), startRedis({ command })]);
      onTestFinished(() => broker.stop().then(() => redis.stop()));
      const pipeline = await createPipeline({
        model: workload.modelFolder,
        kafkaBrokers: broker.brokers,
        redisUrl: redis.url,
      });
      const node = pipeline.start('all');
      const random = seededRandom(seed);
      const send = () => pipeline.send(traffic.next());
      const faults: Record<string, () => Promise<unknown>> = {
        'a broker restart': () => broker.stop().then(broker.start),
        'flushed scripts': () => redis.call('SCRIPT', 'FLUSH'),
        'dropped connections': () => redis.call('CLIENT', 'KILL', 'TYPE', 'normal'),
        'a Redis restart': () =>
          redis
            .call('SAVE')
            .then(() => redis.stop())
            .then(redis.start),
        async 'no memory'() {
          await redis.call('CONFIG', 'SET', 'maxmemory', '1');
          await send();
          await node.until('ingest_paused');
          await redis.call('CONFIG', 'SET', 'maxmemory', '0');
        },
        async 'lost writes'() {
          await redis.call('SAVE');
          await send();
          await pipeline.rule(workload.controls);
          await pipeline.ingested();
          await progress(node, 'ingest_rebuilds_total', () => redis.stop().then(redis.start));
        },
      };
      const traffic = portions(workload.events, 2 + 14 * PLAN.rounds);
      for (let round = 0; round < PLAN.rounds; round++) {
        for (const fault of shuffle(Object.values(faults), random)) {
          await progress(node, 'cookies_scored_total', send);
          await send();
          await sleep(random() * 30);
          await fault();
        }
      }
      await pipeline.send(traffic.rest());
      const before = await verify(pipeline);

      // A wipe, with a restart and a replay of every event: subscribers must not hear of any of it.
      await node.stop('SIGKILL');
      await redis.call('FLUSHALL');
      const restarted = pipeline.start('all');
      await restarted.until('ingest_rebuilds_total');
      await pipeline.send(workload.events);
      const after = await verify(pipeline);
      expect([after.ids, after.records]).toEqual([before.ids, before.records]);
    },
  );
});
