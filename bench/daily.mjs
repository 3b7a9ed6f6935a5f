// A daily run with `match --state`, beside one run over everything: accuracy, time and the estimate of people.
// usage: node bench/daily.mjs ROOT [SET] [DAYS] [RELABEL OPTION]...
// ROOT holds data/SET and peer/{score,relabel}.py. The last DAYS days are added one at a time.
import { appendFileSync, createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createGunzip } from 'node:zlib';
import { chunksOf } from '../dist/support/chunks.js';
import { dataSet, scoreRun, scratch, timed, tripstitch } from './files-support.mjs';

const [root, set = 'synthetic-wild', days = '7', ...relabel] = process.argv.slice(2);
if (root === undefined) throw new Error('usage: node bench/daily.mjs ROOT [SET] [DAYS] [RELABEL OPTION]...');

const source = join(root, 'data', set);
const logins = relabel.length > 0 ? join(scratch, 'logins') : source;
if (relabel.length > 0) await timed('python3', [join(root, 'peer/relabel.py'), source, logins, ...relabel]);
const truth = join(logins, 'truth.csv');
const people = new Set(
  readFileSync(truth, 'utf8')
    .trim()
    .split('\n')
    .slice(1)
    .map((row) => row.split(',')[1]),
).size;

// A whole set may be longer than a string can be.
const lines = [];
const input = createReadStream(dataSet(root, set).events).pipe(createGunzip());
for await (const line of createInterface({ input })) lines.push(line);
const dayOf = lines.map((line) => Math.floor(new Date(JSON.parse(line).timestamp) / 86_400_000));
// A set ends in a thin tail, so that is given with the last ordinary day.
const lastDay = dayOf.toSorted((a, b) => a - b)[Math.floor(0.99 * lines.length)];
const parts = Array.from({ length: Number(days) + 1 }, () => []);
lines.forEach((line, at) => parts[Math.max(0, Number(days) - Math.max(0, lastDay - dayOf[at]))].push(line));
const files = parts.map((_, at) => join(scratch, `part-${at}.jsonl`));
parts.forEach((part, at) => {
  appendFileSync(files[at], '');
  for (const some of chunksOf(part, 10_000)) appendFileSync(files[at], `${some.join('\n')}\n`);
});

async function run(name, events, ...args) {
  const out = join(scratch, 'out');
  const labels = join(logins, 'labels.csv');
  const { stdout, seconds, cpuSeconds } = await tripstitch([
    'match',
    ...args,
    '--labels',
    labels,
    '--out',
    out,
  ]);
  const summary = JSON.parse(readFileSync(join(out, 'summary.json'), 'utf8'));
  const result = {
    run: name,
    events,
    seconds: Number(seconds.toFixed(1)),
    cpuSeconds,
    cookies: summary.cookies,
    scored: /Scored (\S+)/.exec(stdout)?.[1],
  };
  if (args.includes(files.at(-1))) {
    const { f1, precision, top5 } = await scoreRun(root, truth, out);
    const { travellers, estimatedPeople, estimatedPeopleInterval } = summary;
    Object.assign(result, {
      f1,
      precision,
      top5,
      people,
      travellers,
      estimatedPeople,
      ...estimatedPeopleInterval,
    });
  }
  console.log(JSON.stringify(result));
}

await run('everything', lines.length, ...files);
for (const [at, file] of files.entries())
  await run(at === 0 ? 'history' : `day ${at}`, parts[at].length, file, '--state', join(scratch, 'state'));
