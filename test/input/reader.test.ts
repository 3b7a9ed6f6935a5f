import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { FIELD_NAMES } from '../../src/settings/field-names.js';
import { REFUSAL_REASONS } from '../../src/input/sources/outcome.js';
import { createEventReader } from '../../src/input/sources/reader.js';

const TIME = Date.UTC(2025, 2, 14, 9, 30);
const base = { cookieId: 'c1', timestamp: TIME };
const standard = createEventReader();
const read = (record, settings?): any => (settings ? createEventReader(settings) : standard).read(record);
const eventOf = (fields, settings?) => read({ ...base, ...fields }, settings).event;

describe('times', () => {
  test.each([
    '2025-03-14T09:30:00Z',
    '2025-03-14T09:30:00.000000Z',
    '2025-03-14 09:30',
    '2025-03-14 09:30:00 UTC',
    '2025-03-14T15:00:00+05:30',
    '2025-03-14 04:30:00-05',
    '20250314T093000Z',
    '20250314093000',
    '3/14/2025 9:30 AM',
    '14.03.2025 09:30',
    'Fri, 14 Mar 2025 09:30:00 GMT',
    '14/Mar/2025:10:30:00 +0100',
    TIME / 1000,
    `${TIME / 1000}.0`,
    `${TIME}000`,
    BigInt(TIME) * 1_000_000n,
    new Date(TIME),
    { long: TIME },
  ])('%s', (timestamp) => {
    expect(eventOf({ timestamp }).timestamp).toBe(TIME);
  });

  test('without a zone are in the configured one, summer time included', () => {
    const settings = { timeZone: 'Europe/Paris' };
    expect(eventOf({ timestamp: '2025-03-14 10:30' }, settings).timestamp).toBe(TIME);
    expect(eventOf({ timestamp: '2025-07-14 10:30' }, settings).timestamp).toBe(Date.UTC(2025, 6, 14, 8, 30));
    expect(eventOf({ timestamp: '2025-03-14T09:30Z' }, settings).timestamp).toBe(TIME);
  });

  test('that may be day or month first need a setting', () => {
    const record = { ...base, timestamp: '01/02/2025 00:00' };
    expect(read(record)).toMatchObject({
      reason: 'ambiguous_date',
      message: expect.stringContaining('--date-order'),
    });
    expect(read(record, { dateOrder: 'dmy' }).event.timestamp).toBe(Date.UTC(2025, 1, 1));
    expect(read(record, { dateOrder: 'mdy' }).event.timestamp).toBe(Date.UTC(2025, 0, 2));
  });

  test('are the same in every unit and spelling', () => {
    const property = fc.property(
      fc.integer({ min: Date.UTC(1995, 0, 1), max: Date.UTC(2099, 11, 31) }),
      (time) => {
        const iso = new Date(time).toISOString();
        for (const timestamp of [
          iso,
          iso.slice(0, -1).replace('T', ' '),
          time,
          time / 1000,
          `${time}000`,
          `${time}000000`,
        ]) {
          expect(eventOf({ timestamp }).timestamp).toBe(time);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

test.each([
  '2025-04-15T23:00:00-05:00',
  '15/04/2025',
  '15 Apr 2025',
  20250415,
  45762,
  20193,
  new Date('2025-04-15'),
])('the date %s', (departureDate) => {
  expect(eventOf({ departureDate }).departureDate).toBe('2025-04-15');
});

test.each(['2', '2.0', '2,00', '2.000000E+00'])('the number %s', (passengers) => {
  expect(eventOf({ passengers }).passengers).toBe(2);
});

describe('refusals', () => {
  const deep = (depth, key = 'a') => `${`{"${key}":`.repeat(depth)}1${'}'.repeat(depth)}`;
  test.each([
    ['empty_record', null],
    ['empty_record', ' '],
    ['empty_record', 'null'],
    ['invalid_json', '{"cookieId":"c1","url":"https://secret'],
    ['invalid_encoding', Buffer.from('{"city":"Zürich"}', 'latin1')],
    ['not_a_record', '[1]'],
    ['not_a_record', { batch: [base] }],
    ['server_log', '192.0.2.1 - - [14/Mar/2025:09:30:00 +0000] "GET /secret HTTP/1.1" 200 1'],
    ['wrong_field_count', 'app\tweb\t\t2025-03-14 09:30:00\tsecret'],
    ['missing_cookie_id', { ...base, cookieId: ' ' }],
    ['missing_cookie_id', { timestamp: TIME }],
    ['invalid_cookie_id', { ...base, cookieId: 'secret'.repeat(50) }],
    ['invalid_cookie_id', { ...base, cookieId: '1.23457E+19' }],
    ['invalid_cookie_id', { ...base, cookieId: 2 ** 60 }],
    ['missing_timestamp', { ...base, timestamp: null }],
    ['invalid_timestamp', { ...base, timestamp: '2025-02-30T00:00:00Z' }],
    ['invalid_timestamp', { ...base, timestamp: '1.74194E+12' }],
    ['timestamp_out_of_range', { ...base, timestamp: 0 }],
    ['timestamp_out_of_range', { ...base, timestamp: '1970-01-01T00:00:00Z' }],
    ['timestamp_out_of_range', { ...base, timestamp: '+010013-01-01T00:00:00Z' }],
    ['timestamp_out_of_range', { ...base, timestamp: Date.UTC(10013, 0, 1) }],
    ['record_too_large', JSON.stringify({ ...base, other: 'x'.repeat(1 << 20) })],
    ['nested_too_deeply', `{"cookieId":"c1","timestamp":${TIME},"other":${deep(50_000)}}`],
    ['nested_too_deeply', `{"cookieId":"c1","timestamp":${TIME},"city":${deep(50_000, 'string')}}`],
    ['url_too_long', { ...base, url: `https://a.example/${'secret'.repeat(3000)}` }],
    ['field_too_long', { ...base, city: 'secret'.repeat(400) }],
    ['too_many_attributes', { ...base, attributes: Object.fromEntries(Array(300).fill('x').entries()) }],
  ])('%s (%#)', (reason, record) => {
    expect(read(record)).toMatchObject({
      kind: 'refused',
      reason,
      message: expect.not.stringMatching(/secret|\n/),
    });
  });

  test('are the worst that any record can bring', () => {
    const names = fc.constantFrom(
      ...FIELD_NAMES.values(),
      'anonymousId',
      'context',
      'user_pseudo_id',
      'event_params',
      '__proto__',
    );
    const value = fc.oneof(fc.jsonValue(), fc.record({ string: fc.jsonValue() }));
    const property = fc.property(fc.dictionary(names, value), fc.nat(400), (fields, cut) => {
      const json = JSON.stringify({ ...base, ...fields });
      for (const outcome of [read(json), read(JSON.parse(json)), read(json.slice(0, cut))]) {
        expect([undefined, 'placeholder_cookie', 'no_consent', 'crawler', ...REFUSAL_REASONS]).toContain(
          outcome.reason,
        );
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

test.each(['007', '1e5', '12345678901234567890', '1.50'])('the id %s stays as it was written', (id) => {
  const written = id === '007' ? `"${id}"` : id;
  const { event } = read(
    `{"cookieId":${written},"userKey":${written},"timestamp":${TIME},"passengers":2,"city":"a \\"1\\""}`,
  );
  expect(event).toMatchObject({
    cookieId: id,
    userKey: hashUserId(id),
    timestamp: TIME,
    passengers: 2,
    city: 'a "1"',
  });
});

test("Python's NaN is no value", () => {
  const { event } = read(`{"cookieId":"c1","timestamp":${TIME},"passengers":NaN,"city":"NaN town"}`);
  expect(event).toEqual({ ...base, city: 'NaN town' });
});

test('__proto__ is ordinary text', () => {
  const { event } = read(
    `{"cookieId":"__proto__","timestamp":${TIME},"city":"__proto__","attributes":{"__proto__":"x"}}`,
  );
  expect([event.cookieId, event.city, Object.entries(event.attributes)]).toEqual([
    '__proto__',
    '__proto__',
    [['__proto__', 'x']],
  ]);
});

test("nulls, words for null and Avro's wrapped unions", () => {
  expect(
    eventOf({ url: null, city: '', os: 'NULL', language: '(not set)', passengers: null, attributes: null }),
  ).toEqual(base);
  const wrapped = {
    city: { string: 'Oslo' },
    passengers: { int: 2 },
    consent: { boolean: true },
    attributes: { map: { a: 'b' } },
  };
  expect(eventOf(wrapped)).toEqual({
    ...base,
    city: 'Oslo',
    passengers: 2,
    consent: true,
    attributes: { a: 'b' },
  });
  expect(eventOf({ country: 'NA', origin: 'NAN' })).toMatchObject({ country: 'NA', origin: 'NAN' });
});

test('an optional field that makes no sense is left out, with a note', () => {
  expect(read({ ...base, passengers: 'two', departureDate: 'soon', city: [] })).toEqual({
    kind: 'event',
    event: base,
    notes: ['invalid_text', 'invalid_date', 'invalid_number'],
  });
});

test('a withdrawal of consent gets through a bad record, and carries nothing else', () => {
  const { event } = read({
    ...base,
    consent: 'false',
    userAgent: 'Googlebot/2.1',
    url: 'x'.repeat(20_000),
    userKey: 'k',
  });
  expect(event).toStrictEqual({ ...base, consent: false });
  expect(eventOf({ consent: false, timestamp: 0 }).consent).toBe(false);
});

describe('placeholders', () => {
  test.each(['undefined', 'NULL', 0, 'Anonymous', '00000000-0000-0000-0000-000000000000'])('%s', (id) => {
    expect(read({ ...base, cookieId: id })).toEqual({ kind: 'set_aside', reason: 'placeholder_cookie' });
    expect(read({ ...base, userKey: id })).toEqual({
      kind: 'event',
      event: base,
      notes: ['placeholder_login'],
    });
    expect(eventOf({ userId: id })).toEqual(base);
  });

  test('can be listed', () => {
    expect(read({ ...base, cookieId: 'OptOut' }, { placeholderIds: ['optout'] }).kind).toBe('set_aside');
    expect(read({ ...base, cookieId: '0' }, { placeholderIds: ['optout'] }).kind).toBe('set_aside');
    expect(read({ ...base, cookieId: '0' }, { placeholderIds: ['!0'] }).kind).toBe('event');
  });
});

describe('user agents', () => {
  const android = (model) =>
    `Mozilla/5.0 (Linux; Android 10; ${model}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.6778.39 Mobile Safari/537.36`;

  test('give what the event does not state', () => {
    expect(eventOf({ userAgent: android('Pixel 4') })).toMatchObject({
      browser: 'Chrome',
      os: 'Android',
      device: 'Pixel 4',
    });
    expect(eventOf({ userAgent: android('K'), browser: 'Brave' })).toMatchObject({
      browser: 'Brave',
      device: undefined,
    });
  });

  test.each([
    'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)',
    'curl/8.5.0',
    'python-requests/2.31',
    android('K').replace('Chrome', 'HeadlessChrome'),
  ])('%s is a crawler', (userAgent) => {
    expect(read({ ...base, userAgent })).toEqual({ kind: 'set_aside', reason: 'crawler' });
    expect(read({ ...base, userAgent }, { keepCrawlers: true }).kind).toBe('event');
  });

  test.each([
    'okhttp/4.12.0',
    'Trips/5.1 CFNetwork/1404 Darwin/22.3.0',
    '9f86d081884c7d65',
    android('CUBOT X30'),
  ])('%s is none', (userAgent) => {
    expect(read({ ...base, userAgent }).kind).toBe('event');
  });
});

test('a userKey or a user id is hashed with the secret', () => {
  const hash = createHmac('sha256', 'secret').update('ann').digest('hex').slice(0, 32);
  expect(eventOf({ userKey: 'ann' }, { userKeySecret: 'secret' }).userKey).toBe(`u1_${hash}`);
  expect(read({ ...base, userId: 'ann' }, { userKeySecret: 'secret' })).toEqual({
    kind: 'event',
    event: { ...base, userKey: `u1_${hash}` },
  });
});

test.each([
  ['https://WWW.A.example:8443/x', 'www.a.example'],
  ['a.example?x=1', 'a.example'],
  ['/search?next=https://b.example/', undefined],
  ['https://a.example/foo%bar', 'a.example'],
])('the site of %s', (url, site) => {
  expect(eventOf({ url })).toMatchObject({ url, site });
});
