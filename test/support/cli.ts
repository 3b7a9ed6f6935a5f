import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';
import { NODE_FLAGS } from './node-flags.js';
import { within } from './wait.js';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const CLI = join(ROOT, 'dist/cli/main.js');

export interface RunOptions {
  cwd?: string;
  /** Added to the test's environment, from which every TRIPSTITCH_* variable is removed first. */
  env?: Record<string, string | undefined>;
  /** Written to stdin, which is then closed. */
  input?: string | Uint8Array;
}

export interface Finished {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcess;
  /** What it has printed so far. */
  stdout(): string;
  stderr(): string;
  finished: Promise<Finished>;
  stop(signal?: NodeJS.Signals): Promise<Finished>;
}

const running = new Set<Running>();
const folders: string[] = [];

// Vitest loads this module anew for each test file, so the hook runs when that file ends.
afterAll(async () => {
  await Promise.allSettled([...running].map((program) => program.stop('SIGKILL')));
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A new empty folder, removed when the test file ends. */
export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'tripstitch-test-'));
  folders.push(folder);
  return folder;
}

/** Starts any program. One that is still running when the test file ends is killed. */
export function start(command: string, args: string[], options: RunOptions = {}): Running {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TRIPSTITCH_'));
  const env = { ...Object.fromEntries(inherited), ...options.env };
  const child = spawn(command, args, { cwd: options.cwd, env });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
  // A program may rightly exit before it has read all of its input.
  child.stdin.on('error', () => {}).end(options.input);
  const finished = new Promise<Finished>((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ code, signal, stdout, stderr }));
  }).finally(() => running.delete(program));
  const program: Running = {
    child,
    stdout: () => stdout,
    stderr: () => stderr,
    finished,
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return within(`${command} to end on ${signal}`, finished);
    },
  };
  running.add(program);
  return program;
}

/** Runs any program to its end. A non-zero exit is a result, not an error. */
export function run(command: string, args: string[], options?: RunOptions): Promise<Finished> {
  return start(command, args, options).finished;
}

/** Runs a program that must succeed, and gives its stdout. */
export async function output(command: string, args: string[], options?: RunOptions): Promise<string> {
  const { code, signal, stdout, stderr } = await run(command, args, options);
  if (code !== 0)
    throw new Error(`${command} ${args.join(' ')} ended with ${code ?? signal}\n${stdout}${stderr}`);
  return stdout;
}

/** Starts the built `tripstitch`. */
export function startCli(args: string[], options?: RunOptions): Running {
  // Node parses these certificates at every start, and the servers of the tests need none of them.
  const env = { NODE_EXTRA_CA_CERTS: undefined, ...options?.env };
  return start(process.execPath, [...NODE_FLAGS, CLI, ...args], { ...options, env });
}

/** Runs the built `tripstitch` to its end. */
export function runCli(args: string[], options?: RunOptions): Promise<Finished> {
  return startCli(args, options).finished;
}
