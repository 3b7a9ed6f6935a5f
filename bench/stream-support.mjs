// What the stream benchmarks share: servers, real `tripstitch` processes, and their metrics.
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import { connectKafka } from '../dist/stream/kafka/connect.js';
import { distance } from '../dist/stream/kafka/kafka.js';
import { topicsOf, topicSpecs } from '../dist/stream/kafka/topics.js';
import { kafkaSettings } from '../dist/settings/groups/kafka.js';
import { envName, loadSettings } from '../dist/settings/load.js';
import { launchKafka } from '../scripts/services/kafka.mjs';
import { launchRedis } from '../scripts/services/redis.mjs';
import { freePort, HOST } from '../scripts/services/server.mjs';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export async function output(command, args, env) {
  return (await promisify(execFile)(command, args, { env, maxBuffer: 2 ** 29 })).stdout;
}

export async function until(what, isDone, { everyMs = 100, timeoutMs = 1_800_000 } = {}) {
  for (const deadline = Date.now() + timeoutMs; !(await isDone()); await sleep(everyMs)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

/** Gives `work` a folder, a private Redis, and a private Kafka unless TRIPSTITCH_KAFKA_BROKERS names one. */
export async function withServers(work) {
  const folder = await mkdtemp(join(tmpdir(), 'tripstitch-bench-'));
  const [port, controllerPort, redisPort] = [await freePort(), await freePort(), await freePort()];
  const given = process.env.TRIPSTITCH_KAFKA_BROKERS;
  const servers = [await launchRedis({ folder: join(folder, 'redis'), port: redisPort })];
  try {
    if (!given) servers.push(await launchKafka({ folder: join(folder, 'kafka'), port, controllerPort }));
    await work(
      { kafkaBrokers: given || `${HOST}:${port}`, redisUrl: `redis://${HOST}:${redisPort}` },
      folder,
    );
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await rm(folder, { recursive: true, force: true });
  }
}

/** Less the models, which pile up only until ten are kept. */
export async function redisBytes({ redisUrl, prefix }) {
  const redis = new Redis(redisUrl);
  const [info, models] = [
    await redis.info('memory'),
    await redis.memory('USAGE', `${prefix}:{models}`, 'SAMPLES', 0),
  ];
  redis.disconnect();
  return Number(/used_memory:(\d+)/.exec(info)[1]) - models;
}

async function startNode(cli, env) {
  const child = spawn(process.execPath, [...process.execArgv, cli, 'run'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const url = await new Promise((resolve, reject) => {
    exited.then(() => reject(new Error('`tripstitch run` ended early')), reject);
    createInterface(child.stdout).on('line', (line) => {
      const entry = JSON.parse(line);
      if (entry.url) resolve(entry.url);
      if (entry.level === 'error') console.error(line);
    });
  });
  return {
    url,
    pid: child.pid,
    /** Returns a function that sums the series whose text starts so, without the `tripstitch_`. */
    async scrape() {
      const text = await (await fetch(`${url}/metrics`)).text();
      const lines = text.replace(/^tripstitch_/gm, '').split('\n');
      return (start) => {
        const starts = start.includes('{') ? [start] : [`${start} `, `${start}{`];
        const series = lines.filter((line) => starts.some((one) => line.startsWith(one)));
        return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
      };
    },
    async stop() {
      child.kill('SIGTERM');
      await exited;
      process.off('exit', kill);
    },
  };
}

/** Gives `work` the topics of a fresh prefix, and stops the processes that it starts. `cli` may be another build's. */
export async function withPipeline(given, work, cli = CLI) {
  const flags = { prefix: `bench-${randomBytes(4).toString('hex')}`, httpPort: 0, ...given };
  const envWith = (more) => ({
    ...process.env,
    ...Object.fromEntries(
      Object.entries({ ...flags, ...more }).map(([key, value]) => [envName(key), String(value)]),
    ),
  });
  const settings = loadSettings(kafkaSettings, { flags });
  const [kafka, topics, nodes] = [await connectKafka(settings), topicsOf(settings), []];
  await kafka.ensureTopics(topicSpecs(settings));
  const lag = async (group, topic) =>
    distance(await kafka.committed(`${flags.prefix}.${group}`, [topic]), await kafka.offsets([topic], 'end'));
  const pipeline = {
    flags,
    kafka,
    topics,
    cli: (...args) => output(process.execPath, [cli, ...args], envWith()),
    start: async (more) => nodes[nodes.push(await startNode(cli, envWith(more))) - 1],
    send: (events, encode = (event) => Buffer.from(JSON.stringify(event))) =>
      kafka.send(
        events.map((event) => ({ topic: topics.events, key: event.cookieId, value: encode(event) })),
      ),
    ingestLag: () => lag('ingest', topics.events),
    matcherLag: () => lag('matcher', topics.profiles),
    /** Until every cookie has been scored against the final pool, and the outcome published. */
    settled: (node) =>
      until(
        'the pipeline to settle',
        async () => {
          if ((await lag('ingest', topics.events)) + (await lag('matcher', topics.profiles)) > 0)
            return false;
          const isSettled = async () => (await node.scrape())('matcher_settled') === 1;
          return (await isSettled()) && sleep(500).then(isSettled);
        },
        { everyMs: 500 },
      ),
  };
  try {
    return await work(pipeline);
  } finally {
    await Promise.all(nodes.map((node) => node.stop()));
    await kafka.close();
  }
}

/** Sends `items` at `perSecond`, until they run out or `signal` aborts. */
export async function pace(items, perSecond, send, signal) {
  const began = performance.now();
  let [sent, part] = [0, []];
  for (const item of items) {
    part.push(item);
    if (part.length < perSecond / 20) continue;
    await send(part);
    sent += part.length;
    part = [];
    await sleep(Math.max(0, began + (1000 * sent) / perSecond - performance.now()));
    if (signal?.aborted) return;
  }
  await send(part);
}
