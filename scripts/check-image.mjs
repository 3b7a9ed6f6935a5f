// Runs the Dockerfile's steps without a Docker engine, and then the result. Each stage's /app is a temporary
// folder, and this machine's Node, compiler and micromamba stand in for the base images.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const context = fileURLToPath(new URL('..', import.meta.url));
const work = mkdtempSync(join(tmpdir(), 'tripstitch-image-'));
const app = join(work, 'app');
const env = { ...process.env };
const shell = (command) => execFileSync('sh', ['-c', command], { cwd: app, env, stdio: 'inherit' });

let stage;
const steps = {
  FROM(words) {
    // Every stage works at the same path, as in a real build.
    if (stage) renameSync(app, join(work, stage));
    stage = words[2] ?? 'final';
    mkdirSync(app);
  },
  COPY(words) {
    const from = /^--from=(.+)/.exec(words[0])?.[1];
    if (from === 'micromamba') return;
    const target = words.at(-1);
    for (const source of words.slice(from ? 1 : 0, -1)) {
      const path = from ? join(work, from, relative('/app', source)) : join(context, source);
      const copy = join(app, target, target.endsWith('/') ? basename(source) : '');
      cpSync(path, copy, { recursive: true, verbatimSymlinks: true });
    }
  },
  RUN: (words) => shell(words.join(' ')),
  ENV(words) {
    for (const [name, value] of words.map((word) => word.split('='))) {
      env[name] = value.replace('/app', app).replace(`$${name}`, env[name]);
    }
  },
};

try {
  for (const line of readFileSync(join(context, 'Dockerfile'), 'utf8').split('\n')) {
    const [instruction, ...words] = line.split(' ');
    if (!(instruction in steps)) continue;
    console.log(line);
    steps[instruction](words);
  }
  shell(`node -e 'require("@tensorflow/tfjs-node"); assert(require("faiss-node").freesQueries)'`);
  shell(`tripstitch simulate --people 1000 --out ../sample`);
  shell(
    'tripstitch match ../sample/events.jsonl.gz --labels ../sample/labels.csv --method paper --out ../out',
  );
  console.log('The steps ran, both native back ends load, and the result matches.');
} finally {
  rmSync(work, { recursive: true, force: true });
}
