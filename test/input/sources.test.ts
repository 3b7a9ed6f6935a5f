import { describe, expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { createEventReader } from '../../src/input/sources/reader.js';

const timestamp = Date.UTC(2025, 2, 14, 9, 30);
const url = 'https://a.example/flights/LHR-JFK';
const userKey = hashUserId('ann', 'secret');
const expected = {
  cookieId: 'c1',
  timestamp,
  url,
  site: 'a.example',
  origin: 'LHR',
  destination: 'JFK',
  userKey,
};
const read = (record, settings = {}): any =>
  createEventReader({ userKeySecret: 'secret', ...settings }).read(record);

describe('Snowplow', () => {
  const cells = {
    3: '2025-03-14 09:31:00',
    5: 'page_view',
    6: 'e1',
    12: 'ann',
    15: 'c1',
    17: 'n1',
    18: 'GB',
    20: 'Leeds',
    29: url,
    77: 'App',
    83: 'en',
    124: '2025-03-14 09:30:00.000',
  };
  const line = (changes = {}) => Object.assign(Array(131).fill(''), cells, changes).join('\t');

  test('TSV, whose times are UTC whatever zone is set', () => {
    const event = {
      ...expected,
      eventId: 'e1',
      country: 'GB',
      city: 'Leeds',
      userAgent: 'App',
      language: 'en',
    };
    expect(read(Buffer.from(line()), { timeZone: 'Asia/Tokyo' }).event).toEqual(event);
  });

  test('JSON', () => {
    expect(
      read({ domain_userid: 'c1', collector_tstamp: '2025-03-14T09:30:00Z', page_url: url, user_id: 'ann' })
        .event,
    ).toEqual(expected);
  });

  test('TSV that was saved again with quotes, but not with a tab too many', () => {
    expect(read(`"${line().replaceAll('\t', '"\t"')}"`).event).toMatchObject(expected);
    expect(read(line({ 20: 'a\tb', 130: '2025-03-14 09:30:00' })).reason).toBe('wrong_field_count');
  });

  test('heartbeats are set aside', () => {
    expect(read(line({ 5: 'page_ping' }))).toEqual({
      kind: 'set_aside',
      reason: 'not_a_visit',
      site: 'a.example',
    });
  });

  test('a mapping reaches into its contexts', () => {
    const contexts = JSON.stringify({ data: [{ data: { seats: 3 } }] });
    const mapping = { passengers: 'contexts.data[0].data.seats' };
    expect(read(line({ 52: contexts }), { mapping }).event).toMatchObject({ ...expected, passengers: 3 });
  });
});

describe('Segment and RudderStack', () => {
  const call = {
    anonymousId: 'c1',
    userId: 'ann',
    originalTimestamp: '2025-03-14T09:30:00Z',
    context: { page: { url } },
  };

  test('a page call, and a track call with travel properties', () => {
    expect(read({ ...call, type: 'page', properties: { url: '' } }).event).toEqual(expected);
    const properties = { departure_date: '2025-04-01', passengers: 2, url: 'https://b.example/product' };
    expect(read({ ...call, type: 'track', properties }).event).toEqual({
      ...expected,
      departureDate: '2025-04-01',
      passengers: 2,
    });
  });

  test('an identify call is a label, if it has a login', () => {
    expect(read({ ...call, type: 'identify' })).toEqual({
      kind: 'identify',
      cookieId: 'c1',
      userKey,
      timestamp,
      site: 'a.example',
    });
    expect(read({ ...call, type: 'identify', userId: null }).reason).toBe('not_a_visit');
    expect(read({ ...call, type: 'identify', userId: 'undefined' }).reason).toBe('placeholder_login');
  });

  test('a numeric user id is the same login as its text', () => {
    const json = JSON.stringify({ ...call, userId: 1 }).replace(':1,', ':12345678901234567891,');
    expect(read(json).event.userKey).toBe(hashUserId('12345678901234567891', 'secret'));
  });

  test("a warehouse's flat row", () => {
    expect(
      read({ ANONYMOUS_ID: 'c1', USER_ID: 'ann', TIMESTAMP: '2025-03-14 09:30:00', CONTEXT_PAGE_URL: url })
        .event,
    ).toEqual(expected);
  });
});

describe('GA4', () => {
  const row = {
    user_pseudo_id: 'c1',
    user_id: 'ann',
    event_timestamp: `${timestamp}000`,
    event_params: [
      { key: 'passengers', value: { string_value: null, int_value: '2' } },
      { key: 'page_location', value: { string_value: url, int_value: null } },
    ],
    device: { operating_system: 'Windows', mobile_model_name: 'Edge', web_info: { browser: 'Edge' } },
    geo: { city: '(not set)', country: 'Norway' },
  };

  test('a row of the BigQuery export', () => {
    expect(read(row).event).toEqual({
      ...expected,
      eventId: expect.any(String),
      passengers: 2,
      os: 'Windows',
      browser: 'Edge',
      country: 'Norway',
    });
  });

  test('denied storage is no consent', () => {
    const denied = { ...row, privacy_info: { analytics_storage: 'No' } };
    expect(read(denied).event).toEqual({ cookieId: 'c1', timestamp, consent: false, consentRule: 'latest' });
    expect(read({ ...denied, user_pseudo_id: null }).reason).toBe('no_consent');
  });
});

describe('a mapping', () => {
  const record = {
    visitor: { id: 'c1', login: { string: 'ann' } },
    'Seen At': timestamp,
    href: url,
    device: { kind: 'tablet' },
  };

  test('finds nested fields, tries paths in turn and makes attributes', () => {
    const mapping = {
      cookie_id: 'visitor.id',
      timestamp: 'seen_at',
      url: ['page', 'href'],
      userId: 'visitor.login',
      'attributes.kind': 'device.kind',
    };
    expect(read(record, { mapping })).toEqual({
      kind: 'event',
      event: { ...expected, attributes: { kind: 'tablet' } },
    });
  });

  test('can be given in one line', () => {
    expect(read(record, { mapping: 'cookieId=visitor.id, timestamp=Seen At' }).event).toEqual({
      cookieId: 'c1',
      timestamp,
    });
  });

  test('to an unknown field, or in a missing file, is refused', () => {
    expect(() => read(record, { mapping: { cookie: 'id' } })).toThrow(
      /cookie is no field; the fields are cookieId/,
    );
    expect(() => read(record, { mapping: 'absent.yaml' })).toThrow(/--mapping.*absent\.yaml/);
  });
});

test('a named source is the only one tried', () => {
  expect(read({ anonymousId: 'c1', timestamp }, { source: 'canonical' }).reason).toBe('missing_cookie_id');
  expect(read({ cookieId: 'c1', timestamp }, { source: 'ga4' }).reason).toBe('missing_cookie_id');
});
