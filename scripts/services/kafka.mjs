import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { defaultKafkaVersion, kafkaJars } from './jars.mjs';
import { HOST, launch } from './server.mjs';

// The quick compiler and the serial collector halve the time to start, and leave the cores to the client.
const JVM = ['-Xms64m', '-Xmx768m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];
const LOGGING = [
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

function oneNode({ data, port, controllerPort }) {
  return {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'controller.quorum.voters': `1@${HOST}:${controllerPort}`,
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'PLAINTEXT',
    listeners: `PLAINTEXT://${HOST}:${port},CONTROLLER://${HOST}:${controllerPort}`,
    'log.dirs': data,
    'auto.create.topics.enable': false,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 500,
    'log.cleaner.dedupe.buffer.size': 16 * 2 ** 20,
    'log.index.size.max.bytes': 2 ** 20,
    'num.network.threads': 2,
    'num.io.threads': 4,
    // After a kill, the broker may register again once its old session has run out.
    'broker.heartbeat.interval.ms': 500,
    'broker.session.timeout.ms': 6000,
  };
}

/**
 * Starts a one-node Apache Kafka in KRaft mode, on the data already in `folder` if there is any.
 * `properties` override the broker's configuration, and `formatArgs` go to `kafka-storage format`.
 */
export async function launchKafka(options) {
  const { folder, version = defaultKafkaVersion(), properties = {}, formatArgs = [], detached } = options;
  const java = [...JVM, ...LOGGING, '-cp', join(await kafkaJars(version), '*')];
  const data = join(folder, 'data');
  const config = join(folder, 'server.properties');
  await mkdir(folder, { recursive: true });
  const entries = Object.entries({ ...oneNode({ ...options, data }), ...properties });
  await writeFile(config, entries.map(([name, value]) => `${name}=${value}\n`).join(''));

  if (!existsSync(join(data, 'meta.properties'))) {
    const format = ['format', `--cluster-id=${randomBytes(16).toString('base64url')}`, '-c', config];
    await promisify(execFile)('java', [...java, 'kafka.tools.StorageTool', ...format, ...formatArgs]).catch(
      (cause) => {
        throw new Error(`Kafka needs Java 17 or later on PATH: ${cause.stderr || cause.message}`, { cause });
      },
    );
  }
  const args = [...java, 'kafka.Kafka', config];
  const log = join(folder, 'kafka.log');
  return launch({ command: 'java', args, log, ready: /Kafka Server started/, detached });
}
