// What splitting the pool does to shortlists, and what it costs, with all shards in this process.
// usage: node bench/shards.mjs EVENTS --model DIR [--labels CSV]
import { parseArgs } from 'node:util';
import { SpreadScorer } from '../dist/scoring/spread-scorer.js';
import { answerEncoded } from '../dist/scoring/wire.js';
import { LEAST_LISTED } from '../dist/stream/matcher/shortlist-record.js';
import { hashText } from '../dist/support/hash.js';
import { createScorer } from '../dist/training/create-scorer.js';
import { readModel } from '../dist/training/folder.js';
import { read } from './batch-support.mjs';

const QUERIES = 6000;
const BATCH = 500;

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

/** A shard that gets and gives only bytes, as one in another process would. */
const afar =
  ({ steps }) =>
  async (step, request) => {
    const answer = answerEncoded(steps, step, request);
    bytesSent += request.length + answer.length;
    return answer;
  };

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
  const spread = (own) => new SpreadScorer(own, scorers.filter((one) => one !== own).map(afar));
  for (const scorer of scorers) await spread(scorer).count(allIds);
  async function search() {
    const shortlists = [];
    for (const scorer of scorers) {
      const own = owned(scorer, queries);
      for (let at = 0; at < own.length; at += BATCH)
        shortlists.push(...(await spread(scorer).shortlist(own.slice(at, at + BATCH), LEAST_LISTED)));
    }
    return shortlists;
  }
  bytesSent = 0;
  const scores = scoresOf(await search());
  return { scores, bytes: Math.round(bytesSent / queries.length), micros: await timed(search) };
}

const rows = {};
let one;
for (const shards of [1, 2, 4]) {
  const { scores, micros, bytes } = await measure(shards);
  one ??= scores;
  rows[shards] = {
    pairs: scores.size,
    lost: [...one.keys()].filter((pair) => !scores.has(pair)).length,
    gained: [...scores.keys()].filter((pair) => !one.has(pair)).length,
    'other score': [...one].filter(([pair, score]) => (scores.get(pair) ?? score) !== score).length,
    'µs a search': micros,
    'bytes sent': bytes,
  };
}
console.log(`${queries.length} searches in a pool of ${profiles.length} cookies, by number of shards:`);
console.table(rows);
