// What splitting the pool does to shortlists, and what it costs, with all shards in this process.
// usage: node bench/shards.mjs EVENTS --model DIR [--labels CSV]
import { parseArgs } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { SpreadScorer } from '../dist/scoring/spread-scorer.js';
import { answerStep } from '../dist/scoring/steps.js';
import { hashText } from '../dist/support/hash.js';
import { createScorer } from '../dist/training/create-scorer.js';
import { readModel } from '../dist/training/folder.js';
import { read } from './batch-support.mjs';

const QUERIES = 6000;
const BATCH = 256;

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

const near =
  ({ steps }) =>
  async (step, request) =>
    answerStep(steps, step, request);
/** A shard that gets and gives only copies, as one in another process would. */
const afar =
  ({ steps }) =>
  async (step, request) =>
    copyOf(answerStep(steps, step, copyOf(request)));

/** The least processor time of three runs, in microseconds a query. */
async function timed(work) {
  const times = [];
  while (times.length < 3) {
    const began = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(began);
    times.push(user + system);
  }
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
  const spread = (own, reach) => new SpreadScorer(own, scorers.filter((one) => one !== own).map(reach));
  for (const scorer of scorers) await spread(scorer, near).count(allIds);
  async function search(reach) {
    const shortlists = [];
    for (const scorer of scorers) {
      const own = owned(scorer, queries);
      for (let at = 0; at < own.length; at += BATCH)
        shortlists.push(...(await spread(scorer, reach).shortlist(own.slice(at, at + BATCH))));
    }
    return shortlists;
  }
  const [scores, micros] = [scoresOf(await search(near)), await timed(() => search(near))];
  bytesSent = 0;
  const copying = await timed(() => search(afar));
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
