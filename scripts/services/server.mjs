import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const HOST = '127.0.0.1';

export function isListening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, HOST, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', () => resolve(false));
  });
}

const handedOut = new Set();

/** A port below the ephemeral range, so that no outgoing connection takes it while its server restarts. */
export async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (handedOut.has(port)) continue;
    const probe = createServer().listen(port, HOST);
    try {
      await once(probe, 'listening');
    } catch (error) {
      if (error.code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(probe.close(), 'close');
    handedOut.add(port);
    return port;
  }
}

const attached = [];

/** Sees to it that the server does not outlive this process. */
function attach(child) {
  if (attached.push(child) === 1) process.once('exit', () => attached.forEach((one) => one.kill('SIGKILL')));
}

/** Starts a server with its output in `log`, and resolves once it has printed `ready`. */
export async function launch({ command, args, log, ready, detached = false }) {
  const output = openSync(log, 'w');
  const child = spawn(command, args, { stdio: ['ignore', output, output], detached });
  closeSync(output);
  await once(child, 'spawn').catch((cause) => {
    throw new Error(`cannot run ${command}: install it, or put it on PATH`, { cause });
  });
  const exited = once(child, 'exit');
  if (detached) child.unref();
  else attach(child);

  const deadline = Date.now() + 180_000;
  while (!ready.test(readFileSync(log, 'utf8'))) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
      child.kill('SIGKILL');
      throw new Error(`${command} did not start. ${log} ends:\n${readFileSync(log, 'utf8').slice(-2000)}`);
    }
    await sleep(50);
  }
  return {
    pid: child.pid,
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      await exited;
    },
  };
}
