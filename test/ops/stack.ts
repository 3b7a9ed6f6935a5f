import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { CLI, ROOT, start, startCli, tempFolder } from '../support/cli.js';
import { NODE_FLAGS } from '../support/node-flags.js';
import { freshPrefix } from '../support/kafka.js';
import { freePort } from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { CHART, composeServices } from './tools.js';

const ROLES = ['ingest', 'trainer', 'matcher'];

/** Compose's Prometheus, with its containers' addresses and paths replaced by local ones. */
async function startPrometheus(command: string[], ports: Record<string, number>) {
  const folder = tempFolder();
  const config = parse(readFileSync(join(ROOT, 'deploy/prometheus/prometheus.yml'), 'utf8'));
  config.global = { scrape_interval: '1s', evaluation_interval: '1s' };
  const [scraped] = config.scrape_configs[0].static_configs;
  scraped.targets = scraped.targets.map((target: string) => `127.0.0.1:${ports[target]}`);
  // On Kubernetes, the ServiceMonitor's targets carry this label.
  scraped.labels = { namespace: 'travel' };
  writeFileSync(join(folder, 'prometheus.yml'), stringify(config));
  writeFileSync(join(folder, 'alerts.yml'), readFileSync(join(CHART, 'files/alerts.yml')));
  const address = `127.0.0.1:${await freePort()}`;
  const args = command.map((arg) => arg.replace(/=(\/etc)?\/prometheus/, `=${folder}`));
  start('prometheus', [...args, `--web.listen-address=${address}`]);

  return async (path: string, parameters: Record<string, string> = {}) => {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const body = await response.json();
    if (body.status !== 'success') throw new Error(`${body.error}, in ${JSON.stringify(parameters)}`);
    return body.data;
  };
}

/** Runs a service whose command is a shell pipeline. Returns the function that stops it. */
function startPipeline({ entrypoint, command }, env: Record<string, string>) {
  const bin = tempFolder();
  writeFileSync(
    join(bin, 'tripstitch'),
    `#!/bin/sh\nexec "${process.execPath}" ${NODE_FLAGS.join(' ')} "${CLI}" "$@"\n`,
    {
      mode: 0o755,
    },
  );
  const [shell, ...args] = [...entrypoint, ...command];
  const PATH = [bin, process.env.PATH].join(delimiter);
  // In a process group of its own, so that both ends of the pipe can be stopped.
  const child = spawn(shell, args, {
    env: { ...env, PATH },
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  return () => child.exitCode === null && process.kill(-child.pid!, 'SIGKILL');
}

/** Runs the commands of docker-compose.yml directly, on the Kafka and Redis of `npm run services:up`. */
export async function startStack() {
  const services = await composeServices();
  const local = {
    TRIPSTITCH_KAFKA_BROKERS: '127.0.0.1:9092',
    TRIPSTITCH_REDIS_URL: 'redis://127.0.0.1:6379',
    TRIPSTITCH_HTTP_HOST: '127.0.0.1',
    TRIPSTITCH_PREFIX: freshPrefix(),
    TRIPSTITCH_PARTITIONS: '2',
    TRIPSTITCH_QUIET_MS: '200',
  };
  const ports: Record<string, number> = {};
  for (const role of ROLES) ports[`${role}:8080`] = await freePort();
  const roles = ROLES.map((role) => {
    const { command, environment } = services[role];
    const port = ports[`${role}:8080`];
    const env = { ...environment, ...local, TRIPSTITCH_HTTP_PORT: String(port) };
    return { service: services[role], port, running: startCli(command, { env }) };
  });
  const prometheus = await startPrometheus(services.prometheus.command, ports);
  for (const { port, running } of roles) {
    await waitFor(
      'a role to be ready',
      async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok,
    ).catch((cause) => Promise.reject(new Error(running.stdout() + running.stderr(), { cause })));
  }
  return {
    env: local,
    roles,
    prometheus,
    startTraffic: () => startPipeline(services.traffic, { ...services.traffic.environment, ...local }),
  };
}
