import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { ROOT, tempFolder } from '../support/cli.js';

// A worker can load only what has been built.
const built = (name: string) => pathToFileURL(join(ROOT, 'dist', name)).href;
const { startThread } = await import(built('support/thread.js'));
const module = pathToFileURL(join(tempFolder(), 'worker.mjs'));
writeFileSync(
  module,
  `import { serve } from '${built('support/thread.js')}';
  import { TripstitchError } from '${built('support/errors.js')}';
  serve({
    echo: (value) => [process.pid, value],
    refuse() { throw new TripstitchError('TRIPSTITCH_TOO_FEW_LABELS', 'too few'); },
    block: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  });`,
);

test('a worker in its own process answers as a thread does, and is gone once stopped', async () => {
  const { call, stop } = startThread(module, { ownProcess: true });
  const sent = new Map([['a', new Float32Array([1, NaN])]]);
  const [pid, value] = await call.echo(sent);
  expect([pid === process.pid, value]).toEqual([false, sent]);
  await expect(call.refuse()).rejects.toMatchObject({ code: 'TRIPSTITCH_TOO_FEW_LABELS' });
  const blocked = call.block().catch((error) => error);
  await stop();
  expect(await blocked).toMatchObject({ retryable: true });
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
});

test('if its process is killed, as for want of memory, the call under way fails', async () => {
  const { call, stop } = startThread(module, { ownProcess: true });
  const [pid] = await call.echo();
  const blocked = call.block();
  process.kill(pid, 'SIGKILL');
  await expect(blocked).rejects.toThrow(/SIGKILL|EPIPE|ECONNRESET/);
  await stop();
});

test('a busy worker does not outlive a parent that is killed', async () => {
  const script = join(tempFolder(), 'parent.mjs');
  writeFileSync(
    script,
    `import { startThread } from '${built('support/thread.js')}';
    const { call } = startThread(new URL('${module.href}'), { ownProcess: true });
    await call.echo();
    call.block();
    setImmediate(() => process.kill(process.pid, 'SIGKILL'));`,
  );
  // The worker's process shares the parent's output, which therefore closes only when both have ended.
  expect(await once(spawn(process.execPath, [script]), 'close')).toEqual([null, 'SIGKILL']);
});
