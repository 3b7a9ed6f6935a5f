// From the bytes of a file to index records, beside the limit: the same file through gunzip and JSON.parse alone.
// Each row is a fresh process. A million events take about a minute in all.
// usage: node bench/reading.mjs EVENTS.jsonl.gz [LABELS] [--threads 1,2]
import { execFileSync } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { createGunzip } from 'node:zlib';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { threads: { type: 'string', default: `1,${availableParallelism()}` }, side: { type: 'string' } },
});
const [events, labels] = positionals;

async function measured(work) {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  const seconds = (ms) => Math.round(ms / 100) / 10;
  return {
    seconds: seconds(performance.now() - start),
    cpuSeconds: seconds((user + system) / 1000),
    peakMB: process.resourceUsage().maxRSS >> 10,
  };
}

async function limit() {
  const { eachLine, lineChunks } = await import('../dist/input/files/lines.js');
  const bytes = createReadStream(events, { highWaterMark: 2 ** 20 }).pipe(
    createGunzip({ chunkSize: 2 ** 20 }),
  );
  const parse = async () => {
    for await (const chunk of lineChunks(bytes)) eachLine(chunk, (text) => JSON.parse(text));
  };
  return { 'gunzip and JSON.parse': await measured(parse) };
}

async function reading(threads) {
  const { readProfiles } = await import('../dist/batch/read-profiles.js');
  const { EntryPacker } = await import('../dist/index/entry.js');
  const { chooseViews } = await import('../dist/training/pairs/choose-views.js');
  let profiles;
  const read = await measured(
    async () => ({ profiles } = await readProfiles({ events, labels }, { threads })),
  );
  globalThis.gc();
  const rows = { [`reading, --threads ${threads}`]: { ...read, afterMB: process.memoryUsage().rss >> 20 } };
  if (threads !== 1) return rows;
  const packer = new EntryPacker(chooseViews(profiles, () => true));
  rows['records, on one thread'] = await measured(() => {
    for (const profile of profiles.counts()) packer.pack(profile);
  });
  return rows;
}

if (values.side === undefined) {
  const run = (side) =>
    execFileSync(process.execPath, [
      '--expose-gc',
      fileURLToPath(import.meta.url),
      ...positionals,
      '--side',
      side,
    ]);
  console.table(
    Object.assign({}, ...['limit', ...values.threads.split(',')].map((side) => JSON.parse(run(side)))),
  );
} else {
  console.log(JSON.stringify(await (values.side === 'limit' ? limit() : reading(Number(values.side)))));
}
