// `match` beside the two Python peers, on the same files and in the same run, and beside itself on one thread.
// usage: node bench/match.mjs ROOT PYTHON [SET] [--quick]
// ROOT holds data/SET and peer/. PYTHON has scikit-learn, lightgbm and splink.
// --quick leaves out the run without native back ends, and the paper's method in Python.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { dataSet, scratch, timed, tripstitch } from './files-support.mjs';

const { values, positionals } = parseArgs({
  options: { quick: { type: 'boolean' } },
  allowPositionals: true,
});
const [root, python, name = 'synthetic'] = positionals;
if (python === undefined) throw new Error('usage: node bench/match.mjs ROOT PYTHON [SET] [--quick]');
const set = dataSet(root, name);
const inputs = [set.events, '--labels', set.labels];
const [model, out] = [join(scratch, 'model'), join(scratch, 'out')];

async function report(what, run) {
  const { seconds, cpuSeconds, megabytes } = await run;
  const scores = JSON.stringify(await set.score(out));
  console.log(
    `${what}: ${seconds.toFixed(1)} s${megabytes ? `, ${cpuSeconds} s of processor time, peak ${megabytes.toFixed(0)} MB` : ''} ${scores}`,
  );
  return seconds;
}
const peer = (script) =>
  report(script, timed(python, [join(root, 'peer', script), set.events, set.labels, out]));

const whole = await report('match', tripstitch(['match', ...inputs, '--out', out]));
const splink = await peer('splink_baseline.py');
const alone = await report(
  'match --threads 1',
  tripstitch(['match', ...inputs, '--threads', '1', '--out', out]),
);
// Node compiles, collects garbage and unpacks on threads of its own, which only this keeps off the other cores.
const pinned =
  process.platform === 'linux' &&
  (await report(
    'match on one core',
    tripstitch(['match', ...inputs, '--out', out], {}, ['taskset', '-c', '0']),
  ));
const cores = availableParallelism();
if (pinned) console.log(`${cores} cores are ${(pinned / whole).toFixed(2)} times as fast as one`);
// By Amdahl's law.
const serial = ((cores * whole) / alone - 1) / (cores - 1);
console.log(
  `${cores} threads are ${(alone / whole).toFixed(2)} times as fast as one, so the serial share is ${serial.toFixed(2)}`,
);
await tripstitch(['train', ...inputs, '--out', model]);
const saved = await report('match --model', tripstitch(['match', ...inputs, '--model', model, '--out', out]));
console.log(
  `match takes ${(whole / splink).toFixed(2)} of Splink's time, and ${(saved / splink).toFixed(2)} with a saved model`,
);

if (!values.quick) {
  const portable = await report(
    'match, no native back ends',
    tripstitch(['match', ...inputs, '--out', out], { TRIPSTITCH_NATIVE: 'false' }),
  );
  console.log(`without the native back ends it takes ${(portable / whole).toFixed(2)} of its time with them`);
  const paper = await peer('paper_baseline.py');
  console.log(`match is ${(paper / whole).toFixed(1)} times as fast as the paper's method in Python`);
}
