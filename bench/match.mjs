// `match` beside the two Python peers, on the same files and in the same run.
// usage: node bench/match.mjs ROOT PYTHON [SET]
// ROOT holds data/SET and peer/. PYTHON has scikit-learn, lightgbm and splink.
import { join } from 'node:path';
import { dataSet, scratch, timed, tripstitch } from './files-support.mjs';

const [root, python, name = 'synthetic'] = process.argv.slice(2);
if (python === undefined) throw new Error('usage: node bench/match.mjs ROOT PYTHON [SET]');
const set = dataSet(root, name);
const inputs = [set.events, '--labels', set.labels];
const [model, out] = [join(scratch, 'model'), join(scratch, 'out')];

async function report(what, run) {
  const { seconds, megabytes } = await run;
  const { f1 } = await set.score(out);
  console.log(
    `${what}: ${seconds.toFixed(1)} s, F1 ${f1}${megabytes ? `, peak ${megabytes.toFixed(0)} MB` : ''}`,
  );
  return seconds;
}
const peer = (script) =>
  report(script, timed(python, [join(root, 'peer', script), set.events, set.labels, out]));

const whole = await report('match', tripstitch(['match', ...inputs, '--out', out]));
const splink = await peer('splink_baseline.py');
await tripstitch(['train', ...inputs, '--out', model]);
const saved = await report('match --model', tripstitch(['match', ...inputs, '--model', model, '--out', out]));
const portable = await report(
  'match, no native back ends',
  tripstitch(['match', ...inputs, '--out', out], { TRIPSTITCH_NATIVE: 'false' }),
);
console.log(
  `match takes ${(whole / splink).toFixed(2)} of Splink's time, and ${(saved / splink).toFixed(2)} with a saved model`,
);
console.log(`without the native back ends it takes ${(portable / whole).toFixed(2)} of its time with them`);
console.log(
  `match is ${((await peer('paper_baseline.py')) / whole).toFixed(1)} times as fast as the paper's method in Python`,
);
