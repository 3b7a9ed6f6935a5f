// How honest `match` is where 15% of people log in: its claims, and whether its 90% intervals hold.
// usage: node bench/few-logins.mjs ROOT [SET:DRAWS]...
// ROOT holds data/SET and peer/{score,relabel}.py. Every third draw makes busy cookies likelier to have a login.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { match, read } from './batch-support.mjs';
import { dataSet, scoreRun, scratch, timed } from './files-support.mjs';

const [root, ...wanted] = process.argv.slice(2);
if (root === undefined) throw new Error('usage: node bench/few-logins.mjs ROOT [SET:DRAWS]...');

async function draw(set, seed) {
  const folder = join(scratch, `${set}-${seed}`);
  const busy = seed % 3 === 0 ? ['--busy'] : [];
  await timed('python3', [
    join(root, 'peer/relabel.py'),
    join(root, 'data', set),
    folder,
    '--seed',
    `${seed}`,
    ...busy,
  ]);
  const truth = join(folder, 'truth.csv');
  const rows = readFileSync(truth, 'utf8').trim().split('\n').slice(1);
  const people = new Set(rows.map((row) => row.split(',')[1])).size;
  const { write } = await match(await read(dataSet(root, set).events, join(folder, 'labels.csv')));
  const f1At30 = (await scoreRun(root, truth, await write({ threshold: 0.3 }))).f1;
  const out = await write({ threshold: 0.5 });
  const { precision, recall, f1, claimed_precision: claimed } = await scoreRun(root, truth, out);
  const { model, estimatedPeopleInterval } = JSON.parse(readFileSync(join(out, 'summary.json'), 'utf8'));
  const holds = ({ low, high }, value) => low <= value && value <= high;
  const held = {
    precision: holds(model.precisionInterval, precision / 100),
    recall: holds(model.recallInterval, recall / 100),
    people: holds(estimatedPeopleInterval, people),
  };
  return { set, seed, precision, claimed, recall, f1, f1At30, held };
}

const draws = [];
for (const one of wanted.length > 0 ? wanted : ['expedia:20', 'bookings:6', 'browsing:6']) {
  const [set, count = '1'] = one.split(':');
  for (let seed = 1; seed <= Number(count); seed++) {
    const result = await draw(set, seed).catch((error) => {
      if (error.code !== 'TRIPSTITCH_TOO_FEW_LABELS') throw error;
    });
    if (result) draws.push(result);
    console.log(JSON.stringify(result ?? { set, seed, refused: 'too few labels' }));
  }
}
const gaps = draws.map(({ claimed, precision }) => claimed - precision);
const timesHeld = (name) => [name, draws.filter(({ held }) => held[name]).length];
console.log(
  JSON.stringify({
    draws: draws.length,
    meanError: Number((gaps.reduce((sum, gap) => sum + Math.abs(gap), 0) / gaps.length).toFixed(1)),
    mostTooHigh: Number(Math.max(...gaps).toFixed(1)),
    held: Object.fromEntries(['precision', 'recall', 'people'].map(timesHeld)),
  }),
);
