import { join } from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import { packTar } from 'modern-tar';
import { describe, expect, test } from 'vitest';
import { readProfiles } from '../../src/batch/read-profiles.js';
import { eventsOf, fatesOf, file, folder, outcomesOf, warningsOf } from './support.js';

const timestamp = Date.UTC(2025, 2, 1, 10);
const line = (cookieId, fields = {}) => `${JSON.stringify({ cookieId, timestamp, ...fields })}\n`;
type Files = Record<string, string | Buffer>;

function folderOf(name, files: Files) {
  for (const [path, content] of Object.entries(files)) file(content, join(name, path));
  return join(folder, name);
}

async function tar(files: Files) {
  const entries = Object.entries(files).map(([name, content]) => {
    const body = Buffer.from(content);
    return { header: { name, size: body.length }, body };
  });
  return gzipSync(await packTar(entries));
}

/** With its files stored as they are. */
function zip(files: Files) {
  const numbers = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const [stored, listed] = [[], []] as Buffer[][];
  for (const [path, content] of Object.entries(files)) {
    const [name, body] = [Buffer.from(path), Buffer.from(content)];
    const facts = Buffer.concat([
      Buffer.alloc(10),
      numbers(crc32(body), body.length, body.length, name.length),
    ]);
    const at = numbers(Buffer.concat(stored).length);
    stored.push(numbers(0x04034b50), facts, name, body);
    listed.push(numbers(0x02014b50), Buffer.alloc(2), facts, Buffer.alloc(10), at, name);
  }
  const [start, list] = [Buffer.concat(stored), Buffer.concat(listed)];
  const end = numbers(0x06054b50, 0, 0x10001 * Object.keys(files).length, list.length, start.length);
  return Buffer.concat([start, list, end, Buffer.alloc(2)]);
}

describe.each([
  ['zip', zip],
  ['tar', tar],
])('a %s archive', (kind, pack) => {
  test('is read as a folder is', async () => {
    const path = file(
      await pack({
        '7/a.json.gz': gzipSync(line('a')),
        '__MACOSX/._a': 'junk',
        'consent=false/b.csv': `cookieId,timestamp\nb,${timestamp}\n`,
        'c.jsonl': line('c') + line('d', { timestamp: 'never' }),
      }),
    );
    expect(await fatesOf(path)).toEqual(['a', 'b refuses', 'c', 'invalid_timestamp']);
    expect((await warningsOf(path))[0]).toContain(`line 2 of ${path}/c.jsonl`);
  });

  test("may be Adobe's, with the column names in it or in another", async () => {
    const hits = `1\t2\t${timestamp}\n`;
    const lookups = {
      'browser.tsv': '1\tChrome\n',
      'column_headers.tsv': 'post_visid_high\tpost_visid_low\thit_time_gmt\n',
    };
    expect(await fatesOf(file(await pack({ 'hit_data.tsv': hits, ...lookups })))).toEqual(['1-2']);
    const delivery = folderOf(`adobe-${kind}`, {
      '01-shop_2025-03-01.tsv.gz': gzipSync(hits),
      [`shop_2025-03-01-lookup_data.${kind}`]: await pack(lookups),
      'shop_2025-03-01.txt': 'Datafeed-Manifest-Version: 1.0\n Lookup-Files: 1\n',
    });
    expect(await fatesOf(delivery)).toEqual(['1-2']);
  });

  test('that is cut short, or holds a workbook, a lake or another archive, is refused', async () => {
    const whole = await pack({ 'a.jsonl': line('a').repeat(50) });
    await expect(fatesOf(file(whole.subarray(0, -30)))).rejects.toThrow(/cut short/);
    for (const [name, content, problem] of [
      ['[Content_Types].xml', '<Types/>', /workbook/],
      ['t/_delta_log/0.json', '{}', /Delta table/],
      ['inner', whole, /is an archive/],
    ] as const)
      await expect(fatesOf(file(await pack({ [name]: content })))).rejects.toThrow(problem);
  });
});

test("a zip's damaged file is noticed", async () => {
  const damaged = Buffer.from(
    zip({ 'a.jsonl': line('abc') })
      .toString('latin1')
      .replace('abc', 'abd'),
    'latin1',
  );
  await expect(fatesOf(file(damaged))).rejects.toThrow(/checksum/);
});

describe("Hive's partitions", () => {
  const call = `${JSON.stringify({ anonymousId: 'v', timestamp })}\n`;
  const table = folderOf('hive', {
    'city=S%C3%A3o Paulo/consent=true/tier=gold/0.json': line('a'),
    'city=__HIVE_DEFAULT_PARTITION__/consent=false/0.json': line('a'),
    'city=x/consent=false/1.json': line('b', { consent: true }) + call,
    'city=y/analytics_consent=no/0.json': line('c') + call,
  });

  test('give their columns to every record, and to a mapping', async () => {
    expect(await fatesOf(table)).toEqual([
      'a',
      'a refuses',
      'b refuses',
      'v refuses',
      'unread_consent',
      'unread_consent',
    ]);
    expect((await eventsOf(table))[0]).toEqual({
      cookieId: 'a',
      timestamp,
      city: 'São Paulo',
      consent: true,
    });
    const mapping = 'attributes.tier=tier,consent=analytics_consent';
    const events = await eventsOf(table, { mapping });
    expect([events[0].attributes, events[4].consent, events[5].consent]).toEqual([
      { tier: 'gold' },
      false,
      false,
    ]);
  });

  test('count for a file that is named alone', async () => {
    expect(await fatesOf(join(table, 'city=x/consent=false/1.json'))).toEqual(['b refuses', 'v refuses']);
  });
});

test.each([
  ['Delta', '_delta_log/0.json'],
  ['Iceberg', 'metadata/v1.metadata.json'],
  ['Hudi', '.hoodie/hoodie.properties'],
])('a table in %s is refused, however its files are named', async (format, mark) => {
  const table = folderOf(`${format}/table`, { [mark]: '{}', 'data/day=1/0.parquet': 'PAR1' });
  for (const input of [
    table,
    join(table, '..'),
    `${table}/**/*.parquet`,
    join(table, 'data/day=1/0.parquet'),
  ])
    await expect(eventsOf(input)).rejects.toThrow(new RegExp(`table: is an? ${format} table.*export it`));
});

test("a Segment warehouse gives each call once, from its event's own table where there is one", async () => {
  const rows = (columns, ...values) =>
    [
      `id,anonymous_id,timestamp,${columns}`,
      ...values.map(([id, rest]) => `${id},a1,${timestamp},${rest}`),
    ].join('\n');
  const warehouse = folderOf('warehouse', {
    'identifies.csv': rows('user_id', ['m0', 'ann']),
    'order_completed.csv': rows('event,total', ['m2', 'order_completed,812.5']),
    'tracks/part-0.csv': rows('event', ['m1', 'trip_searched'], ['m2', 'order_completed'], ['m3', 'other']),
    'trip_searched.csv': rows('event,origin,destination', ['m1', 'trip_searched,LHR,JFK']),
    'users.csv': 'id,received_at\nann,2025-03-01\n',
  });
  expect(await outcomesOf(warehouse)).toMatchObject([
    { kind: 'identify' },
    { event: { eventId: 'm2', conversion: 812.5 } },
    { event: { eventId: 'm1', destination: 'JFK' } },
    { reason: 'repeat' },
    { reason: 'repeat' },
    { event: { eventId: 'm3' } },
  ]);
});

test("GA4's daily and intraday tables count an event once, whatever their names", async () => {
  const row = (event_name, more = {}) =>
    `${JSON.stringify({ user_pseudo_id: 'c1', event_timestamp: timestamp * 1000, event_name, ...more })}\n`;
  const [daily, intraday] = [
    row('page_view', { is_active_user: true }) + row('scroll'),
    row('page_view') + row('click'),
  ];
  const tables = folderOf('ga4', {
    'events_20250301.json': daily,
    'events_intraday_20250301.json': intraday,
  });
  expect(await fatesOf(tables)).toEqual(['c1', 'c1', 'repeat', 'c1']);
  expect((await readProfiles({ events: [file(intraday), file(daily)] })).repeats.count).toBe(1);
});
