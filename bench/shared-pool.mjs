// A data set through one matcher and through four that share the pool, beside `match` with the same model.
// usage: node bench/shared-pool.mjs SET [--model DIR]
// SET is a folder with events.jsonl.gz, labels.csv and truth.csv, as `simulate --out` writes.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { readEvents } from '../dist/input/files/events.js';
import { pairKey, published, readCsv, scorer } from './pairs-support.mjs';
import { until, withPipeline, withServers } from './stream-support.mjs';

const PARTITIONS = 12;
const VISITS = 200;
const SESSION_MS = 6000;

const { values, positionals } = parseArgs({ options: { model: { type: 'string' } }, allowPositionals: true });
if (positionals.length !== 1) throw new Error('usage: node bench/shared-pool.mjs SET [--model DIR]');
const [set] = positionals;
const files = [join(set, 'events.jsonl.gz'), '--labels', join(set, 'labels.csv')];
const score = scorer(await readCsv(join(set, 'truth.csv')));

/** The first events of some cookies, under ids that the pool does not have. */
const visits = new Map();
for await (const outcomes of readEvents(files[0])) {
  for (const { event } of outcomes) {
    if (event === undefined || (visits.size === VISITS && !visits.has(event.cookieId))) continue;
    const visit = { ...event, cookieId: `new-${event.cookieId}`, userKey: undefined };
    visits.set(event.cookieId, [...(visits.get(event.cookieId) ?? []), visit].slice(0, 10));
  }
  if (visits.size === VISITS) break;
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const ofAll = (nodes, name) => Promise.all(nodes.map(async (node) => (await node.scrape())(name)));

async function resolve({ url }, events) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`${url}/v1/resolve`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ events }),
  });
  await response.arrayBuffer();
  return response.ok;
}

/** One call at a time, to each matcher in turn, after a round that warms them up. */
async function resolveMs(nodes) {
  const times = [];
  for (const events of [...visits.values(), ...visits.values()]) {
    const began = performance.now();
    if (!(await resolve(nodes[times.length % nodes.length], events))) throw new Error('resolve failed');
    times.push(performance.now() - began);
  }
  const sorted = times.slice(visits.size).sort((a, b) => a - b);
  return [0.5, 0.99].map((share) => Math.round(sorted[Math.floor(share * sorted.length)])).join(' / ');
}

/** From a kill, which Kafka notices after the session timeout, until `resolve` answers again. */
async function secondsWithout(nodes, isVictim) {
  const active = await ofAll(nodes, 'linker_active');
  const [victim] = nodes.splice(active.findIndex(isVictim), 1);
  const began = performance.now();
  process.kill(victim.pid, 'SIGKILL');
  const [events] = visits.values();
  await until('the loss to show', async () => !(await resolve(nodes[0], events)), { everyMs: 10 });
  await until('an answer', () => resolve(nodes[0], events));
  const hasDecided = async () =>
    sum(await ofAll(nodes, 'linker_active')) === 1 && sum(await ofAll(nodes, 'linker_pending')) === 0;
  await until('the linker', hasDecided);
  return +((performance.now() - began) / 1000).toFixed(1);
}

async function measure(pipeline, matchers) {
  const nodes = await Promise.all(
    Array.from({ length: matchers }, () => pipeline.start({ role: 'matcher' })),
  );
  const isShared = async () =>
    (await ofAll(nodes, 'matcher_partitions')).every((own) => own === PARTITIONS / matchers);
  await until('the partitions to be shared out', isShared);
  const ingest = await pipeline.start({ role: 'ingest' });
  const before = sum(await ofAll(nodes, 'process_cpu_seconds_total'));
  await pipeline.cli('backfill', ...files);
  await ingest.stop();
  for (const node of [...nodes, ...nodes]) await pipeline.settled(node);
  const held = await ofAll(nodes, 'pool_cookies');
  const row = {
    'processor seconds': Math.round(sum(await ofAll(nodes, 'process_cpu_seconds_total')) - before),
    'largest share': +(Math.max(...held) / sum(held)).toFixed(3),
    'resolve ms, median / 99th': await resolveMs(nodes),
  };
  const pairs = await published(pipeline);
  console.error(`${matchers} measured:`, row);
  if (matchers > 2) {
    row['seconds to lose a matcher'] = await secondsWithout(nodes, (active) => active === 0);
    row['seconds to lose the linker'] = await secondsWithout(nodes, (active) => active === 1);
  }
  return [pairs, row];
}

await withServers(async (servers, folder) => {
  const model = values.model ?? join(folder, 'model');
  const flags = {
    ...servers,
    outputFormat: 'json',
    partitions: PARTITIONS,
    kafkaSessionTimeoutMs: SESSION_MS,
  };
  const runs = {};
  await withPipeline(flags, async (pipeline) => {
    if (values.model === undefined) await pipeline.cli('train', ...files, '--out', model);
    await pipeline.cli('match', ...files, '--model', model, '--out', folder, '--candidates', 'false');
    runs.match = [(await readCsv(join(folder, 'matches.csv'))).map(pairKey), {}];
  });
  for (const matchers of [1, 4])
    runs[matchers] = await withPipeline({ ...flags, model, pool: 'shared' }, (pipeline) =>
      measure(pipeline, matchers),
    );
  const rows = Object.entries(runs).map(([name, [pairs, row]]) => {
    const { said, f1 } = score(pairs);
    return [name, { F1: +(100 * f1).toFixed(2), pairs: said.size, ...row }];
  });
  console.table(Object.fromEntries(rows));
});
