import { describe, expect, test } from 'vitest';
import { createEventReader } from '../../src/input/sources/reader.js';
import { eventsOf, fatesOf, file } from './support.js';

const timestamp = Date.UTC(2025, 2, 14, 9, 30);
const url = 'https://a.example/flights/LHR-JFK';
const read: (record) => any = createEventReader().read;

const ENVELOPES = {
  'Kafka Connect': (payload) => ({ schema: { type: 'struct' }, payload }),
  Debezium: (after) => ({ before: null, after, source: { db: 'shop' }, op: 'c', ts_ms: 1 }),
  'Debezium in Kafka Connect': (after) => ({ schema: {}, payload: { after, op: 'r' } }),
  "Debezium in Avro's JSON": (after) => ({ before: null, after: { 'shop.events.Value': after }, op: 'u' }),
  Airbyte: (record) => ({ _airbyte_raw_id: 'r1', _airbyte_data: record }),
  'Airbyte, as text': (record) => ({ _airbyte_raw_id: 'r1', _airbyte_data: JSON.stringify(record) }),
  "Airbyte's protocol": (data) => ({ type: 'RECORD', record: { stream: 'events', data } }),
  CloudEvents: (data) => ({ specversion: '1.0', id: 'e9', type: 'identify', data }),
  'CloudEvents in base64': (data) => ({ specversion: '1.0', data_base64: btoa(JSON.stringify(data)) }),
};

describe.each(Object.entries(ENVELOPES))('%s', (_, wrap) => {
  test.each([
    { cookieId: 'c1', timestamp, url, userId: 'ann', conversion: 1.234 },
    { cookieId: 'c1', timestamp, url, consent: false },
    { anonymousId: 'c1', timestamp, context: { consent: { categoryPreferences: { Analytics: false } } } },
  ])('reads as its record would alone: %j', (record) => {
    expect(read(JSON.stringify(wrap(record)))).toEqual({ ...read(record), kind: 'event' });
  });

  test('may hold a batch', async () => {
    const batch = ['a', 'b'].map((anonymousId) => ({ anonymousId, timestamp }));
    const line = `${JSON.stringify(wrap({ batch, context: { locale: 'fr' } }))}\n`;
    expect((await eventsOf(file(line + line))).map((event) => event.cookieId + event.language)).toEqual([
      'afr',
      'bfr',
      'afr',
      'bfr',
    ]);
  });
});

test('an id inside keeps its digits', () => {
  const text = `{"schema":{},"payload":{"cookieId":12345678901234567891,"timestamp":${timestamp}}}`;
  expect(read(text).event.cookieId).toBe('12345678901234567891');
});

test('a mapping may start inside the envelope or at it, and loses no refusal or login', () => {
  const { read: mapped } = createEventReader({ mapping: { cookieId: 'payload.visitor', timestamp: 'at' } });
  const wrap = (more) => ENVELOPES['Kafka Connect']({ visitor: 'c1', at: timestamp, ...more });
  expect(mapped(wrap({ userId: 'ann' }))).toMatchObject({
    event: { cookieId: 'c1', timestamp, userKey: expect.any(String) },
  });
  expect(mapped(wrap({ consent: false }))).toMatchObject({ event: { consent: false } });
});

test('envelopes or choices without end are refused, and do not overflow the stack', async () => {
  const deep = (opening, count) => `${opening.repeat(count)}{}${'}'.repeat(count)}`;
  const envelopes = (count) => deep('{"schema":1,"payload":', count);
  const choices = JSON.stringify({ cookieId: 'c1', timestamp, consent: deep('{"a":', 50_000) });
  expect(await fatesOf(file([choices, envelopes(20_000), envelopes(60_000)].join('\n')))).toEqual([
    'c1 refuses',
    'nested_too_deeply',
    'record_too_large',
  ]);
});

test('a deleted row is set aside', () => {
  const row = { cookieId: 'c1', timestamp };
  for (const record of [
    { op: 'd', before: row, after: null },
    { ...row, __deleted: 'true' },
  ])
    expect(read(record).reason).toBe('not_a_visit');
});

test("Airbyte's raw table is read, and a refusal in a list concerns its own record alone", async () => {
  const cell = JSON.stringify({ cookieId: 'c1', timestamp }).replaceAll('"', '""');
  expect(await fatesOf(file(`_airbyte_raw_id,_airbyte_data\nr1,"${cell}"\n`))).toEqual(['c1']);
  const list = JSON.stringify({
    events: [false, true].map((consent) => ({ cookieId: `c${+consent}`, timestamp, consent })),
  });
  expect(await fatesOf(file(`${list}\n${list}\n`))).toEqual(['c0 refuses', 'c1', 'c0 refuses', 'c1']);
});
