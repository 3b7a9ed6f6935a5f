// A local Kafka and Redis for development and tests, without Docker.
import { execFile } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { defaultKafkaVersion, KAFKA_3, kafkaJars } from './services/jars.mjs';
import { launchKafka } from './services/kafka.mjs';
import { launchRedis } from './services/redis.mjs';
import { freePort, HOST, isListening } from './services/server.mjs';

const USAGE = `usage: node scripts/services.mjs up|down|fetch
  up     start Kafka on ${HOST}:9092 and Redis on ${HOST}:6379 (KAFKA_VERSION=${KAFKA_3} picks another Kafka)
  down   stop what up started from this checkout, and delete its data
  fetch  only download the Kafka versions that the tests use`;

const services = [
  {
    name: 'Kafka',
    port: 9092,
    launch: async (options) => launchKafka({ ...options, controllerPort: await freePort() }),
  },
  { name: 'Redis', port: 6379, launch: launchRedis },
].map((service) => ({
  ...service,
  folder: fileURLToPath(new URL(`../.services/${service.name.toLowerCase()}`, import.meta.url)),
}));

/** The id of the process that `up` started. Ids are reused, so its command line must name our folder. */
async function runningPid({ folder }) {
  try {
    const pid = await readFile(join(folder, 'pid'), 'utf8');
    const { stdout } = await promisify(execFile)('ps', ['-ww', '-o', 'args=', '-p', pid]);
    return stdout.includes(folder) ? Number(pid) : undefined;
  } catch {
    return undefined;
  }
}

async function up(service) {
  const { name, port, folder } = service;
  if (await runningPid(service)) return `${name} is already running on ${HOST}:${port}`;
  if (await isListening(port)) return `${name}: ${HOST}:${port} is served by another process, left as it is`;
  await rm(folder, { recursive: true, force: true });
  const { pid } = await service.launch({ folder, port, detached: true });
  await writeFile(join(folder, 'pid'), String(pid));
  return `${name} is running on ${HOST}:${port}`;
}

async function down(service) {
  const pid = await runningPid(service);
  // The data is deleted next, so there is nothing for a clean shutdown to save.
  if (pid) process.kill(pid, 'SIGKILL');
  while (await runningPid(service)) await sleep(50);
  await rm(service.folder, { recursive: true, force: true });
  return pid ? `${service.name} stopped` : `${service.name} was not running from this checkout`;
}

try {
  const verb = process.argv[2];
  if (verb === 'fetch') {
    for (const version of [defaultKafkaVersion(), KAFKA_3]) await kafkaJars(version);
  } else if (verb === 'up' || verb === 'down') {
    for (const service of services) console.log(await (verb === 'up' ? up : down)(service));
  } else {
    console.error(USAGE);
    process.exitCode = 2;
  }
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
