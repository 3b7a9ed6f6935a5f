// The accuracy and honesty of `match` where few people log in, among crowds, and with identifiers.
// usage: node bench/real-site.mjs ROOT [CASE[:SEED,...]]...
// ROOT holds data/SET and peer/{score,relabel,add_crowd,add_signals}.py.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { match, read } from './batch-support.mjs';
import { dataSet, scoreRun, scratch, timed } from './files-support.mjs';

const [root, ...wanted] = process.argv.slice(2);
if (root === undefined) throw new Error('usage: node bench/real-site.mjs ROOT [CASE[:SEED,...]]...');

/** Runs one of the peers' scripts that change a set, and returns the folder that it wrote. */
async function changed(script, set, ...args) {
  const folder = join(scratch, [script, set, ...args].join(' '));
  await timed('python3', [join(root, 'peer', script), join(root, 'data', set), folder, ...args]);
  return folder;
}

const scoresOf = (folder, out) => scoreRun(root, join(folder, 'truth.csv'), out);
const profilesIn = (folder, flags) =>
  read(join(folder, 'events.jsonl.gz'), join(folder, 'labels.csv'), flags);

const fewLogins = (set, ...options) =>
  async function* (seed) {
    const folder = await changed('relabel.py', set, ...options, '--seed', seed);
    const { model, write } = await match(await read(dataSet(root, set).events, join(folder, 'labels.csv')));
    yield { ...(await scoresOf(folder, await write())), loginShare: model.loginShare };
    yield { asked: 0.95, ...(await scoresOf(folder, await write({ precision: 0.95 }))) };
  };

/** The model is trained before any crowd comes. */
async function* crowds(seed) {
  const calm = join(root, 'data/synthetic-wild');
  const { model, write } = await match(await profilesIn(calm));
  yield { size: 0, ...(await scoresOf(calm, await write())) };
  for (const size of ['150', '500', '5000']) {
    const folder = await changed('add_crowd.py', 'synthetic-wild', '--size', size, '--seed', seed);
    const out = await (await match(await profilesIn(folder), { model })).write();
    const rows = readFileSync(join(out, 'matches.csv'), 'utf8').split('\n');
    const crowdLinks = rows.filter((row) => row.includes('crowd-')).length;
    yield { size: Number(size), crowdLinks, ...(await scoresOf(folder, out)) };
  }
}

async function* identifiers(seed) {
  const folder = await changed('add_signals.py', 'synthetic-wild', '--seed', seed);
  const out = await (await match(await profilesIn(folder, { useIp: true }))).write();
  const scores = await scoresOf(folder, out);
  const sizes = new Map();
  for (const row of readFileSync(join(out, 'travellers.csv'), 'utf8').trim().split('\n')) {
    const [, travellerId] = row.split(',');
    sizes.set(travellerId, (sizes.get(travellerId) ?? 0) + 1);
  }
  yield { ...scores, largestTraveller: Math.max(...sizes.values()) };
}

const CASES = {
  identifiers,
  'synthetic-15': fewLogins('synthetic'),
  'wild-15': fewLogins('synthetic-wild'),
  'wild-5-busy': fewLogins('synthetic-wild', '--people', '.05', '--busy'),
  'expedia-30': fewLogins('expedia', '--people', '.3'),
  crowds,
};

for (const [name, seeds = '1'] of (wanted.length > 0 ? wanted : Object.keys(CASES)).map((one) =>
  one.split(':'),
)) {
  if (!Object.hasOwn(CASES, name)) throw new Error(`there is no case "${name}"`);
  for (const seed of seeds.split(','))
    for await (const result of CASES[name](seed))
      console.log(JSON.stringify({ case: name, seed, ...result }));
}
