// A data set through the real stream, read back with kcat, against `match` on the same events.
// SET is a folder with events.jsonl.gz, labels.csv and truth.csv (cookieId,userKey,split), as `simulate --out` writes.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { readEvents } from '../dist/input/files/events.js';
import { seededRandom, shuffle } from '../dist/support/random.js';
import { pairKey, published, readCsv, scorer } from './pairs-support.mjs';
import { pace, until, withPipeline, withServers } from './stream-support.mjs';

const REPLAY_SECONDS = 20;
const QUIET_MS = 200;
/** Its events keep the stream from falling silent. Every run has this cookie, since it bears on how rare things are. */
const BYSTANDER = { cookieId: 'bench-bystander', timestamp: 1e12 };

async function selfTrained(pipeline, files) {
  const node = await pipeline.start();
  await pipeline.send([BYSTANDER]);
  await pipeline.cli('produce', ...files);
  await until('the first model', async () => (await node.scrape())('model_loaded') === 1);
  await pipeline.settled(node);
  return published(pipeline);
}

async function whenCalm(pipeline, node) {
  let calm = 0;
  await until('the backlog to clear', async () => {
    const metric = await node.scrape();
    const backlog =
      metric('waiting_cookies') +
      metric('stale_cookies') +
      metric('linker_pending') +
      metric('ingest_lag_records');
    calm = backlog <= 2 ? calm + 1 : 0;
    return calm === 20;
  });
  return published(pipeline);
}

/** Returns the output while traffic goes on, before a pass and after one, and then once input has fallen silent. */
async function replayed(pipeline, model, events) {
  const node = await pipeline.start({ model, quietMs: QUIET_MS });
  await until('the matcher', async () => (await node.scrape())('linker_active') === 1);
  await pace(events, events.length / REPLAY_SECONDS, pipeline.send);
  const ticker = setInterval(() => void pipeline.send([BYSTANDER]), QUIET_MS);
  const running = await whenCalm(pipeline, node);
  const rescored = async () => (await node.scrape())('cookies_scored_total{reason="settling"}');
  const before = await rescored();
  await until('a pass', async () => (await rescored()) > before);
  const passed = await whenCalm(pipeline, node);
  clearInterval(ticker);
  await sleep(QUIET_MS);
  await pipeline.settled(node);
  return [running, passed, await published(pipeline)];
}

const { positionals } = parseArgs({ allowPositionals: true });
if (positionals.length !== 1) {
  console.error('usage: node bench/stream-accuracy.mjs SET');
  process.exit(2);
}
const [set] = positionals;
const files = [join(set, 'events.jsonl.gz'), '--labels', join(set, 'labels.csv')];
const score = scorer(await readCsv(join(set, 'truth.csv')));
const logins = new Map((await readCsv(files[2])).map(({ cookieId, userKey }) => [cookieId, userKey]));
const events = [];
for await (const outcomes of readEvents(files[0])) {
  for (const { event } of outcomes) if (event) events.push({ ...event, userKey: logins.get(event.cookieId) });
}

await withServers(async (servers, folder) => {
  const flags = { ...servers, outputFormat: 'json' };
  const model = join(folder, 'model');
  const bystander = join(folder, 'bystander.jsonl');
  await writeFile(bystander, JSON.stringify(BYSTANDER));
  const runs = {};
  await withPipeline(flags, async (pipeline) => {
    await pipeline.cli('train', bystander, ...files, '--out', model);
    await pipeline.cli('match', bystander, ...files, '--model', model, '--out', folder);
    runs.match = (await readCsv(join(folder, 'matches.csv'))).map(pairKey);
    runs['stream, trained by itself'] = await selfTrained(pipeline, files);
  });
  const orders = { 'in time order': events, shuffled: shuffle([...events], seededRandom(1)) };
  for (const [order, ordered] of Object.entries(orders)) {
    const [running, passed, silent] = await withPipeline(flags, (pipeline) =>
      replayed(pipeline, model, ordered),
    );
    Object.assign(runs, {
      [`fixed model, ${order}, still running`]: running,
      [`fixed model, ${order}, still running, after a pass`]: passed,
      [`fixed model, ${order}, drained`]: silent,
    });
  }

  const reference = score(runs.match);
  const rows = Object.entries(runs).map(([name, pairs]) => {
    const { said, precision, recall, f1 } = score(pairs);
    const shared = [...said].filter((key) => reference.said.has(key)).length;
    const [P, R, F1] = [precision, recall, f1].map((share) => +(100 * share).toFixed(1));
    if (name.endsWith('drained') && Math.abs(f1 - reference.f1) > 0.02) process.exitCode = 1;
    return [
      name,
      {
        precision: P,
        recall: R,
        F1,
        pairs: said.size,
        'not in match': said.size - shared,
        'only in match': reference.said.size - shared,
      },
    ];
  });
  console.table(Object.fromEntries(rows));
});
