import { describe, expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { createEventReader } from '../../src/input/sources/reader.js';

const timestamp = Date.UTC(2025, 2, 14, 9, 30);
const url = 'https://a.example/flights/LHR-JFK';
const visit = { cookieId: 'c1', timestamp, url, origin: 'LHR', userKey: hashUserId('ann', 'secret') };
const standard = createEventReader({ userKeySecret: 'secret', timeZone: 'Asia/Tokyo' });
const read = (record, settings?): any =>
  (settings ? createEventReader({ userKeySecret: 'secret', ...settings }) : standard).read(record);
const call = { type: 'track', anonymousId: 'c1', timestamp };
const snowplow = { domain_userid: 'c1', collector_tstamp: timestamp, event: 'unstruct' };

test.each(
  Object.entries({
    Amplitude: {
      device_id: 'c1',
      user_id: 'ann',
      event_type: 'Viewed',
      event_time: '2025-03-14 09:30:00.000000',
      event_id: 1,
      uuid: 'e1',
      event_properties: { '[Amplitude] Page Location': url },
      platform: 'Web',
      os_name: 'Chrome',
      device_family: 'Mac',
    },
    Mixpanel: {
      event: 'Viewed',
      properties: {
        time: timestamp / 1000,
        distinct_id: 'ann',
        $device_id: 'c1',
        $user_id: 'ann',
        $insert_id: 'e1',
        $current_url: url,
        $os: 'Mac OS X',
      },
    },
    PostHog: {
      uuid: 'e1',
      event: '$pageview',
      distinct_id: 'ann',
      timestamp: '2025-03-14 09:30:00',
      properties: JSON.stringify({
        $device_id: 'c1',
        $is_identified: true,
        $current_url: url,
        $os: 'Mac OS X',
      }),
    },
  }),
)('%s is detected', (_, record) => {
  expect(read(record).event).toMatchObject({ ...visit, eventId: 'e1', os: 'Mac OS' });
});

test("a table of one's own is not taken for a vendor's by one column", () => {
  const row = { visitor: 'c1', device_id: 'd1', event_type: 'view', timestamp, url };
  expect(read(row, { mapping: 'cookieId=visitor' }).event).toMatchObject({ cookieId: 'c1', url });
});

test("an app's cookie, system and model are the ones that it states", () => {
  const contexts = JSON.stringify({
    data: [
      {
        schema: 'iglu:com.snowplowanalytics.snowplow/client_session/jsonschema/1-0-2',
        data: { userId: 'c1' },
      },
      {
        schema: 'iglu:com.snowplowanalytics.snowplow/mobile_context/jsonschema/1-0-3',
        data: { osType: 'android', deviceModel: 'Pixel 8' },
      },
    ],
  });
  const context = { userAgent: 'okhttp/4.12.0', os: { name: 'Android' }, device: { model: 'Pixel 8' } };
  for (const record of [
    { network_userid: 'n1', collector_tstamp: timestamp, contexts },
    { ...call, context },
  ])
    expect(read(record).event).toMatchObject({ cookieId: 'c1', os: 'Android', device: 'Pixel 8' });
});

test("a device's clock is corrected by the server's", () => {
  const receivedAt = timestamp + 2000;
  const time = (times) => read({ anonymousId: 'c1', receivedAt, ...times }).event.timestamp;
  expect(time({ originalTimestamp: '2019-01-01T00:00:05Z', sentAt: '2019-01-01T00:00:07Z' })).toBe(timestamp);
  expect(time({ timestamp: '2071-01-01T00:00:00Z' })).toBe(receivedAt);
  expect(time({ timestamp: '1970-01-01T00:00:09Z' })).toBe(receivedAt);
  // History that was imported keeps its times.
  expect(time({ timestamp: '2020-01-01T00:00:00Z', sentAt: receivedAt })).toBe(Date.UTC(2020, 0, 1));
});

test('a custom property is a place only if it looks like one, or is mapped', () => {
  const origin = (value, settings?) =>
    read({ ...call, context: { page: { url } }, properties: { origin: value } }, settings).event.origin;
  expect(['home_banner', 'Newsletter', 'https://b.example', 'Oslo'].map((value) => origin(value))).toEqual([
    'LHR',
    'LHR',
    'LHR',
    'Oslo',
  ]);
  expect(origin('stop_7', { mapping: 'origin=properties.origin' })).toBe('stop_7');
});

test('an alias is a label if it names a cookie, and a call with no cookie is set aside', () => {
  const server = { messageId: 'm1', userId: 'user-12', timestamp };
  expect(read({ ...server, type: 'alias', previousId: 'c1' })).toMatchObject({
    kind: 'identify',
    cookieId: 'c1',
  });
  for (const previousId of ['user-0007', 'ann@mail.example'])
    expect(read({ ...server, type: 'alias', previousId }).reason).toBe('not_a_visit');
  expect(read({ ...server, type: 'track' })).toEqual({ kind: 'set_aside', reason: 'no_cookie' });
});

test("a log's request line and encoded agent are read as their plain forms", () => {
  const plain = {
    cookieId: 'c1',
    timestamp,
    url: '/s?from=LHR&to=JFK&adults=2',
    userAgent: 'Mozilla/5.0 (Windows NT 10.0)',
  };
  for (const space of ['%20', '%2520', '+'])
    expect(
      read({ ...plain, url: `GET ${plain.url} HTTP/1.1`, userAgent: plain.userAgent.replaceAll(' ', space) }),
    ).toEqual(read(plain));
});

describe('a mapping', () => {
  test.each(['p["[A] b.c, d=e"]', "p['[A] b.c']", String.raw`p.\[A\] b\.c`, 'p.[A] b.c'])(
    'names the key in %s',
    (path) => {
      const record = { cookieId: 'c1', timestamp, p: { '[A] b.c': 'Oslo', '[A] b.c, d=e': 'Oslo' } };
      expect(read(record, { mapping: `city=${path}` }).event.city).toBe('Oslo');
    },
  );

  test('joins columns, with every digit, and only when all have values', () => {
    const mapping = 'cookieId={high}:{low},timestamp={day} {time}';
    const json = (low) => `{"high":12345678901234567891,"low":${low},"day":"2025-03-14","time":"09:30"}`;
    expect(read(json(2), { mapping }).event).toEqual({ cookieId: '12345678901234567891:2', timestamp });
    expect(read(json(null), { mapping }).reason).toBe('missing_cookie_id');
  });

  test('takes an identifier out of the URL', () => {
    const { event } = read(
      { cookieId: 'c1', timestamp, url: '/?sub=zq7' },
      { mapping: 'identifiers.subscriber=url.sub' },
    );
    expect(event).toMatchObject({
      url: '/?sub=redacted',
      identifiers: { subscriber: expect.stringMatching(/^i1_/) },
    });
  });
});

describe('consent', () => {
  const segment = (categoryPreferences) => ({ ...call, context: { consent: { categoryPreferences } } });
  const rudder = (allowedConsentIds, deniedConsentIds) => ({
    ...call,
    context: { consentManagement: { allowedConsentIds, deniedConsentIds } },
  });
  const preferences = (eventType, consentScopes?) => ({
    ...snowplow,
    unstruct_event_com_snowplowanalytics_snowplow_consent_preferences_1: { eventType, consentScopes },
  });
  const withdrawn = JSON.stringify({
    data: {
      schema: 'iglu:com.snowplowanalytics.snowplow/consent_withdrawn/jsonschema/1-0-0',
      data: { all: true },
    },
  });

  // Each record's answer by the usual rule, and when advertising must be allowed.
  test.each([
    [segment({ Ads: true, Analytics: true }), true, true],
    [segment({ Ads: false, Functional: false, Necessary: true }), false, false],
    [segment({ Ads: false, Analytics: true }), true, false],
    [segment({ Ads: true, Analytics: false }), false, true],
    [{ anonymous_id: 'c1', timestamp, context_consent_category_preferences_ads: 'false' }, false, false],
    [rudder(['C0001'], ['C0003', 'ads']), false, false],
    [rudder(['k1'], ['k2', 'k3']), false, false],
    [rudder(['C0001', 'C0002'], ['ads']), true, false],
    [rudder(undefined, ['ads']), false, false],
    [rudder([], []), false, false],
    [rudder(['necessary'], []), false, false],
    [rudder(['k1', 'ads'], []), false, true],
    [rudder({ k1: 'Performance Cookies' }, {}), true, false],
    [segment({}), false, false],
    [segment({ Functional: true, Ads: false }), false, false],
    [segment({ Analytics: true }), true, false],
    [segment({ Analytics: 'pending', Ads: true }), false, true],
    [{ ...call, context: { consent: {} } }, undefined, undefined],
    [{ ...call, context: {}, consent: 'withdrawn' }, false, false],
    [{ anonymous_id: 'c1', timestamp, context_consent_category_preferences_ads: '' }, undefined, undefined],
    [{ anonymous_id: 'c1', timestamp, context_consent_category_preferences: '{}' }, false, false],
    [{ cookieId: 'c1', timestamp, consent: { analytics_storage: 'granted' } }, true, false],
    [{ cookieId: 'c1', timestamp, consent: ['necessary'] }, false, false],
    [{ cookieId: 'c1', timestamp, consent: 'Opted-in' }, true, true],
    [
      { user_pseudo_id: 'c1', event_timestamp: timestamp, privacy_info: { analytics_storage: 'Unset' } },
      undefined,
      undefined,
    ],
    [
      { user_pseudo_id: 'c1', event_timestamp: timestamp, privacy_info: { uses_transient_token: 'Yes' } },
      false,
      false,
    ],
    [preferences('allow_all'), true, true],
    [preferences('allow_selected', ['necessary']), false, false],
    [preferences('allow_selected', ['necessary', 'statistics']), true, false],
    [preferences('deny_all'), false, false],
    [preferences('pending', ['necessary']), false, false],
    [preferences('expired', ['statistics']), false, false],
    [{ ...snowplow, unstruct_event: withdrawn }, false, false],
  ])('%j', (record, usual, withAds) => {
    expect(read(record).event.consent).toBe(usual);
    expect(read(record, { consentCategories: 'ads' }).event.consent).toBe(withAds);
  });

  test('every named category must be allowed, and one that is left out is reported', () => {
    const answer = (consentCategories) =>
      read(segment({ Analytics: true, Ads: true }), { consentCategories });
    expect(answer('Analytics,Ads').event.consent).toBe(true);
    for (const categories of ['Analitics', 'Analytics,Social'])
      expect(answer(categories)).toMatchObject({
        event: { consent: false },
        notes: ['unknown_consent_category'],
      });
  });

  test.each(['withdrawn', 'opt-out', 'perhaps', 2])(
    '%s is a refusal that a later grant can undo',
    (consent) => {
      expect(read({ cookieId: 'c1', timestamp, url, consent })).toMatchObject({ notes: ['unknown_consent'] });
      expect(read({ cookieId: 'c1', timestamp, url, consent }).event).toEqual({
        cookieId: 'c1',
        timestamp,
        consent: false,
        consentRule: 'latest',
      });
    },
  );

  const posthog = (distinct_id, properties) => ({ event: '$pageview', distinct_id, timestamp, properties });
  const session = (userId) => ({ contexts_com_snowplowanalytics_snowplow_client_session_1: [{ userId }] });
  const collected = { network_userid: 'n1', collector_tstamp: timestamp, page_url: url };

  test.each([
    posthog('d1', { $device_id: 'd1', $cookieless_mode: true }),
    posthog('cookieless_k3', { $device_id: 'cookielessd_k3' }),
    posthog('$posthog_cookieless', { $is_identified: false }),
    { ...collected, platform: 'web' },
    { ...collected, platform: 'mob', ...session('00000000-0000-0000-0000-000000000000') },
    { event_timestamp: timestamp, privacy_info: { analytics_storage: 'No' } },
  ])('a cookieless or anonymous mode is not profiled: %j', (record) => {
    expect(read(record)).toMatchObject({ kind: 'set_aside', reason: 'no_consent' });
  });

  test('a field that a mapping leaves unread keeps its record out if it refuses tracking, and is named', () => {
    const mapping = 'cookieId=visitor';
    const outcome = (more, also = '') =>
      read({ visitor: 'c1', timestamp, ...more }, { mapping: mapping + also });
    for (const [more, field] of [
      [{ user: { consent: false } }, 'user.consent'],
      [{ analytics_consent: 'denied' }, 'analytics_consent'],
      [{ meta: '{"gdprConsent":0}' }, 'meta.gdprConsent'],
      [{ context: { consent: { categoryPreferences: { Analytics: false } } } }, 'context.consent'],
      [{ params: [{ key: 'opt_out', value: { int_value: 1 } }] }, 'params.opt_out'],
    ])
      expect(outcome(more)).toEqual({ kind: 'set_aside', reason: 'unread_consent', field });
    for (const more of [
      { user: { consent: true } },
      { newsletter: { consent: false } },
      { ad_consent: false },
    ])
      expect(outcome(more)).toMatchObject({ kind: 'event', notes: ['ignored_consent'] });
    expect(outcome({ user: { consent: false } }, ',consent=user.consent').event.consent).toBe(false);
    expect(outcome({ user: { consent: null } }).notes).toBeUndefined();
  });

  test("a vendor's custom property keeps its record out only if it names tracking", () => {
    const outcome = (properties) => read({ ...call, properties });
    expect(outcome({ cookie_consent: 'rejected' })).toMatchObject({ reason: 'unread_consent' });
    expect(outcome({ consent: false })).toMatchObject({
      notes: ['ignored_consent'],
      field: 'properties.consent',
    });
  });

  test("a warehouse's column called consent erases nothing unless it is mapped", () => {
    const row = { anonymous_id: 'c1', timestamp, consent: false };
    expect(read(row)).toMatchObject({ event: { consent: undefined }, notes: ['ignored_consent'] });
    expect(read(row, { mapping: 'consent=consent' }).event.consent).toBe(false);
    expect(read({ ...call, context: {}, consent: false }).event).toEqual({
      cookieId: 'c1',
      timestamp,
      consent: false,
    });
  });

  test("a vendor's refusal can be undone and a canonical one cannot, unless the rule is set", () => {
    const rules = (settings?) =>
      [
        preferences('deny_all'),
        read(preferences('deny_all')).event,
        { cookieId: 'c1', timestamp, consent: false },
      ].map((record) => read(record, settings).event.consentRule);
    expect(rules()).toEqual(['latest', 'latest', undefined]);
    expect(rules({ consentRule: 'final' })).toEqual([undefined, undefined, undefined]);
    expect(rules({ consentRule: 'latest' })).toEqual(['latest', 'latest', 'latest']);
  });
});
