import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { csvLine, writeCsv } from '../../src/input/files/csv.js';
import { jsonObjects } from '../../src/input/files/json-objects.js';
import { readLabels } from '../../src/input/files/labels.js';
import { eachLine, lineChunks } from '../../src/input/files/lines.js';
import { runCli } from '../support/cli.js';
import { eventsOf, file, fixture, outcomesOf } from './support.js';

const EVENTS = [
  { cookieId: '007', timestamp: Date.UTC(2025, 2, 14, 9), city: 'Zürich' },
  { cookieId: '1e5', timestamp: Date.UTC(2025, 2, 13, 9), city: 'Paris, "TX"' },
];
const JSON_LINES = EVENTS.map((event) => `${JSON.stringify(event)}\n`).join('');
const CSV =
  'cookieId,timestamp,city\n007,2025-03-14T09:00:00Z,Zürich\n1e5,2025-03-13T09:00:00Z,"Paris, ""TX"""\n';
const separated = (delimiter) => CSV.replace(/,(?! )/g, delimiter);

test.each(
  Object.entries({
    'JSON lines': JSON_LINES,
    gzip: gzipSync(JSON_LINES),
    'JSON lines with a BOM, CRLF, blank lines and no last line end': `\ufeff${JSON_LINES.trim().replace('\n', '\r\n \r\n')}`,
    'JSON lines in UTF-16': Buffer.from(`\ufeff${JSON_LINES}`, 'utf16le'),
    'a JSON array': JSON.stringify(EVENTS),
    'indented JSON': JSON.stringify(EVENTS, null, 2),
    'an array inside an object': JSON.stringify({ batch: EVENTS, sentAt: '2025-03-14' }, null, 2),
    'objects run together': JSON_LINES.replaceAll('\n', ''),
    'a line with several objects': `\n${JSON_LINES.replace('\n', '')}\n\n`,
    'a batch on each line': EVENTS.map((event) => JSON.stringify({ writeKey: 'k', batch: [event] })).join(
      '\n',
    ),
    CSV,
    semicolons: separated(';'),
    tabs: separated('\t'),
    bars: separated('|'),
    'spaces after commas': separated(', '),
    'a BOM, CRLF and headers as typed': `\ufeff${CSV.replace('cookieId,timestamp', ' Cookie ID ,TIMESTAMP').replaceAll('\n', '\r\n')}`,
    'carriage returns': CSV.replaceAll('\n', '\r'),
    'a title, blank rows and a repeated header': `"Clicks, March\n\n${CSV.replace('ich\n', 'ich\n,,\n\ncookieId,timestamp,city\n')}`,
    "a spreadsheet's dates": CSV.replace(/2025-03-(..)T09:00:00Z/g, '3/$1/2025 9:00'),
  }),
)('reads %s', async (_, content) => {
  expect(await eventsOf(file(content))).toEqual(EVENTS);
});

test('reads another encoding when it is named', async () => {
  const path = file(Buffer.from(CSV, 'latin1'));
  await expect(eventsOf(path)).rejects.toThrow(/--encoding/);
  expect(await eventsOf(path, { encoding: 'windows-1252' })).toEqual(EVENTS);
});

test('reads Parquet', async () => {
  const [first, second, third] = await outcomesOf(fixture('events.parquet'), { timeZone: 'Europe/Paris' });
  const event = {
    cookieId: '9007199254740993',
    timestamp: Date.UTC(2025, 2, 1, 9),
    departureDate: '2025-04-15',
    passengers: 2,
    attributes: { tier: 'gold' },
  };
  expect(first.event).toEqual(event);
  expect(second).toEqual({
    kind: 'event',
    event: { cookieId: '7', timestamp: Date.UTC(2025, 2, 2, 10) },
    line: 2,
  });
  expect(third).toMatchObject({ reason: 'missing_cookie_id', line: 3 });
  const zipped = file(gzipSync(readFileSync(fixture('ga4.parquet'))));
  expect(await eventsOf(zipped)).toMatchObject([{ cookieId: '1.2', city: 'Oslo', destination: 'JFK' }]);
});

test('a bad record has its line, and harms no other', async () => {
  const where = async (content) =>
    (await outcomesOf(file(content))).map(({ line, reason, kind }) => `${line} ${reason ?? kind}`);
  expect(await where(`{"cookieId":\n\n${'x'.repeat(5 << 20)}\n${JSON_LINES}`)).toEqual([
    '1 invalid_json',
    '3 record_too_large',
    '4 event',
    '5 event',
  ]);
  const rows = 'a,2025-03-14,"two\r\nlines"\n\nb,2025-03-14,Paris,TX\n,2025-03-14,\nc,2025-03-14\n';
  expect(await where(`title\ncookieId,timestamp,city\n${rows}`)).toEqual([
    '3 event',
    '6 wrong_field_count',
    '7 missing_cookie_id',
    '8 event',
  ]);
});

test.each([
  ['', /holds no events/],
  [
    '192.0.2.1 - - [14/Mar/2025:09:30:00 +0000] "GET / HTTP/1.1" 200 1 "-" "Mozilla/5.0"\n',
    /web-server log with no cookie field/,
  ],
  ['visitor,time\na,1\n', /--mapping cookieId=NAME/],
  ['{"visitor":"a"}\n', /no record could be read; line 1: .*--mapping/],
  ['cookieId,Cookie ID,timestamp\n', /two columns for Cookie ID/],
  [`${CSV}c,01/02/2025 10:00,Oslo\n`, /line 4: timestamp 01\/02\/2025 10:00 .*--date-order/],
  [`${CSV}c,2025-03-14,"Oslo\nd,2025-03-14,Rome\n`, /line 4: a quote is never closed/],
  [gzipSync(JSON_LINES).subarray(0, 40), /gzip data is damaged or cut short/],
  [readFileSync(fixture('events.parquet')).subarray(0, 500), /cannot be read as Parquet/],
  [
    'cookieId\ttimestamp\tcity\na\t2025-03-14\t"Oslo\nb\t2025-03-14\tRome 4"\n',
    /line 2: .*swallows the rows below/,
  ],
  [readFileSync(fixture('deflate.avro')).subarray(0, -20), /Avro: it is cut short/],
  ['PK\x03\x04', /as zip, and may be cut short/],
])('a file that cannot be read says why (%#)', async (content, message) => {
  await expect(outcomesOf(file(content))).rejects.toMatchObject({
    code: 'TRIPSTITCH_INPUT',
    message: expect.stringMatching(message),
  });
});

test('day-month order does not depend on which line comes first', async () => {
  const line = (date) =>
    `${JSON.stringify({ cookieId: 'c1', timestamp: '2025-03-01', url: `https://a.example/?from=LHR&to=JFK&date=${date}` })}\n`;
  const outcomes = await outcomesOf(
    file(line('04/05/2025') + JSON_LINES.repeat(10_000) + line('25/05/2025')),
  );
  expect(outcomes[0]).toMatchObject({ line: 1, event: { departureDate: '2025-05-04' }, notes: undefined });
  expect(outcomes.every(({ line }, at) => line === at + 1)).toBe(true);
});

test('lines and objects are found wherever the stream is cut', async () => {
  async function* cut(text, size) {
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const records = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: 'grapheme' })));
  const property = fc.asyncProperty(records, fc.integer({ min: 1, max: 40 }), async (all, size) => {
    const texts = all.map((record) => JSON.stringify(record));
    const [lines, objects]: unknown[][] = [[], []];
    for await (const chunk of lineChunks(cut(texts.join('\n'), size)))
      eachLine(chunk, (text, line) => lines.push([text, line]));
    for await (const found of jsonObjects(cut(`[${texts.join(',\n')}]`, size)))
      objects.push(...found.map(({ bytes, line }) => [bytes.toString(), line]));
    const expected = texts.map((text, at) => [text, at + 1]);
    expect([lines, objects]).toEqual([expected, expected]);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

describe('labels', () => {
  test('are read as people save them, without placeholders', async () => {
    const path = file(
      '\ufeffLogins\r\nUser Key;COOKIE_ID\r\nk1;007\r\n\r\nnull;a\r\nk2;0000\r\n;b\r\nk2;1.23457E+19\r\nk2;007\r\n',
    );
    const { labels, warnings } = await readLabels(path);
    expect(labels).toEqual([
      { cookieId: '007', userKey: hashUserId('k1') },
      { cookieId: '007', userKey: hashUserId('k2') },
    ]);
    expect(warnings.join('\n')).toMatch(
      /2 labels, the first at line 5: .*placeholder\n.*line 7: .*empty\n.*line 8: .*spreadsheet/,
    );
  });

  test('need their header', async () => {
    await expect(readLabels(file('a,k1\n'))).rejects.toThrow(/columns cookieId and userKey/);
  });

  test("with a source's user ids get the keys that its events get", async () => {
    const userKey = hashUserId('ann', 'secret');
    expect(
      (await readLabels(file('anonymous_id,user_id\na,ann\n'), { userKeySecret: 'secret' })).labels,
    ).toEqual([{ cookieId: 'a', userKey }]);
    const { labels } = await readLabels(file(`cookieId,userKey\na,ann\nb,${userKey}\n`), {
      userKeySecret: 'secret',
    });
    expect(labels.map((label) => label.userKey)).toEqual([userKey, userKey]);
  });
});

describe('CSV that we write', () => {
  test('has exact ids, unless a spreadsheet would run them', () => {
    expect(csvLine(['007', '-123', '-aB_c', '+k3JqzV/8u0aPq1xW2w==', "'a", 0.5])).toBe(
      "007,-123,-aB_c,+k3JqzV/8u0aPq1xW2w==,'a,0.5\n",
    );
    expect(csvLine(['=1+1', '@SUM(A1)', '-2+3', '+cmd|x!A0', 'a;=1'])).toBe(
      `'=1+1,'@SUM(A1),'-2+3,'+cmd|x!A0,"a;=1"\n`,
    );
    expect(csvLine(['=1+1'], { exactIds: true })).toBe('=1+1\n');
  });

  test('is read back as it was', async () => {
    const ids = fc.sample(
      fc.string({ unit: fc.constantFrom(...`'"=+-@,;|\t\r\n aé1`.split('')), minLength: 1 }),
      { seed: 1, numRuns: 3000 },
    );
    const labels = ids
      .map((id) => id.trim())
      .filter((id) => !['', '-', '-1'].includes(id))
      .map((id) => ({ cookieId: id, userKey: id }));
    const path = file('');
    await writeCsv(path, ['cookieId', 'userKey'], labels.map(Object.values));
    const hashed = labels.map((label) => ({ ...label, userKey: hashUserId(label.userKey) }));
    expect((await readLabels(path)).labels).toEqual(hashed);
  });
});

describe('parse', () => {
  const page = {
    anonymousId: 'c1',
    timestamp: 1741942800,
    context: { page: { url: 'https://a.example/flights/LHR-JFK' } },
  };
  const input = [page, { ...page, type: 'identify', userId: 'ann' }, { ...page, timestamp: 0 }]
    .map((call) => JSON.stringify(call))
    .join('\n');
  const env = { TRIPSTITCH_USER_KEY_SECRET: 'secret' };

  test('prints events that it reads back unchanged, and reports the rest', async () => {
    const { code, stdout, stderr } = await runCli(['parse', '-'], { input, env });
    expect(code).toBe(0);
    expect(stderr).toMatch(/^refused 1 record \(timestamp_out_of_range\) at line 3: .*\n$/);
    expect(await outcomesOf(file(stdout))).toMatchObject([
      { event: { cookieId: 'c1', timestamp: 1741942800_000, origin: 'LHR' } },
      { kind: 'identify', cookieId: 'c1', userKey: hashUserId('ann', 'secret') },
    ]);
  });

  test('says so when it prints hashes under the public key', async () => {
    const signedIn = JSON.stringify({ cookieId: 'c1', timestamp: 1741942800, userKey: 'ann' });
    const { stdout, stderr } = await runCli(['parse', '-'], { input: signedIn });
    expect([JSON.parse(stdout).userKey, stderr]).toEqual([
      hashUserId('ann'),
      expect.stringContaining('public key'),
    ]);
  });

  test('sums up each site, and fails on a refusal when strict', async () => {
    const { code, stdout } = await runCli(['parse', file(input), '--summary', '--strict'], { env });
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^a\.example: 1 of 3 records are events\n +read .*origin 1.*identify calls 1\n +missing .*departureDate 1.*\n +refused +timestamp_out_of_range 1\n$/,
    );
  });
});
