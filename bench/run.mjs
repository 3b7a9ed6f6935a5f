// Runs the speed benchmarks one after another. Each prints ratios to a peer measured in the same run.
// usage: npm run bench -- ROOT PYTHON [match|reading|ingest|stream|api|pool|linker]...
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

const [root, python, ...wanted] = process.argv.slice(2);
if (python === undefined) {
  console.error('usage: npm run bench -- ROOT PYTHON [match|reading|ingest|stream|api|pool|linker]...');
  console.error('ROOT holds data/synthetic and peer/. PYTHON has scikit-learn, lightgbm and splink.');
  process.exit(1);
}
const script = (name) => join(import.meta.dirname, name);
const synthetic = join(root, 'data/synthetic');
const BENCHMARKS = {
  match: [script('match.mjs'), root, python],
  reading: [script('reading.mjs'), join(synthetic, 'events.jsonl.gz'), join(synthetic, 'labels.csv')],
  ingest: [script('ingest.mjs'), join(synthetic, 'events.jsonl.gz')],
  stream: [
    script('stream.mjs'),
    join(synthetic, 'events.jsonl.gz'),
    '--labels',
    join(synthetic, 'labels.csv'),
  ],
  api: [script('api.mjs'), join(synthetic, 'events.jsonl.gz'), '--labels', join(synthetic, 'labels.csv')],
  pool: ['--expose-gc', script('pool.mjs')],
  linker: ['--expose-gc', script('linker.mjs'), root],
};

for (const name of wanted.length > 0 ? wanted : Object.keys(BENCHMARKS)) {
  console.log(`\n== ${name}`);
  if (!Object.hasOwn(BENCHMARKS, name)) throw new Error(`there is no benchmark "${name}"`);
  if (spawnSync(process.execPath, BENCHMARKS[name], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
