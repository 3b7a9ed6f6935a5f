// How long ordinary cookies take from their events to their traveller id, alone and beside one with a million events.
// The flood comes in spells with calm ones between, so that both kinds meet a pool of the same size.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { simulate } from '../dist/evaluation/simulation/simulate.js';
import { pace, until, withPipeline, withServers } from './stream-support.mjs';

const QUIET_MS = 500;
const NEW_COOKIES_PER_SECOND = 40;
const SPELLS = 4;
const CALM_MS = 8000;
const CAUGHT_UP_RECORDS = 1000;
const WARM_UP_MS = 5000;
const options = {
  events: { type: 'string', default: '1000000' },
  rate: { type: 'string', default: '20000' },
};
const { values } = parseArgs({ options });

const { events } = simulate({ seed: 2, people: 5000, crawlerShare: 0 });
const visits = new Map();
for (const event of events) visits.set(event.cookieId, [...(visits.get(event.cookieId) ?? []), event]);
// Everybody's events, and so a great variety of tokens.
const hotLines = events.map(
  (event) => `${JSON.stringify({ ...event, userKey: undefined, cookieId: 'hot-cookie' })}\n`,
);

/** Through kcat, as producing it here would hold up the clock that times the other cookies. */
async function flood({ flags, topics }, count) {
  const args = [
    '-P',
    '-b',
    flags.kafkaBrokers,
    '-t',
    topics.events,
    '-k',
    'hot-cookie',
    '-X',
    'partitioner=murmur2',
  ];
  const kcat = spawn('kcat', args, { stdio: ['pipe', 'inherit', 'inherit'] });
  const exited = once(kcat, 'exit');
  const lines = Array.from({ length: count }, (_, at) => hotLines[at % hotLines.length]);
  await pace(lines, Number(values.rate), (part) => kcat.stdin.write(part.join('')));
  kcat.stdin.end();
  if ((await exited)[0] !== 0) throw new Error('kcat failed');
}

/** `work` is given a function that names the spell under way. */
async function delaysDuring(pipeline, work) {
  const [sent, delays, ended] = [new Map(), [], new AbortController()];
  let spell, hotPartition;
  const onBatch = ({ records, partition }) => {
    for (const { key } of records) {
      const cookie = sent.get(String(key));
      if (cookie?.spell) delays.push({ ...cookie, partition, ms: performance.now() - cookie.at - QUIET_MS });
      if (String(key) === 'hot-cookie') hotPartition = partition;
      sent.delete(String(key));
    }
  };
  const follower = pipeline.kafka.follow({ topics: [pipeline.topics.travellers], onBatch });
  const send = (cookieIds) => {
    for (const cookieId of cookieIds) sent.set(cookieId, { spell, at: performance.now() });
    return pipeline.send(cookieIds.flatMap((cookieId) => visits.get(cookieId)));
  };
  await Promise.all([
    work((name) => (spell = name)).finally(() => ended.abort()),
    pace(visits.keys(), NEW_COOKIES_PER_SECOND, send, ended.signal),
  ]);
  await until('every ordinary cookie', () => sent.size === 0, { timeoutMs: 300_000 });
  await follower.stop();
  const of = (name, isPlaced = () => true) =>
    delays.filter((delay) => delay.spell === name && isPlaced(delay.partition)).map(({ ms }) => ms);
  return {
    alone: summarise(of('calm')),
    'beside it, in other partitions': summarise(of('flood', (partition) => partition !== hotPartition)),
    'beside it, in its partition': summarise(of('flood', (partition) => partition === hotPartition)),
  };
}

function summarise(delays) {
  delays.sort((a, b) => a - b);
  const quantile = (share) => Math.round(delays[Math.floor(share * delays.length)]);
  return {
    cookies: delays.length,
    'p50 ms past the quiet period': quantile(0.5),
    'p90 ms': quantile(0.9),
    'p99 ms': quantile(0.99),
  };
}

await withServers((servers, folder) =>
  withPipeline({ ...servers, quietMs: QUIET_MS }, async (pipeline) => {
    await pipeline.cli('simulate', '--people', '500', '--out', folder);
    const files = [`${folder}/events.jsonl.gz`, '--labels', `${folder}/labels.csv`];
    await pipeline.cli('train', ...files, '--out', folder);
    const node = await pipeline.start({ model: folder });
    await until('the matcher', async () => (await node.scrape())('linker_active') === 1);
    const delays = await delaysDuring(pipeline, async (enter) => {
      await sleep(WARM_UP_MS);
      for (let spell = 0; spell < SPELLS; spell++) {
        enter('calm');
        await sleep(CALM_MS);
        // Cookies that are sent on either edge of a spell live through both kinds.
        enter(undefined);
        await sleep(2 * QUIET_MS);
        enter('flood');
        await flood(pipeline, Number(values.events) / SPELLS);
        await until('ingest', async () => (await node.scrape())('ingest_lag_records') < CAUGHT_UP_RECORDS);
        enter(undefined);
        await sleep(2 * QUIET_MS);
      }
    });
    console.table(delays);
  }),
);
