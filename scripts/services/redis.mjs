import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HOST, launch } from './server.mjs';

/** Starts Redis, or the `command` that stands in for it, in `folder`. `config` adds lines to its configuration file, and `args` to its command. */
export async function launchRedis({
  folder,
  port,
  config = [],
  args = [],
  detached,
  command = 'redis-server',
}) {
  await mkdir(folder, { recursive: true });
  const file = join(folder, 'redis.conf');
  const lines = [`bind ${HOST}`, `port ${port}`, `dir ${JSON.stringify(folder)}`, 'save ""', ...config];
  await writeFile(file, `${lines.join('\n')}\n`);
  return launch({
    command,
    // The title keeps the file's path, by which `services:down` knows the process for its own.
    args: [file, '--set-proc-title', 'no', ...args],
    log: join(folder, 'redis.log'),
    ready: /Ready to accept connections|\+monitor/,
    detached,
  });
}
