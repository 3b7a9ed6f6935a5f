import { describe, expect, test } from 'vitest';
import { hashAddress } from '../../src/input/events/address.js';
import { hashUserId } from '../../src/input/events/user-key.js';
import { createEventReader } from '../../src/input/sources/reader.js';

const timestamp = Date.UTC(2025, 2, 14, 9, 30);
const userKey = hashUserId('ann', 'secret');
const read: (record) => any = createEventReader({ userKeySecret: 'secret', useIp: true }).read;
const ip = '203.0.113.5';
const IPHONE =
  'Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148';

const segment = (context, more = {}) => ({
  type: 'track',
  anonymousId: 'c1',
  userId: 'ann',
  timestamp,
  context,
  ...more,
});
const snowplow = (more) => ({ collector_tstamp: timestamp, network_userid: 'n1', user_id: 'ann', ...more });
const posthog = (properties, more = {}) => ({
  event: 'booked',
  distinct_id: 'ann',
  timestamp,
  properties,
  ...more,
});
const amplitude = (more) => ({
  event_type: 'Booked',
  event_time: timestamp,
  amplitude_id: 1,
  user_id: 'ann',
  ...more,
});
const mixpanel = (event, properties) => ({ event, properties: { time: timestamp, ...properties } });

const FROM_SERVERS = (userAgent) =>
  Object.entries({
    Segment: segment({ library: { name: 'analytics-node' }, userAgent, ip }),
    RudderStack: segment({ userAgent, ip }, { channel: 'server' }),
    Snowplow: snowplow({
      platform: 'srv',
      domain_userid: 'c1',
      useragent: userAgent,
      user_ipaddress: ip,
      geo_city: 'Ashburn',
    }),
    PostHog: posthog({
      $lib: 'posthog-python',
      $device_id: 'c1',
      $user_id: 'ann',
      $raw_user_agent: userAgent,
      $ip: ip,
      $os: 'Linux',
    }),
    Amplitude: amplitude({
      library: 'amplitude-node-ts/1.3',
      device_id: 'c1',
      user_agent: userAgent,
      ip_address: ip,
    }),
  });

describe("a server's event with a visitor's cookie", () => {
  test.each([undefined, 'axios/1.7.2', 'okhttp/4.9.3'].flatMap(FROM_SERVERS))(
    "is kept without the server's agent, address and place: %s",
    (_, record) => {
      expect(read(record).event).toEqual({ cookieId: 'c1', timestamp, userKey });
    },
  );

  test.each(FROM_SERVERS(IPHONE))("keeps the visitor's, where it passes them on: %s", (_, record) => {
    expect(read(record).event).toMatchObject({ os: 'iOS', ip: hashAddress(ip, 'secret') });
  });

  test.each(FROM_SERVERS('Googlebot/2.1'))(
    "is a crawler's if it passes on a crawler's agent: %s",
    (_, record) => {
      expect(read(record).reason).toBe('crawler');
    },
  );

  test("is known by Snowplow's tracker too, and in any source by its booking", () => {
    const userAgent = 'python-requests/2.31.0';
    const python = snowplow({
      platform: 'pc',
      v_tracker: 'py-1.0.2',
      domain_userid: 'c1',
      useragent: userAgent,
    });
    expect(read(python).event).toEqual({ cookieId: 'c1', timestamp, userKey });
    const booking = { cookieId: 'c1', timestamp, conversion: 99 };
    expect(read({ ...booking, userAgent, ip }).event).toEqual(booking);
  });

  test('never keeps the address that the request came from', () => {
    const record = segment({ userAgent: IPHONE }, { channel: 'server', request_ip: ip });
    expect(read(record).event).toMatchObject({ os: 'iOS', ip: undefined });
  });
});

test.each([
  snowplow({ platform: 'srv' }),
  amplitude({ library: 'http/2.0', device_id: '7c1f2a9e-1111-5222-8333-944455556666' }),
  amplitude({ library: 'batch/1.0', device_id: 'a3'.repeat(16) }),
  segment({}, { anonymousId: 'ann' }),
  segment({}, { anonymousId: undefined }),
  posthog({ $lib: 'posthog-ios', $is_identified: true }),
  posthog({ $lib: 'posthog-node', $process_person_profile: false }),
  mixpanel('Booked', { distinct_id: 'ann', $user_id: 'ann', mp_lib: 'node' }),
  { userId: 'ann', timestamp },
])('a login with no real cookie makes none: %j', (record) => {
  expect(read(record)).toEqual({ kind: 'set_aside', reason: 'no_cookie' });
});

test.each([
  ['TripScanner/7.1 CFNetwork/1490.0.4 Darwin/23.2.0', 'event'],
  ['HotelAdvisor/3.2 (com.hotels.example; build:12; iOS 17.2.0) Alamofire/5.8.1', 'event'],
  ['FareRadar/2.0 (Android 14; Pixel 8)', 'event'],
  ['Dart/3.2 (dart:io)', 'event'],
  [`${IPHONE} TripScanner/7.1`, 'event'],
  [`${IPHONE} (compatible; Googlebot/2.1; +http://www.google.com/bot.html)`, 'set_aside'],
  ['python-requests/2.31.0', 'set_aside'],
])('the agent %s gives an %s', (userAgent, kind) => {
  expect(read({ cookieId: 'c1', timestamp, userAgent }).kind).toBe(kind);
});

test("an app that its library names is no crawler, and no server whatever Segment's channel says", () => {
  const context = {
    library: { name: 'analytics-ios' },
    userAgent: 'TripScanner/7.1',
    os: { name: 'iOS' },
    ip,
  };
  expect(read(segment(context, { channel: 'server' })).event).toMatchObject({
    os: 'iOS',
    ip: hashAddress(ip, 'secret'),
  });
});

test("an app's event is still one when it is read again", () => {
  const { event } = read(segment({ library: { name: 'analytics-android' }, userAgent: 'TripScanner/7.1' }));
  expect(read(event).event).toEqual(event);
});

test("a private address is no visitor's", () => {
  for (const address of [
    '10.0.3.4',
    '172.20.0.1',
    '192.168.1.7',
    '100.64.0.9',
    '169.254.1.1',
    'fd00::1',
    '::ffff:10.0.3.4',
  ])
    expect(read({ cookieId: 'c1', timestamp, ip: address }).event.ip).toBeUndefined();
  expect(read({ cookieId: 'c1', timestamp, ip: `10.0.3.4, ${ip}` }).event.ip).toBe(hashAddress(ip, 'secret'));
});

test("PostHog's apps name the device as the distinct id, until an identify call", () => {
  const app = { $lib: 'posthog-react-native', $os_name: 'iOS' };
  expect(read(posthog({ ...app, $is_identified: false }, { distinct_id: 'd1' })).event).toEqual({
    cookieId: 'd1',
    timestamp,
    os: 'iOS',
  });
  const call = posthog({ ...app, $is_identified: true, $anon_distinct_id: 'd1' }, { event: '$identify' });
  expect(read(call)).toMatchObject({ kind: 'identify', cookieId: 'd1', userKey });
});

test.each([
  { distinct_id: 'ann', $identified_id: 'ann', $anon_id: '$device:c1' },
  { $identified_id: 'ann', $anon_id: 'c1' },
  { distinct_id: 'ann', $anon_distinct_id: 'c1' },
])("Mixpanel's identify call gives a cookie its login: %j", (properties) => {
  expect(read(mixpanel('$identify', properties))).toMatchObject({
    kind: 'identify',
    cookieId: 'c1',
    userKey,
  });
});
