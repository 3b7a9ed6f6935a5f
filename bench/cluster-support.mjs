// What the shared pool's benchmarks share: a Redis Cluster, several matchers, and their processor time.
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { launchRedis } from '../scripts/services/redis.mjs';
import { freePort, HOST } from '../scripts/services/server.mjs';
import { output, until } from './stream-support.mjs';

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Gives `work` the settings of a Cluster of three masters, and a function that adds up a field of their INFO. */
export async function withCluster(folder, work) {
  const [servers, clients, addresses] = [[], [], []];
  try {
    for (let node = 0; node < 3; node++) {
      const [port, bus] = [await freePort(), await freePort()];
      const args = ['--cluster-enabled', 'yes', '--cluster-port', String(bus)];
      servers.push(await launchRedis({ folder: join(folder, `node-${port}`), port, args }));
      clients.push(new Redis({ host: HOST, port }));
      addresses.push(`${HOST}:${port}`);
    }
    await output('redis-cli', ['--cluster', 'create', ...addresses, '--cluster-yes']);
    for (const client of clients)
      await until('the Cluster', async () => (await client.cluster('INFO')).includes('cluster_state:ok'));
    const info = async (field) =>
      sum(
        (await Promise.all(clients.map((client) => client.info()))).map((text) =>
          Number(new RegExp(`^${field}:(.+)`, 'm').exec(text)[1]),
        ),
      );
    return await work({ redisUrl: `redis://${String(addresses[0])}`, redisCluster: true }, info);
  } finally {
    for (const client of clients) client.disconnect();
    await Promise.all(servers.map((server) => server.stop()));
  }
}

export const scrapeAll = (nodes) => Promise.all(nodes.map((node) => node.scrape()));

export async function total(nodes, name) {
  return sum((await scrapeAll(nodes)).map((metric) => metric(name)));
}

/** Resolves once they share the partitions and have a model, with the seconds that the slowest took to be ready. */
export async function startMatchers(pipeline, count, flags) {
  const began = performance.now();
  const nodes = await Promise.all(
    Array.from({ length: count }, () => pipeline.start({ role: 'matcher', ...flags })),
  );
  const all = async (...names) =>
    (await scrapeAll(nodes)).every((metric) => names.every((name) => metric(name) > 0));
  await until('readiness', () => all('ready', 'model_loaded'));
  const readySeconds = (performance.now() - began) / 1000;
  await until(
    'the group',
    async () => (await all('matcher_partitions')) && (await total(nodes, 'linker_active')) === 1,
  );
  return { nodes, readySeconds };
}

/** Until every profile has been scored, and all but so many shortlists decided. */
export function matched(pipeline, nodes, undecided = 0) {
  const isDone = async () =>
    (await pipeline.matcherLag()) === 0 && (await total(nodes, 'linker_pending')) <= undecided;
  return until('matching', isDone, { everyMs: 250, timeoutMs: 7_200_000 });
}

/** Seconds of processor time so far. */
export async function cpuOf(nodes, info) {
  const redis = (await info('used_cpu_user')) + (await info('used_cpu_sys'));
  return { node: await total(nodes, 'process_cpu_seconds_total'), redis };
}
