// What the benchmarks on files share: running `match` and the peers' scorer.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const REPORT_MEMORY = `data:text/javascript,process.on('exit', () => { const used = process.resourceUsage(); console.error('CPU us', used.userCPUTime + used.systemCPUTime); console.error('peak KB', used.maxRSS); })`;

export const scratch = mkdtempSync(join(tmpdir(), 'tripstitch-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export async function timed(command, args, env = {}) {
  const start = performance.now();
  const { stdout, stderr } = await promisify(execFile)(command, args, {
    env: { ...process.env, ...env },
    maxBuffer: 2 ** 26,
  });
  const peaks = [...stderr.matchAll(/^peak KB (\d+)$/gm)].map((match) => Number(match[1]) / 1024);
  const cpuSeconds = [...stderr.matchAll(/^CPU us (\d+)$/gm)]
    .map((match) => Math.round(match[1] / 1e5) / 10)
    .at(-1);
  return { stdout, cpuSeconds, seconds: (performance.now() - start) / 1000, megabytes: peaks.at(-1) };
}

/** `under` is a command that runs it. */
export function tripstitch(args, env, under = []) {
  const [command, ...rest] = [...under, process.execPath, '--import', REPORT_MEMORY, CLI, ...args];
  return timed(command, rest, env);
}

export async function scoreRun(root, truth, out) {
  return JSON.parse((await timed('python3', [join(root, 'peer/score.py'), truth, out])).stdout);
}

/** `root` holds data/SET and peer/score.py. */
export function dataSet(root, name) {
  const file = (base) => join(root, 'data', name, base);
  return {
    events: file('events.jsonl.gz'),
    labels: file('labels.csv'),
    score: (out) => scoreRun(root, file('truth.csv'), out),
  };
}
