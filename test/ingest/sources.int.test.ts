import { expect, test } from 'vitest';
import { click, deployment, TIME } from './harness.js';

const url = 'https://fly.example/search?from=LHR&to=Refusers';

test('no refusal is profiled, however it is worded, and no dead letter keeps its URL', async () => {
  const { send, start, drained, inRedis, letters } = await deployment({ partitions: 1 });
  const cutShort = (record) => Buffer.from(JSON.stringify(record).slice(0, -1));
  await send([
    click('back', { consent: 'withdrawn', url }),
    click('back', { consent: true, timestamp: TIME + 1 }),
    click('out'),
    click('out', { consent: 'opt-out', url, timestamp: TIME + 1 }),
    {
      anonymousId: 'empty',
      timestamp: TIME,
      context: { page: { url }, consent: { categoryPreferences: {} } },
    },
    { event_timestamp: TIME, page_location: url, privacy_info: { analytics_storage: 'No' } },
    { network_userid: 'anonymous', collector_tstamp: TIME, platform: 'web', page_url: url },
    { visitor: 'unmapped', url, privacy: { consent: false } },
    cutShort(click('cut', { url, consent: false })),
    cutShort(click('cut', { consent: true })),
  ]);
  start();
  await drained();
  const profiled = [...(await inRedis())].filter(([, { events }]) => events > 0);
  expect(profiled.map(([cookieId, { events }]) => [cookieId, events])).toEqual([['back', 1]]);
  const values = (await letters()).map(({ value }) => value);
  expect(values).toEqual([null, expect.stringContaining('to=JFK')]);
});

test('envelopes and batches give what their records give alone, and a letter holds only the refused calls', async () => {
  const { send, start, expectOnly, letters } = await deployment({ partitions: 1 });
  const call = (anonymousId, timestamp, more = {}) => ({
    type: 'page',
    anonymousId,
    timestamp,
    properties: { url },
    ...more,
  });
  const calls = [call('a', TIME, { userId: 'ann' }), call('a', TIME + 1), call('b', TIME)];
  const wrapped = [click('c', { userId: 'bob' }), click('d')];
  await send([
    { batch: [...calls, call('late', 'never')], sentAt: TIME },
    { schema: {}, payload: wrapped[0] },
    { specversion: '1.0', data: { batch: [wrapped[1]] } },
    { op: 'c', after: click('gone', { consent: false }) },
  ]);
  start();
  await expectOnly([...calls, ...wrapped]);
  const [letter, ...others] = await letters();
  expect([letter.reason, others]).toEqual(['invalid_timestamp', []]);
  expect(JSON.parse(letter.value!)).toEqual({ batch: [call('late', 'never')], sentAt: TIME });
});
