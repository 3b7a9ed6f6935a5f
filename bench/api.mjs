// The API of a matcher that is at work, against a bare Fastify route that does one Redis read. It needs wrk.
// The first events make the pool. Later ones arrive at a steady rate all along, during the peer's turns too.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Redis } from 'ioredis';
import { avroType } from '../dist/stream/kafka/records/avro.js';
import { createLoad, slowestProbe, timeResolve } from './api-clients.mjs';
import { readRecords, send, timeBacklog, train } from './stream-load.mjs';
import { pace, withPipeline, withServers } from './stream-support.mjs';

const CLIENTS = 200;
/** More than the matcher can answer within the time that a request may wait. */
const FLOOD_CLIENTS = 4000;
const RESOLVE_CALLS = 500;
const WARM_UP_SECONDS = 4;

const options = {
  labels: { type: 'string' },
  model: { type: 'string' },
  events: { type: 'string', default: '250000' },
  rate: { type: 'string', default: '1000' },
  seconds: { type: 'string', default: '10' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (positionals.length !== 1 || !(values.labels ?? values.model)) {
  console.error(
    'usage: node bench/api.mjs EVENTS [--labels CSV] [--model DIR] [--events N] [--rate N] [--seconds N]',
  );
  process.exit(2);
}
const [poolEvents, rate, seconds] = [values.events, values.rate, values.seconds].map(Number);

async function startPeer(redisUrl, cookieIds) {
  const redis = new Redis(redisUrl);
  await redis.mset(new Map(cookieIds.map((cookieId) => [cookieId, `the traveller of ${cookieId}`])));
  redis.disconnect();
  const child = fork(join(import.meta.dirname, 'api-peer.mjs'), [redisUrl]);
  const [url] = await once(child, 'message');
  return { url, stop: () => child.disconnect() };
}

/** The first two events of some cookies that are not in the pool. */
function firstVisits(records, known) {
  const visits = new Map();
  for (const { cookieId, value } of records) {
    if (known.has(cookieId) || visits.get(cookieId)?.length === 2) continue;
    visits.set(cookieId, [...(visits.get(cookieId) ?? []), avroType('event').fromBuffer(value)]);
  }
  return [...visits.values()].slice(-RESOLVE_CALLS);
}

/** One spell of load, and how the matcher fared meanwhile. */
async function measure(load, matcher, url, clients) {
  await load(url, CLIENTS, WARM_UP_SECONDS);
  const before = await matcher.scrape();
  const loading = load(url, clients, seconds);
  const [probeMs, { perSecond, refused, p99Ms }] = await Promise.all([
    slowestProbe(matcher.url, loading),
    loading,
  ]);
  const after = await matcher.scrape();
  const gained = (name) => after(name) - before(name);
  if (refused > gained('http_shed_total')) throw new Error(`${url} failed other than by shedding load`);
  const matches = gained('match_delay_seconds_count');
  if (matches === 0) throw new Error('no match was made meanwhile: give more events');
  return {
    'answers/s': Math.round(perSecond),
    'p99 ms': Math.round(p99Ms),
    'shed/s': Math.round(refused / seconds),
    'slowest probe, ms': Math.round(probeMs),
    'matcher CPU, %': Math.round((100 * gained('process_cpu_seconds_total')) / seconds),
    'scored/s': Math.round(gained('cookies_scored_total{reason="changed"}') / seconds),
    'matches within 500 ms, %': Math.round((100 * gained('match_delay_seconds_bucket{le="0.5"}')) / matches),
  };
}

await withServers(async (servers, folder) => {
  const laterEvents = rate * (6 * (seconds + WARM_UP_SECONDS) + 60);
  const records = await readRecords(positionals[0], values.labels, poolEvents + laterEvents);
  const [first, later] = [records.slice(0, poolEvents), records.slice(poolEvents)];
  const known = new Set(first.map(({ cookieId }) => cookieId));
  const load = await createLoad(folder, [...known]);
  const visits = firstVisits(later, known);
  await withPipeline(servers, async (pipeline) => {
    const model = values.model ?? join(folder, 'model');
    if (!values.model) await train(pipeline, first, model);
    await send(pipeline, first);
    const { matcher } = await timeBacklog(pipeline, model, first.length);
    await pipeline.settled(matcher);
    const resolved = { idle: await timeResolve(matcher.url, visits) };

    const [peer, ended] = [await startPeer(servers.redisUrl, [...known]), new AbortController()];
    const sending = pace(later, rate, (part) => send(pipeline, part), ended.signal);
    const rows = {};
    try {
      for (const [name, url, clients = CLIENTS] of [
        ['bare route', `${peer.url}/bare?`],
        ['/v1/traveller', `${matcher.url}/v1/traveller?`],
        ['/v1/cookie?candidates=0', `${matcher.url}/v1/cookie?candidates=0&`],
        ['/v1/cookie', `${matcher.url}/v1/cookie?`],
        ['bare route again', `${peer.url}/bare?`],
        [`/v1/cookie, ${FLOOD_CLIENTS} clients`, `${matcher.url}/v1/cookie?`, FLOOD_CLIENTS],
      ])
        rows[name] = await measure(load, matcher, url, clients);
      resolved.matching = await timeResolve(matcher.url, visits);
    } finally {
      ended.abort();
      peer.stop();
      await sending;
    }
    const bare = (rows['bare route']['answers/s'] + rows['bare route again']['answers/s']) / 2;
    for (const row of Object.values(rows)) row['of bare'] = Number((row['answers/s'] / bare).toFixed(2));
    console.log(`${CLIENTS} clients, a pool of ${known.size} cookies, and ${rate} events a second`);
    console.table(rows);
    console.log('POST /v1/resolve, one call at a time');
    console.table(resolved);
  });
});
