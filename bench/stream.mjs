// The stream's speed. An ingester and a matcher work off the first 70% of a data set, against a bare loop that only
// decodes it. Later cookies have no logins and cost more, so the next 10% measures their own peak rate. The rest
// arrives at half of that, with a model swap half way, for the time to a match.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { readModel, writeModel } from '../dist/training/folder.js';
import { readToEnd } from '../dist/stream/kafka/kafka.js';
import { decodeMatch } from '../dist/stream/kafka/records/output.js';
import { connectRedis } from '../dist/stream/redis/connect.js';
import { ModelStore } from '../dist/stream/redis/model-store.js';
import { withCurrent, withModel } from '../dist/stream/catalogue.js';
import { redisSettings } from '../dist/settings/groups/redis.js';
import { loadSettings } from '../dist/settings/load.js';
import { readRecords, refit, send, timeBacklog, train, workedOff } from './stream-load.mjs';
import { output, pace, redisBytes, until, withPipeline, withServers } from './stream-support.mjs';

const BACKLOG_SHARE = 0.7;
const BURST_SHARE = 0.1;
const IDLE_SECONDS = 30;
const DELAY_BUCKETS = [0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 30, 60, 300];

const options = {
  labels: { type: 'string' },
  model: { type: 'string' },
  next: { type: 'string' },
  'no-idle': { type: 'boolean' },
  rebuild: { type: 'boolean' },
  events: { type: 'string', default: 'Infinity' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (positionals.length !== 1 || !(values.labels ?? values.model)) {
  console.error(
    'usage: node bench/stream.mjs EVENTS [--labels CSV] [--model DIR] [--next DIR] [--events N] [--rebuild] [--no-idle]\nIt trains the first model unless --model names one, and the one that is swapped in unless --next does.',
  );
  process.exit(2);
}

/** From this process, since starting `tripstitch models import` would take a core from the service for seconds. */
async function publish({ flags }, model) {
  const redis = await connectRedis(loadSettings(redisSettings, { flags }));
  const promote = (catalogue) => withCurrent(withModel(catalogue, model, 'imported'), model.version);
  await new ModelStore(redis, flags.prefix).update(promote, { model });
  redis.disconnect();
}

async function bareSeconds({ flags }, events) {
  const job = JSON.stringify({ name: 'bare', events, flags });
  return JSON.parse(
    await output(process.execPath, [fileURLToPath(new URL('ingest.mjs', import.meta.url)), '--job', job]),
  );
}

/** From the service's own histogram, which counts until the event has been committed and read back. */
function delays(before, after) {
  const gained = (name) => after(name) - before(name);
  const matches = gained('match_delay_seconds_count');
  const within = (seconds) => gained(`match_delay_seconds_bucket{le="${seconds}"}`) / matches;
  const bound = (share) => 1000 * (DELAY_BUCKETS.find((seconds) => within(seconds) >= share) ?? NaN);
  return `p50 <= ${bound(0.5)} ms, p99 <= ${bound(0.99)} ms, ${(100 * within(0.5)).toFixed(1)}% of ${matches} within 500 ms`;
}

/** Pairs to which the model swapped in gave another probability. Throws unless the swap really changed the model. */
async function checkSwap({ kafka, topics }, metric, [first, next]) {
  const weights = ({ pairs, paper }) => JSON.stringify(pairs ?? paper);
  if (weights(first) === weights(next)) throw new Error('the two models have the same weights');
  if (metric(`model_info{version="${next.version}"`) !== 1) throw new Error('the second model is not in use');
  const [before, moved] = [new Map(), new Set()];
  for await (const { records } of readToEnd(kafka, [topics.matches])) {
    for (const { matchId, modelVersion, probability } of records.flatMap((one) => decodeMatch(one) ?? [])) {
      if (modelVersion === first.version) before.set(matchId, probability);
      else if ((before.get(matchId) ?? probability) !== probability) moved.add(matchId);
    }
  }
  if (moved.size === 0) throw new Error('the second model changed no probability');
  return `${moved.size} of ${before.size}`;
}

async function measureLoad(pipeline, records, models) {
  const [backlog, burst] = [BACKLOG_SHARE, BACKLOG_SHARE + BURST_SHARE].map((share) =>
    Math.floor(share * records.length),
  );
  await send(pipeline, records.slice(0, backlog));
  const bare = await bareSeconds(pipeline, backlog);
  const { ingest, matcher, seconds, cpu } = await timeBacklog(pipeline, models[0], backlog);
  const scored = await matcher.scrape();

  const burstBegan = performance.now();
  await send(pipeline, records.slice(backlog, burst));
  await workedOff(ingest, matcher, burst);
  const peak = (1000 * (burst - backlog)) / (performance.now() - burstBegan);
  await sleep(3000);
  const loaded = await matcher.scrape();

  const next = await readModel(models[1]);
  const rest = records.slice(burst);
  const sending = pace(rest, peak / 2, (part) => send(pipeline, part));
  await sleep((1000 * rest.length) / peak);
  const halfWay = await matcher.scrape();
  await Promise.all([publish(pipeline, next), sending]);
  const ingestLag = await pipeline.ingestLag();
  await until('the last cookies', async () => (await matcher.scrape())('waiting_cookies') === 0);
  await until('the swap', async () => (await matcher.scrape())('model_swaps_total') > 0, {
    timeoutMs: 120_000,
  });
  const last = await matcher.scrape();
  // Only then has every older pair been scored by the second model.
  await pipeline.settled(matcher);
  const cookies = last('pool_cookies');
  return {
    'bare loop, events/s': Math.round(backlog / bare.seconds),
    'ingest and matching, events/s': Math.round(backlog / seconds),
    'ratio (target 0.3)': (bare.seconds / seconds).toFixed(3),
    'CPU seconds: bare, ingest, matcher': [bare.cpuSeconds, ...cpu].map((used) => used.toFixed(1)).join(', '),
    'scorings a cookie': (scored('cookies_scored_total') / scored('pool_cookies')).toFixed(2),
    'later cookies: peak, offered events/s': `${Math.round(peak)}, ${Math.round(peak / 2)}`,
    'quiet to match (target p99 500 ms)': delays(loaded, halfWay),
    'the same during a swap': delays(halfWay, last),
    'swaps done, cookies rescored': `${last('model_swaps_total')}, ${last('cookies_scored_total{reason="model"}')}`,
    'the swap built a new index': last('index_build_seconds') !== halfWay('index_build_seconds'),
    'pairs whose probability it changed': await checkSwap(pipeline, last, [await readModel(models[0]), next]),
    'events behind at the end': ingestLag,
    'cookies, profile bytes each': `${cookies}, ${Math.round(last('pool_bytes') / cookies)}`,
    'Redis bytes a cookie': Math.round((await redisBytes(pipeline.flags)) / cookies),
    "matcher's MB, before the swap": Math.round(halfWay('process_resident_memory_bytes') / 2 ** 20),
  };
}

/** All three roles in one process, with a model, and a few cookies long since matched. */
async function measureIdle(pipeline, records, model) {
  await pipeline.cli('models', 'import', model);
  await send(pipeline, records.slice(0, 100));
  const node = await pipeline.start({ publishUnverified: true });
  await pipeline.settled(node);
  const cpuSeconds = async () => (await node.scrape())('process_cpu_seconds_total');
  // Start-up's compilation and garbage, and the trainer's first look, are not idling.
  await sleep(30_000);
  const before = await cpuSeconds();
  await sleep(1000 * IDLE_SECONDS);
  return {
    'idle, % of a core (target 3)': ((100 * ((await cpuSeconds()) - before)) / IDLE_SECONDS).toFixed(2),
  };
}

function print(figures) {
  for (const [name, value] of Object.entries(figures)) console.log(`${name.padEnd(38)} ${value}`);
}

await withServers(async (servers, folder) => {
  const records = await readRecords(positionals[0], values.labels, Number(values.events));
  const models = [values.model ?? join(folder, 'first'), join(folder, 'second')];
  const load = await withPipeline(servers, async (pipeline) => {
    // As in a refit, the second model has seen more logins than the first.
    const share = (part) => records.slice(0, Math.floor(part * BACKLOG_SHARE * records.length));
    if (!values.model) await train(pipeline, share(0.5), models[0]);
    if (values.next) await writeModel(models[1], await readModel(values.next));
    else await refit(share(1), models[1], models[0]);
    // A refit mostly keeps its views, and so the index. A change of `verified` is one way to need a new one.
    if (values.rebuild) await writeModel(models[1], { ...(await readModel(models[1])), verified: false });
    return measureLoad(pipeline, records, models);
  });
  console.log(`${records.length} events from ${positionals[0]}`);
  print(load);
  if (!values['no-idle'])
    print(await withPipeline(servers, (pipeline) => measureIdle(pipeline, records, models[0])));
});
