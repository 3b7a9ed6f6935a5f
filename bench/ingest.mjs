// Ingest from Kafka into Redis, against a bare kafkajs and avsc loop that only decodes the same topic.
// Each side runs in a fresh process, on a private broker and Redis, and is timed from its first record to its last.
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import kafkajs from 'kafkajs';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { readEvents } from '../dist/input/files/events.js';
import { startIngest } from '../dist/stream/ingest/start.js';
import { connectKafka } from '../dist/stream/kafka/connect.js';
import { avroType } from '../dist/stream/kafka/records/avro.js';
import { topicsOf, topicSpecs } from '../dist/stream/kafka/topics.js';
import { connectRedis } from '../dist/stream/redis/connect.js';
import { ProfileStore } from '../dist/stream/redis/profile-store.js';
import { ingestSettings } from '../dist/settings/groups/ingest.js';
import { kafkaSettings } from '../dist/settings/groups/kafka.js';
import { redisSettings } from '../dist/settings/groups/redis.js';
import { loadSettings } from '../dist/settings/load.js';
import { launchKafka } from '../scripts/services/kafka.mjs';
import { launchRedis } from '../scripts/services/redis.mjs';
import { freePort, HOST } from '../scripts/services/server.mjs';

const SETTLE_MS = 15_000;
const IDLE_MS = 10_000;
const settingsOf = (flags) =>
  loadSettings({ ...kafkaSettings, ...redisSettings, ...ingestSettings }, { flags });

function stopwatch() {
  const [startedAt, cpu] = [performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(cpu);
    return { seconds: (performance.now() - startedAt) / 1000, cpuSeconds: (user + system) / 1e6 };
  };
}

async function bare(settings, events) {
  const type = avroType('event');
  const client = new kafkajs.Kafka({
    brokers: [...settings.kafkaBrokers],
    logLevel: kafkajs.logLevel.NOTHING,
  });
  const consumer = client.consumer({ groupId: `${settings.prefix}.bare` });
  await consumer.connect();
  await consumer.subscribe({ topic: topicsOf(settings).events, fromBeginning: true });
  let read;
  let left = events;
  return new Promise((resolve, reject) => {
    const eachBatch = ({ batch }) => {
      read ??= stopwatch();
      for (const { value } of batch.messages) type.fromBuffer(value);
      if ((left -= batch.messages.length) === 0) resolve(read());
    };
    consumer.run({ eachBatch }).catch(reject);
  });
}

async function ours(settings, events) {
  const [kafka, redis, registry] = [
    await connectKafka(settings),
    await connectRedis(settings),
    new Registry(),
  ];
  await kafka.ensureTopics(topicSpecs(settings));
  const usedMemory = async () => Number(/used_memory:(\d+)/.exec(await redis.info('memory'))[1]);
  const before = await usedMemory();
  const logger = pino({ level: 'warn' }, process.stderr);
  const ingest = startIngest({ settings, kafka, redis, registry, logger });
  const counter = registry.getSingleMetric('tripstitch_ingest_records_total');
  const ingested = async () => (await counter.get()).values.reduce((sum, { value }) => sum + value, 0);
  const until = async (isDone) => {
    while (!(await isDone())) await Promise.race([sleep(10), ingest.done]);
  };
  // The clock starts when a member has its partitions, which is before its first fetch.
  await until(
    async () => (await registry.getSingleMetric('tripstitch_ingest_partitions').get()).values[0].value > 0,
  );
  const read = stopwatch();
  await until(async () => (await ingested()) >= events);
  const busy = read();
  // V8 gives memory back for some seconds after a load, which is not yet idleness.
  await sleep(SETTLE_MS);
  const readIdle = stopwatch();
  await sleep(IDLE_MS);
  const idle = readIdle();
  await ingest.stop();
  const bytesPerCookie =
    ((await usedMemory()) - before) / (await new ProfileStore(redis, settings.prefix).count());
  await redis.flushall();
  return { ...busy, bytesPerCookie, idleShare: idle.cpuSeconds / idle.seconds };
}

/** Plain Avro keyed by cookie, without the header that `produce` adds, which would slow the bare loop. */
async function load(settings, path) {
  const kafka = await connectKafka(settings);
  const [topic, type] = [topicsOf(settings).events, avroType('event')];
  await kafka.ensureTopics(topicSpecs(settings));
  let count = 0;
  for await (const outcomes of readEvents(path)) {
    const events = outcomes.flatMap(({ event }) => event ?? []);
    await kafka.send(events.map((event) => ({ topic, key: event.cookieId, value: type.toBuffer(event) })));
    count += events.length;
  }
  await kafka.close();
  return count;
}

async function compare(path, rounds) {
  const folder = await mkdtemp(join(tmpdir(), 'tripstitch-bench-'));
  const [port, controllerPort, redisPort] = [await freePort(), await freePort(), await freePort()];
  const servers = [
    await launchKafka({ folder: join(folder, 'kafka'), port, controllerPort }),
    await launchRedis({ folder: join(folder, 'redis'), port: redisPort }),
  ];
  try {
    const flags = {
      kafkaBrokers: `${HOST}:${port}`,
      redisUrl: `redis://${HOST}:${redisPort}`,
      inputTopics: 'bench.events',
    };
    const events = await load(settingsOf({ ...flags, prefix: 'bench' }), path);
    const side = async (name, round) => {
      const job = JSON.stringify({ name, events, flags: { ...flags, prefix: `round${round}` } });
      const args = [...process.execArgv, fileURLToPath(import.meta.url), '--job', job];
      return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
    };
    const rows = [];
    for (let round = 1; round <= rounds; round++) {
      const [peer, own] = [await side('bare', round), await side('ours', round)];
      rows.push({
        'bare events/s': Math.round(events / peer.seconds),
        'ingest events/s': Math.round(events / own.seconds),
        'ratio (target 0.35)': +(peer.seconds / own.seconds).toFixed(2),
        'ratio by CPU time': +(peer.cpuSeconds / own.cpuSeconds).toFixed(2),
        'Redis bytes a cookie': Math.round(own.bytesPerCookie),
        'idle % of a core': +(100 * own.idleShare).toFixed(2),
      });
    }
    console.log(`${events} events from ${path}`);
    console.table(rows);
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await rm(folder, { recursive: true, force: true });
  }
}

const options = { job: { type: 'string' }, rounds: { type: 'string', default: '3' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (values.job) {
  const { name, events, flags } = JSON.parse(values.job);
  console.log(JSON.stringify(await { bare, ours }[name](settingsOf(flags), events)));
  process.exit(0);
} else if (positionals.length === 1) await compare(positionals[0], Number(values.rounds));
else {
  console.error('usage: node bench/ingest.mjs EVENTS [--rounds N]');
  process.exitCode = 2;
}
