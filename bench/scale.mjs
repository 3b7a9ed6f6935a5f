// The time and memory of `match` on half a million synthetic cookies, beside a tenth of them.
// usage: node bench/scale.mjs FOLDER
// The two sets are made in FOLDER, unless they are there. That takes about ten minutes, and the runs as long again.
import { createReadStream, createWriteStream, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { scratch, tripstitch } from './files-support.mjs';

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error('usage: node bench/scale.mjs FOLDER');

/** The simulator's cookies have a third as many events as the paper's, so each page is followed by two more. */
async function* withLaterPages(path) {
  for await (const line of createInterface({ input: createReadStream(path).pipe(createGunzip()) })) {
    const event = JSON.parse(line);
    const later = [2, 3].map((page) => ({
      ...event,
      timestamp: new Date(Date.parse(event.timestamp) + 3000 * (page - 1)),
      url: event.url && `${event.url}${event.url.includes('?') ? '&' : '?'}page=${page}`,
      conversion: undefined,
    }));
    yield `${[event, ...later].map((one) => JSON.stringify(one)).join('\n')}\n`;
  }
}

async function run(people) {
  const set = join(folder, String(people));
  const events = join(set, 'events.jsonl.gz');
  if (!existsSync(events)) {
    await tripstitch(['simulate', '--people', String(people), '--out', set]);
    renameSync(events, `${events}.plain`);
    await pipeline(withLaterPages(`${events}.plain`), createGzip({ level: 1 }), createWriteStream(events));
  }
  const flags = ['--labels', join(set, 'labels.csv'), '--out', join(scratch, 'out')];
  const { seconds, cpuSeconds, megabytes, stdout } = await tripstitch(['match', events, ...flags]);
  const [cookies] = /\S+ cookies/.exec(stdout);
  console.log(
    `${cookies}: ${seconds.toFixed(0)} s, ${cpuSeconds} s of processor time, peak ${megabytes.toFixed(0)} MB`,
  );
  return seconds;
}

const [small, large] = [await run(25_000), await run(250_000)];
console.log(`ten times the cookies take ${(large / small).toFixed(1)} times as long`);
