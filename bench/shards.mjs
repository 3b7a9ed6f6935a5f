// What splitting the pool does to shortlists, and what it costs, with all shards in this process.
// usage: node bench/shards.mjs EVENTS --model DIR [--labels CSV]
import { parseArgs } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { hashText } from '../dist/support/hash.js';
import { createScorer } from '../dist/training/create-scorer.js';
import { readModel } from '../dist/training/folder.js';
import { read } from './batch-support.mjs';

const QUERIES = 6000;
const STEPS = ['count', 'rank', 'score', 'siblings'];

const options = { labels: { type: 'string' }, model: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (positionals.length !== 1 || !values.model) {
  console.error('usage: node bench/shards.mjs EVENTS --model DIR [--labels CSV]');
  process.exit(2);
}
const model = await readModel(values.model);
const profiles = [...(await read(positionals[0], values.labels))];
const allIds = profiles.map(({ cookieId }) => cookieId);
const queries = allIds.filter((_, at) => at % Math.ceil(allIds.length / QUERIES) === 0);

let bytesSent = 0;

function copyOf(message) {
  const bytes = serialize(message);
  bytesSent += bytes.length;
  return deserialize(bytes);
}

/** A shard that gets and gives only copies, as one in another process would. */
function afar(steps) {
  return Object.fromEntries(STEPS.map((step) => [step, (request) => copyOf(steps[step](copyOf(request)))]));
}

/** The least processor time of three runs, in microseconds a query. */
function timed(work) {
  const times = [0, 1, 2].map(() => {
    const began = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(began);
    return user + system;
  });
  return Math.round(Math.min(...times) / queries.length);
}

/** By pair, the scores that are not hopeless. */
function scoresOf(shortlists) {
  const pairs = shortlists.flatMap(({ cookieId, candidates }) =>
    candidates.map((other) => [`${cookieId} ${other.cookieId}`, other.score]),
  );
  return new Map(pairs);
}

async function measure(shards) {
  const scorers = await Promise.all(Array.from({ length: shards }, () => createScorer(model)));
  const ownerOf = (cookieId) => scorers[(hashText(cookieId) >>> 0) % shards];
  const owned = (scorer, cookieIds) => cookieIds.filter((cookieId) => ownerOf(cookieId) === scorer);
  for (const profile of profiles) ownerOf(profile.cookieId).upsert(profile);
  for (const scorer of scorers) scorer.searchIn(scorers.map(({ steps }) => steps));
  for (const scorer of scorers) scorer.count(owned(scorer, allIds));
  const search = () => scorers.flatMap((scorer) => scorer.shortlist(owned(scorer, queries)));
  const [scores, micros] = [scoresOf(search()), timed(search)];
  for (const own of scorers) own.searchIn(scorers.map((one) => (one === own ? one.steps : afar(one.steps))));
  bytesSent = 0;
  const copying = timed(search);
  return { scores, micros, copying, bytes: Math.round(bytesSent / 3 / queries.length) };
}

const rows = {};
let one;
for (const shards of [1, 2, 4]) {
  const { scores, micros, copying, bytes } = await measure(shards);
  one ??= scores;
  rows[shards] = {
    pairs: scores.size,
    lost: [...one.keys()].filter((pair) => !scores.has(pair)).length,
    gained: [...scores.keys()].filter((pair) => !one.has(pair)).length,
    'other score': [...one].filter(([pair, score]) => (scores.get(pair) ?? score) !== score).length,
    'µs a search': micros,
    'with copying': copying,
    'bytes sent': bytes,
  };
}
console.log(`${queries.length} searches in a pool of ${profiles.length} cookies, by number of shards:`);
console.table(rows);
