import { createHash } from 'node:crypto';
import avro from 'avsc';
import { describe, expect, test } from 'vitest';
import { avroType, schemaText } from '../../src/stream/kafka/records/avro.js';
import { EventDecoder } from '../../src/stream/kafka/records/event.js';
import { addressKeys } from '../../src/input/events/address.js';
import { valuesOf } from '../../src/input/events/event.js';
import { scrubDeadLetter } from '../../src/input/sources/dead-letter.js';
import { createEventReader } from '../../src/input/sources/reader.js';

const SETTINGS = { userKeySecret: 'secret', useIp: true };
const base = { cookieId: 'c1', timestamp: Date.UTC(2025, 2, 14) };
const standard = createEventReader(SETTINGS);
const readWhole = (record, settings?): any =>
  (settings ? createEventReader({ ...SETTINGS, ...settings }) : standard).read(record);
const read = (fields, settings?) => readWhole({ ...base, ...fields }, settings);
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const FULL = {
  identifiers: { email: 'ann@mail.example', deviceId: 'zq-7' },
  ip: '203.0.113.7',
  conversion: 1.234,
};

describe('identifiers', () => {
  const hash = (type, value, settings?) =>
    read({ identifiers: { [type]: value } }, settings).event.identifiers?.[type];

  test('are hashed under the secret and their type', () => {
    expect(hash('deviceId', 'd1')).toMatch(/^i1_[0-9a-f]{32}$/);
    expect(hash('device_id', 'd1')).toBe(hash('deviceId', 'd1'));
    expect(hash('adId', 'd1')).not.toBe(hash('deviceId', 'd1'));
    expect(hash('deviceId', 'd1', { userKeySecret: 'other' })).not.toBe(hash('deviceId', 'd1'));
  });

  test('are one whether an address comes plain or as its SHA-256', () => {
    expect(hash('email', ' Ann@Mail.example')).toBe(hash('email', sha256('ann@mail.example').toUpperCase()));
  });

  test.each([
    '{{email}}',
    '*|EMAIL|*',
    '00000000-0000-0000-0000-000000000000',
    sha256(''),
    sha256('undefined'),
  ])('lose the placeholder %s', (email) => {
    const { event, notes } = read({ identifiers: { email } });
    expect([event.identifiers, notes]).toEqual([undefined, ['placeholder_identifier']]);
  });

  test('are bounded, and a value cannot pass as a type', () => {
    const many = Object.fromEntries(Array.from({ length: 17 }, (_, at) => [`t${at}`, 'x1']));
    expect(read({ identifiers: many }).reason).toBe('too_many_identifiers');
    const { event, notes } = read({ identifiers: { long: 'x'.repeat(257), 'ann@mail.example': 'x1' } });
    expect([event.identifiers, notes]).toEqual([undefined, ['invalid_identifier']]);
  });

  test('come from columns, and from a vendor only through a mapping', () => {
    const { identifiers } = read({ identifiers: { email: 'ann@mail.example' } }).event;
    expect(read({ 'identifiers.email': 'ann@mail.example' }).event.identifiers).toEqual(identifiers);
    expect(read({ identifiers: '{"email":"ann@mail.example"}' }).event.identifiers).toEqual(identifiers);
    const call = {
      type: 'identify',
      anonymousId: 'c1',
      timestamp: base.timestamp,
      traits: { email: 'ann@mail.example' },
    };
    expect(readWhole(call).kind).toBe('set_aside');
    expect(readWhole(call, { mapping: 'identifiers.email=traits.email' }).event.identifiers).toEqual(
      identifiers,
    );
  });
});

describe('addresses', () => {
  const keys = (ip) => addressKeys(read({ ip }).event.ip);

  test('are ignored unless asked for, even when hashed', () => {
    for (const ip of ['203.0.113.7', read(FULL).event.ip])
      expect(read({ ip }, { useIp: false }).event.ip).toBeUndefined();
  });

  test('have one hash however they are written, and share their network', () => {
    for (const ip of ['::ffff:203.0.113.7', '203.0.113.7:443', '203.0.113.7, 10.0.0.1'])
      expect(keys(ip)).toEqual(keys('203.0.113.7'));
    expect(keys('[2001:DB8:1:2::9]:443')).toEqual(keys('2001:db8:1:2:aa::1'));
    for (const [one, neighbour, stranger] of [
      ['203.0.113.7', '203.0.113.8', '203.0.114.7'],
      ['2001:db8:1:2::1', '2001:db8:1:3::1', '2001:db8:2:2::1'],
    ]) {
      expect(keys(one).address).not.toBe(keys(neighbour).address);
      expect(keys(one).network).toBe(keys(neighbour).network);
      expect(keys(one).network).not.toBe(keys(stranger).network);
    }
  });

  test.each(['127.0.0.1', '0.0.0.0', '203.0.x.x', '12'])('%s is no visitor', (ip) => {
    expect(read({ ip })).toMatchObject({ event: { ip: undefined }, notes: ['invalid_ip'] });
  });

  test('are removed from URLs and attributes, but versions stay', () => {
    const attributes = {
      clientIp: 3405803783,
      via: '2001:db8::7',
      seen: 'from 203.0.113.7',
      app: 'v=4.1.2.3',
    };
    expect(read({ attributes }).event.attributes).toEqual({ seen: 'from redacted', app: 'v=4.1.2.3' });
    for (const path of ['?a=203.0.113.7', 'geo/203.0.113.7', '?a=2001:db8::7', '?a=2001%3Adb8%3A%3A7'])
      expect(read({ url: `https://a.example/${path}` }).event.url).toMatch(/[=/]redacted$/);
  });
});

test.each([
  [412.5, 412.5],
  ['412,50', 412.5],
  ['€1.412,50', 1412.5],
  ['1,412.50', 1412.5],
  ['0.125', 0.125],
  ['-20', -20],
  ['1,412', undefined],
  ['yes', undefined],
])('the conversion %s is %s', (conversion, value) => {
  expect(read({ conversion }).event.conversion).toBe(value);
});

test('an event that is read again, from JSON or Avro, stays as it is', () => {
  const { event } = read({ ...FULL, attributes: { viewed: ['h1', 'h2'] } });
  expect(valuesOf(event.attributes.viewed)).toEqual(['h1', 'h2']);
  expect(JSON.stringify(event)).not.toMatch(/ann|zq|203/);
  expect(readWhole(JSON.stringify(event)).event).toEqual(event);
  expect(readWhole(new EventDecoder(undefined).decode(avroType('event').toBuffer(event))).event).toEqual(
    event,
  );
});

test('plain Avro in the first schema is read beside the present one', () => {
  const schema = JSON.parse(schemaText('event'));
  const first = avro.Type.forSchema({ ...schema, fields: schema.fields.slice(0, 24) });
  const decoder = new EventDecoder(undefined);
  for (const type of [first, first, avroType('event'), first])
    expect(decoder.decode(type.toBuffer({ ...base, device: 'Pixel' }))).toMatchObject({
      ...base,
      device: 'Pixel',
    });
});

describe('dead letters', () => {
  const scrub = (text, settings = {}) =>
    scrubDeadLetter(Buffer.from(text), { ...SETTINGS, ...settings }).toString();

  test.each([
    [{ ...base, ...FULL, userAgent: 'Mozilla/5.0 Chrome/131.0.0.0' }, {}],
    [{ ...base, identifiers: { map: FULL.identifiers }, ip: { string: FULL.ip } }, {}],
    [{ ...base, identifiers: JSON.stringify(FULL.identifiers), 'identifiers.crm': 'zq1' }, {}],
    [
      { ...base, app: { unit: 'zq-7' }, from: FULL.ip },
      { mapping: { 'identifiers.deviceId': 'app.unit', ip: 'from' } },
    ],
  ])('hold only hashes, and replay as they would have been read: %#', (record, settings) => {
    const text = JSON.stringify(record);
    expect(readWhole(scrub(text, settings), settings).event).toEqual(readWhole(text, settings).event);
    for (let length = 0; length <= text.length; length++)
      expect(scrub(text.slice(0, length), settings)).not.toMatch(/ann@|zq|113\.7/);
  });

  test('in Avro lose identifiers and addresses too', () => {
    for (const ip of ['203.0.113.7', '2001:db8:113:7:aaaa:bb:c:d']) {
      const bytes = avroType('event').toBuffer({ ...base, ...FULL, ip });
      expect(scrub(bytes.subarray(0, -2))).not.toMatch(/ann|zq|113/);
    }
  });
});

test('ids that an export has changed are reported, or made one on request', () => {
  const logins = ['1042', '1042.0', '"1042"'];
  expect(logins.map((userId) => read({ userId }).notes)).toEqual([undefined, ['untidy_id'], ['untidy_id']]);
  expect(new Set(logins.map((userId) => read({ userId }).event.userKey)).size).toBe(3);
  expect(new Set(logins.map((userId) => read({ userId }, { tidyIds: true }).event.userKey)).size).toBe(1);
});

test('junk is neither a cookie nor a login', () => {
  for (const id of [
    '<NA>',
    'NaT',
    '(none)',
    '{{user_id}}',
    '${userId}',
    '%USER_ID%',
    'not_authenticated',
    'notLoggedIn',
  ]) {
    expect(read({ cookieId: id }).reason).toBe('placeholder_cookie');
    expect(read({ userId: id }).event.userKey).toBeUndefined();
  }
  for (const id of ['{3F2504E0-4F89-11D3-9A0C-0305E82C3301}', '$device:abc', 'ann', '-12'])
    expect(read({ cookieId: id }).event.cookieId).toBe(id);
});
