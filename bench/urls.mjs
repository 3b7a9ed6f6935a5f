// How well trips are read from URLs.
// usage: node bench/urls.mjs FILE... [--half 1|2] [--days N] [--exact] [--verbose]
// A FILE is a CSV of `url` and the trip fields that it states, or gzipped JSON lines of events that have both.
import { createReadStream, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { createGunzip } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { unitHash } from '../dist/support/hash.js';
import { ChunkReader } from '../dist/input/files/chunk-reader.js';

const FIELDS = ['origin', 'destination', 'departureDate', 'returnDate', 'passengers'];
const DAY_MS = 86_400_000;
const { positionals: paths, values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    half: { type: 'string' },
    days: { type: 'string', default: '30' },
    verbose: { type: 'boolean' },
    exact: { type: 'boolean' },
  },
});
if (paths.length === 0) {
  console.error('usage: node bench/urls.mjs FILE... [--half 1|2] [--days N] [--exact] [--verbose]');
  process.exit(2);
}

/** Sites fall into two halves by name, so that rules can be written on one and checked on the other. */
function halfOf(url) {
  const host = /^(?:\w+:\/\/)?([^/?#]*)/.exec(url)[1];
  const name = host
    .replace(/(?:\.com?)?\.\w+$/, '')
    .split('.')
    .at(-1);
  return unitHash(name) < 0.5 ? '1' : '2';
}

/** A slug and the name that it spells are one place. */
function isSame(read, stated) {
  const fold = (text) =>
    flags.exact
      ? text
      : text
          .toLowerCase()
          .replace(/[^\p{L}\p{N}]+/gu, ' ')
          .trim();
  return fold(read) === fold(stated);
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
      if (read !== '') counts[isSame(read, stated) ? 'right' : 'wrong']++;
      if (flags.verbose && !isSame(read, stated))
        console.log(`${field}: read "${read}", stated "${stated}" in ${truth.url}`);
    }
  };
  let line = 0;
  for await (const record of records) {
    if (flags.half && halfOf(record.url) !== flags.half) continue;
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

/** These URLs come without times, and the time helps to tell day from month. */
function rowsOf(path) {
  return parse(readFileSync(path), { columns: true }).map((row) => ({
    ...row,
    timestamp: row.departureDate ? Date.parse(row.departureDate) - flags.days * DAY_MS : Date.UTC(2026, 0, 1),
  }));
}

for (const path of paths) await score(basename(path), path.endsWith('.csv') ? rowsOf(path) : eventsOf(path));
