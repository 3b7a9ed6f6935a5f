// How well trips are read from URLs.
// usage: node bench/urls.mjs DATA [--verbose]
// DATA holds formats/travel_urls.csv (url and the fields it states) and synthetic/events.jsonl.gz.
import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createGunzip } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { ChunkReader } from '../dist/input/files/chunk-reader.js';

const FIELDS = ['origin', 'destination', 'departureDate', 'returnDate', 'passengers'];
const DAY_MS = 86_400_000;
const [data, verbose] = process.argv.slice(2);
if (!data) {
  console.error('usage: node bench/urls.mjs DATA [--verbose]');
  process.exit(2);
}

/** Reads each record without its trip, as a file is read, and compares. A field that is not stated but read is wrong. */
async function score(name, records) {
  const chunks = new ChunkReader({});
  const waiting = new Map();
  const counts = { stated: 0, right: 0, wrong: 0 };
  const compare = ({ event, line }) => {
    const truth = waiting.get(line);
    waiting.delete(line);
    for (const field of FIELDS) {
      const [stated, read] = [String(truth[field] ?? ''), String(event?.[field] ?? '')];
      if (stated !== '') counts.stated++;
      if (read !== '') counts[read === stated ? 'right' : 'wrong']++;
      if (verbose && read !== stated)
        console.log(`${field}: read "${read}", stated "${stated}" in ${truth.url}`);
    }
  };
  let line = 0;
  for await (const record of records) {
    waiting.set(++line, record);
    const outcome = chunks.reader.read({ cookieId: 'visitor', timestamp: record.timestamp, url: record.url });
    chunks.pass([{ ...outcome, line }]).forEach(compare);
  }
  chunks.flush().forEach(compare);
  const share = (count) => `${count} (${((100 * count) / counts.stated).toFixed(2)}%)`;
  console.log(
    `${name}: ${line} URLs, ${counts.stated} stated fields, right ${share(counts.right)}, wrong ${share(counts.wrong)}`,
  );
}

async function* eventsOf(path) {
  for await (const line of createInterface({ input: createReadStream(path).pipe(createGunzip()) }))
    yield JSON.parse(line);
}

// These URLs come without times, and the time helps to tell day from month, so several are tried.
const urls = parse(readFileSync(join(data, 'formats/travel_urls.csv')), { columns: true });
const fixed = Date.UTC(2026, 0, 1);
for (const days of [7, 30, 180]) {
  const timed = urls.map((row) => ({
    ...row,
    timestamp: row.departureDate ? Date.parse(row.departureDate) - days * DAY_MS : fixed,
  }));
  await score(`travel_urls.csv, seen ${days} days before departure`, timed);
}
await score(
  'travel_urls.csv, all seen on 2026-01-01',
  urls.map((row) => ({ ...row, timestamp: fixed })),
);
await score('synthetic', eventsOf(join(data, 'synthetic/events.jsonl.gz')));
