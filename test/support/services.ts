// Private servers on free loopback ports, for tests that stop, flush or reconfigure them.
// Each is stopped when the test file ends, but stop a broker as soon as you are done with it.
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { afterAll } from 'vitest';
import { launchKafka } from '../../scripts/services/kafka.mjs';
import { launchRedis } from '../../scripts/services/redis.mjs';
import { freePort, HOST } from '../../scripts/services/server.mjs';
import { output, ROOT, tempFolder } from './cli.js';
import { waitFor } from './wait.js';

export { KAFKA_3, KAFKA_4 } from '../../scripts/services/jars.mjs';
export { freePort, HOST };

/** A `command` for `startRedis`. */
export const VALKEY = join(ROOT, '.tools/valkey/bin/valkey-server');

interface Launched {
  pid: number;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const running = new Set<Launched>();
afterAll(() => Promise.all([...running].map((server) => server.stop())));

/** `stop` kills it, unless given another signal, and `start` brings it back on the same port and data. */
async function restartable(launch: () => Promise<Launched>) {
  let current: Launched;
  const start = async () => void running.add((current = await launch()));
  await start();
  return { start, stop: (signal?: NodeJS.Signals) => current.stop(signal), pid: () => current.pid };
}

interface KafkaOptions {
  folder?: string;
  version?: string;
  properties?: Record<string, unknown>;
  formatArgs?: string[];
  port?: number;
  controllerPort?: number;
}

export async function startKafka(options: KafkaOptions = {}) {
  const place = {
    folder: tempFolder(),
    port: await freePort(),
    controllerPort: await freePort(),
    ...options,
  };
  return { ...(await restartable(() => launchKafka(place))), brokers: `${HOST}:${place.port}` };
}

/** It saves nothing by itself: it restarts empty, or as of the last SAVE, or with `--appendonly yes` whole. */
export async function startRedis(
  options: { args?: string[]; config?: string[]; port?: number; command?: string } = {},
) {
  const place = { folder: tempFolder(), port: await freePort(), ...options };
  const { port } = place;
  /** Runs one command on a connection of its own. */
  async function call(command: string, ...args: (string | number)[]) {
    const client = new Redis({ host: HOST, port, retryStrategy: null });
    return client.call(command, ...args).finally(() => client.disconnect());
  }
  return { ...(await restartable(() => launchRedis(place))), port, url: `redis://${HOST}:${port}`, call };
}

/** Three masters. Connect with `redisUrl: url, redisCluster: true`. */
export async function startRedisCluster(args: string[] = []) {
  const nodes = [];
  for (let index = 0; index < 3; index++) {
    const bus = String(await freePort());
    nodes.push(await startRedis({ args: ['--cluster-enabled', 'yes', '--cluster-port', bus, ...args] }));
  }
  const addresses = nodes.map(({ port }) => `${HOST}:${port}`);
  await output('redis-cli', ['--cluster', 'create', ...addresses, '--cluster-yes']);
  for (const node of nodes) {
    await waitFor('the cluster', async () =>
      /cluster_state:ok/.test(String(await node.call('CLUSTER', 'INFO'))),
    );
  }
  return { nodes, url: nodes[0].url, stop: () => Promise.all(nodes.map((node) => node.stop())) };
}

/** A master named `mymaster`, a replica, and one Sentinel. */
export async function startRedisSentinel() {
  const master = await startRedis({ config: ['repl-diskless-sync-delay 0'] });
  const replica = await startRedis({ config: [`replicaof ${HOST} ${master.port}`] });
  await waitFor('the replica', async () => /master_link_status:up/.test(String(await replica.call('INFO'))));
  const config = [`sentinel monitor mymaster ${HOST} ${master.port} 1`];
  const sentinel = await startRedis({ config, args: ['--sentinel'] });
  return { master, replica, sentinel, address: `${HOST}:${sentinel.port}` };
}

/** A self-signed certificate, by default for the loopback address. It is its own authority. */
export async function selfSignedCertificate(names: string = `IP:${HOST}`) {
  const folder = tempFolder();
  const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const subject = ['-subj', '/CN=tripstitch-test', '-addext', `subjectAltName=${names}`];
  const key = ['-newkey', 'rsa:2048', '-nodes', '-keyout', keyFile];
  await output('openssl', ['req', '-x509', '-days', '2', ...key, ...subject, '-out', certFile]);
  return { certFile, keyFile };
}
