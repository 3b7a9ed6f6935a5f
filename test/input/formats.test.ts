import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import avro from 'avsc';
import { describe, expect, test } from 'vitest';
import { readProfiles } from '../../src/batch/read-profiles.js';
import { hashUserId } from '../../src/input/events/user-key.js';
import { readLabels } from '../../src/input/files/labels.js';
import { Summary } from '../../src/input/sources/summary.js';
import { eventsOf, fatesOf, file, fixture, folder, outcomesOf, warningsOf } from './support.js';

const timestamp = Date.UTC(2025, 2, 1, 10);
const line = (cookieId, fields = {}) => `${JSON.stringify({ cookieId, timestamp, ...fields })}\n`;
const hashed = { email: expect.stringMatching(/^i1_/) };

test("Parquet's bytes, decimals, INT96 and zones keep their values", async () => {
  expect(await eventsOf(fixture('types.parquet'), { timeZone: 'America/New_York', useIp: true })).toEqual([
    {
      cookieId: '80ffffff-ffff-ffff-ffff-ffffffffffff',
      timestamp: timestamp + 5 * 3_600_000,
      userKey: hashUserId('12345678901234567891'),
      eventId: '0901',
      departureDate: '2025-04-15',
      conversion: 1.234,
      ip: expect.stringMatching(/^n1_/),
      identifiers: hashed,
    },
    {
      cookieId: '81ffffff-ffff-ffff-ffff-ffffffffffff',
      timestamp: timestamp + 5 * 3_600_000,
      userKey: hashUserId('-7'),
      eventId: 'e2',
    },
  ]);
});

test.each(['deflate', 'snappy'])('an Avro container with %s', async (codec) => {
  const event = {
    cookieId: '9007199254740993',
    timestamp,
    departureDate: '2025-04-15',
    identifiers: hashed,
    conversion: 412.5,
  };
  expect(await eventsOf(fixture(`${codec}.avro`))).toEqual([event, event, event]);
});

test("a batch's calls get its context and its time of sending, wherever those stand", async () => {
  const call = {
    type: 'page',
    anonymousId: 'c1',
    originalTimestamp: '2019-01-01T00:00:00Z',
    context: { locale: 'fr' },
  };
  const batch = {
    receivedAt: '2025-03-01T10:00:05Z',
    batch: [call, call],
    context: { locale: 'en', os: { name: 'ios' } },
    sentAt: '2019-01-01T00:00:05Z',
  };
  for (const text of [JSON.stringify(batch, null, 1), `${JSON.stringify(batch)}\n`]) {
    const event = { cookieId: 'c1', timestamp, language: 'fr', os: 'iOS' };
    expect(await eventsOf(file(text + text))).toEqual([event, event, event, event]);
  }
});

test("an Adobe feed's escapes are undone, and its quotes are text", async () => {
  const header = 'exclude_hit\thit_time_gmt\tpost_evar1\tpost_visid_high\tpost_visid_low\n';
  const hit = (value, low, excluded = 0) => `${excluded}\t${timestamp / 1000}\t${value}\t1\t${low}\n`;
  const hits = hit('a\\\tb', 2) + hit('a\\\nb', 3) + hit('"a\\\\', 4) + hit('a', 5, 1);
  file(header, 'feed/column_headers.tsv');
  file('1\tChrome\n', 'feed/browser.tsv');
  for (const path of [file(hits, 'feed/hit_data.tsv'), join(folder, 'feed'), file(header + hits)]) {
    const outcomes = await outcomesOf(path, { mapping: 'productName=post_evar1' });
    expect(outcomes.map(({ event, reason }) => reason ?? `${event.cookieId} ${event.productName}`)).toEqual([
      '1-2 a\tb',
      '1-3 a\nb',
      '1-4 "a\\',
      'not_a_visit',
    ]);
  }
});

test("an Adobe hit's long URL is whole, and its text is ISO-8859-1", async () => {
  const url = `https://a.example/?x=${'x'.repeat(240)}&from=LHR&to=JFK`;
  const hit = (type, background) =>
    `1\t2\t${timestamp}\t${url}\t${url.slice(0, 255)}\tmünchen\t${type}\t${background}\n`;
  const header =
    'post_visid_high\tpost_visid_low\thit_time_gmt\tpage_url\tpost_page_url\tgeo_city\tpost_visid_type\tcustomer_perspective\n';
  for (const encoding of ['latin1', 'utf8'] as const)
    expect(
      await outcomesOf(file(Buffer.from(header + hit(5, 0) + hit(1, 0) + hit(5, 1), encoding))),
    ).toMatchObject([
      { event: { url, destination: 'JFK', city: 'münchen' } },
      { reason: 'no_cookie' },
      { reason: 'not_a_visit' },
    ]);
});

test("Adobe's numbers are read as pandas writes them, and refused as a spreadsheet rounds them", async () => {
  const rows = [
    ['post_visid_high', 'post_visid_low', 'post_visid_type', 'hit_time_gmt'],
    ['11.0', '22.0', '5.0', timestamp],
    ['11.0', '22.0', '1.0', timestamp],
    ['1.23E+18', '22', '5', timestamp],
  ];
  const feed = file(rows.map((row) => row.join('\t')).join('\n'));
  expect(await fatesOf(feed)).toEqual(['11-22', 'no_cookie', 'invalid_cookie_id']);
});

test("CloudFront's second encoding is undone in every field", async () => {
  const log = `#Fields: date time cs-uri-stem cs(Cookie)\n2025-03-01\t10:00:00\t/to/M%25C3%25A1laga%2520Bay\tvid=%2522c1%2522\n`;
  expect(await eventsOf(file(log))).toMatchObject([{ cookieId: 'c1', url: '/to/Málaga%20Bay' }]);
});

test.each([
  ['local-timestamp-millis', 1, 5],
  ['local-timestamp-micros', 1e3, 5],
  ['timestamp-micros', 1e3, 0],
])("Avro's %s is read as in Parquet", async (logicalType, unit, hours) => {
  const type = { type: 'long', logicalType };
  const fields = [
    { name: 'cookieId', type: 'string' },
    { name: 'timestamp', type },
    { name: 'departureDate', type: ['null', type] },
  ];
  const encoder = new avro.streams.BlockEncoder({ type: 'record', name: 'E', fields } as avro.Schema);
  encoder.end({ cookieId: 'c1', timestamp: timestamp * unit, departureDate: Date.UTC(2025, 3, 15) * unit });
  expect(await eventsOf(file(await buffer(encoder)), { timeZone: 'America/New_York' })).toEqual([
    { cookieId: 'c1', timestamp: timestamp + hours * 3_600_000, departureDate: '2025-04-15' },
  ]);
});

test('brotli is known by its name, and suspected without one', async () => {
  const packed = brotliCompressSync(Array.from({ length: 50 }, (_, at) => line(`c${at ** 5}`)).join(''));
  expect(await eventsOf(file(packed, 'events.jsonl.br'))).toHaveLength(50);
  await expect(eventsOf(file(packed))).rejects.toThrow(/may be brotli.*unpack/);
});

test('a summary lists the attributes that were kept and the fields that were not read', async () => {
  const call = {
    anonymousId: 'c1',
    timestamp,
    context: { locale: 'fr', screen: { width: 390 } },
    properties: { tier: 'gold', empty: null },
  };
  const summary = new Summary();
  const settings = { mapping: 'attributes.tier=properties.tier', listsUnread: true };
  for (const outcome of await outcomesOf(file(JSON.stringify(call)), settings)) summary.add(outcome);
  expect(summary.sites().map(({ attributes, unread }) => [{ ...attributes }, { ...unread }])).toEqual([
    [{ tier: 1 }, { 'context.screen.width': 1 }],
  ]);
  expect(summary.text()).toMatch(/attributes tier 1\n +unread +context.screen.width 1\n/);
});

test('the records that a run refused can be read again without the others', async () => {
  const dated = (cookieId) => line(cookieId, { timestamp: '01/02/2025' }).trim();
  const plain = (cookieId) => line(cookieId).trim();
  const paths = [
    file([plain('a'), dated('b'), dated('c'), `{"batch":[${plain('d')},${dated('e')}]}`].join('\n')),
    file(`[${plain('f')},${dated('g')},${plain('h')}]`),
  ];
  const { refused } = await readProfiles({ events: paths });
  expect([...refused.values()]).toEqual([
    {
      '': [
        [2, 3],
        [4, 4, 1],
      ],
    },
    { '': [[2, 2]] },
  ]);
  const earlier = { paths, only: refused, knows: () => false, eventIdsOf: () => undefined };
  const again = (settings) => readProfiles({ events: paths }, settings, undefined, earlier);
  expect(await again({})).toMatchObject({ events: 0, refused });
  const { profiles } = await again({ dateOrder: 'dmy' });
  expect('abcdefgh'.split('').filter((cookieId) => profiles.has(cookieId))).toEqual(['b', 'c', 'e', 'g']);
});

test('a CloudFront log gives its pages, by a usual cookie or a named one', async () => {
  const row = (path, cookie) =>
    `2025-03-01\t10:00:00\t${path}\tto=New%2520York\t${cookie}\ta.example\tMozilla/5.0%20(Windows%20NT%2010.0)\n`;
  const log = (name) =>
    file(
      '#Version: 1.0\n#Fields: date time cs-uri-stem cs-uri-query cs(Cookie) x-host-header cs(User-Agent)\n' +
        [row('/s', `lang=en;%20${name}=c1`), row('/a.png', `${name}=c1`), row('/s', '-')].join(''),
    );
  const expected = [
    { event: { cookieId: 'c1', timestamp, url: 'https://a.example/s?to=New%20York', os: 'Windows' } },
    { reason: 'not_a_visit' },
    { reason: 'no_cookie' },
  ];
  expect(await outcomesOf(log('vid'), { timeZone: 'Asia/Tokyo' })).toMatchObject(expected);
  expect(await outcomesOf(log('who'), { mapping: 'cookieId=cs(Cookie).who' })).toMatchObject(expected);
  await expect(outcomesOf(log('who'))).rejects.toThrow(/cookieId=cs\(Cookie\)\.NAME/);
});

test.each(['[{"url":"', '[ ', '{"url":"', 'cookieId,timestamp\na,'])(
  'a record that never ends stops its file: %s',
  async (start) => {
    // Gzip members follow one another, so this is 4 GB of text.
    const more = gzipSync(Buffer.alloc(1 << 20, 'x'));
    const path = file(Buffer.concat([gzipSync(start.replace('[ ', '[{} ')), ...Array(4096).fill(more)]));
    await expect(outcomesOf(path)).rejects.toThrow(/line \d: the record is far longer than the limit/);
  },
);

test('labels between two stray quotes do not vanish', async () => {
  await expect(readLabels(file('cookieId,userKey\nc1,"k1\nc2,k2\nc3,k3"\n'))).rejects.toThrow(
    /line 2: .*quote/,
  );
});

test('a path that never matches is reported, with the nearest key', async () => {
  const records = line('a', { page: { href: '/' } }) + line('b', { member: 'm1' });
  expect(await warningsOf(file(records), { mapping: 'url=page.hreff,userKey=member' })).toEqual([
    "the mapping's path page.hreff matched no record; the nearest key is page.href",
  ]);
});

describe('several inputs', () => {
  const days = join(folder, 'days');
  const first = file(line('a'), 'days/1.jsonl');
  file(`cookieId,timestamp\nb,${timestamp}\nc,never\n`, 'days/later/2.csv');
  file(line('a'), 'days/copy of 1.jsonl');
  file('', 'days/3.jsonl');
  file('done', 'days/_SUCCESS');

  test('are one, in which each file counts once', async () => {
    for (const inputs of [[days], [first, days, first], [`${days}/**/*.{jsonl,csv}`]]) {
      expect((await eventsOf(inputs)).map((event) => event?.cookieId)).toEqual(['a', 'b', undefined]);
    }
    expect((await warningsOf(days))[0]).toMatch(/at line 3 of .*later\/2\.csv: /);
  });

  test('give one set of profiles, without the labels that lie among them', async () => {
    const labels = file('cookieId,userKey\na,k1\n', 'set/labels.csv');
    file(line('a', { city: 'Oslo' }), 'set/events.jsonl');
    const { profiles, events, warnings } = await readProfiles({
      events: [days, join(folder, 'set')],
      labels,
    });
    expect([profiles.length, events, warnings.length]).toEqual([2, 3, 1]);
  });

  test('must all exist', async () => {
    await expect(eventsOf([first, `${days}/*.parquet`])).rejects.toThrow(/\*\.parquet: matches no file/);
    await expect(eventsOf([first, `${days}/9.jsonl`])).rejects.toThrow(/9\.jsonl: no such file/);
  });
});
