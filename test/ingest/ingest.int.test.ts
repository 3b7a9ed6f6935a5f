import { expect, test } from 'vitest';
import { TripstitchError } from '../../src/support/errors.js';
import type { Kafka } from '../../src/stream/kafka/kafka.js';
import { avroType } from '../../src/stream/kafka/records/avro.js';
import { decodeControl } from '../../src/stream/kafka/records/control.js';
import { reachOf } from '../../src/stream/kafka/records/profile.js';
import { arrivalOf } from '../../src/profiles/codec.js';
import { DAY_MS } from '../../src/profiles/trip.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { compacted, freshPrefix, readTopic } from '../support/kafka.js';
import { waitFor } from '../support/wait.js';
import { click, deployment, TIME } from './harness.js';

const { events } = simulate({ seed: 3, people: 60, crawlerShare: 0 });
const avro = (event: object) => avroType('event').toBuffer(event);

test('JSON and Avro on two topics, unkeyed, through three members, give the profiles of one pass', async () => {
  const inputTopics = [freshPrefix(), freshPrefix()];
  const { kafka, send, start, expectOnly } = await deployment({ inputTopics });
  await kafka.ensureTopics(inputTopics.map((topic) => ({ topic, partitions: 3, config: {} })));
  const members = [start(), start(), start()];
  await waitFor('all to join', () => members.every((member) => member.status().ready));
  for (let at = 0; at < events.length; at += 100) {
    await send(events.slice(at, at + 50), inputTopics[0]);
    await send(events.slice(at + 50, at + 100).map(avro), inputTopics[1]);
  }
  await expectOnly(events);
});

test('a batch that was stored but never published is published on redelivery, and counted once', async () => {
  const { kafka, topics, send, start, expectOnly } = await deployment();
  let failures = 2;
  const cutOff = new TripstitchError('TRIPSTITCH_KAFKA_UNAVAILABLE', 'cut off', { retryable: true });
  const flaky: Kafka = {
    ...kafka,
    send: (records) =>
      records[0]?.topic === topics.profiles && failures-- > 0 ? Promise.reject(cutOff) : kafka.send(records),
  };
  await send(events);
  const ingest = start({}, flaky);
  await expectOnly(events);
  expect(await ingest.metric('ingest_records_total', 'redelivered')).toBe(events.length);
  expect(await ingest.metric('ingest_lag_records', topics.events)).toBe(0);
});

test('an old owner that wakes up and publishes leaves the newest profile last, and an erased one gone', async () => {
  const { kafka, topics, send, forget, start, drained, expectOnly } = await deployment({ partitions: 1 });
  let wake: (() => void) | undefined;
  // It is outside the group, and hangs just before its first send. On waking it knows that its session has run out.
  const paused: Kafka = {
    ...kafka,
    joinGroup: (options) =>
      kafka.joinGroup({
        ...options,
        groupId: freshPrefix(),
        work: (assignment) => options.work({ ...assignment, isCurrent: () => !wake }),
      }),
    async send(records) {
      if (records[0]?.topic === topics.profiles && !wake)
        await new Promise<void>((resolve) => (wake = resolve));
      await kafka.send(records);
    },
  };
  await send([click('a'), click('gone')]);
  const old = start({}, paused);
  await waitFor('the pause', () => wake);
  start();
  await send([click('a', { city: 'Oslo' })]);
  await forget('gone');
  await drained();
  const stopped = old.stop();
  wake!();
  await stopped;
  await expectOnly([click('a'), click('a', { city: 'Oslo' })]);
});

test('a repeated eventId counts once, and events without one all count', async () => {
  const { send, start, drained, expectOnly } = await deployment();
  const ingest = start();
  const once = [click('a', { eventId: '1' }), click('a', { eventId: '2' }), click('b', { eventId: '1' })];
  await send([...once, once[0], click('a')]);
  await drained();
  await send([...once, click('a')]);
  await expectOnly([...once, click('a'), click('a')]);
  expect(await ingest.metric('ingest_records_total', 'duplicate')).toBe(4);
  expect(await ingest.metric('ingest_view_events_total', 'trip')).toBe(5);
  expect(await ingest.metric('ingest_view_events_total', 'location')).toBe(0);
});

test('bad records become scrubbed dead letters with their reasons, and the rest are unharmed', async () => {
  const { send, start, letters, expectOnly } = await deployment();
  const url = 'https://fly.example/?email=ann@mail.example';
  const bad = [
    [null, 'empty_record'],
    [Buffer.alloc(0), 'empty_record'],
    [Buffer.from(`{"cookieId":"x","url":"${url}"`), 'invalid_json'],
    [avro(click('x', { url })).subarray(0, -8), 'invalid_avro'],
    [Buffer.from([0, 0, 0, 0, 7, 2, 120]), 'unknown_schema'],
    [click('x', { timestamp: 5000, url }), 'timestamp_out_of_range'],
    [avro(click('x', { timestamp: Date.UTC(10013, 0), url })), 'timestamp_out_of_range'],
    [click(''), 'missing_cookie_id'],
    [click('x', { url: `https://fly.example/${'\u0001'.repeat(140_000)}` }), 'url_too_long'],
  ] as const;
  const good = ['__proto__', 'a{b}:profile:c', 'é 😀'].map((id) =>
    click(id, { url: 'https://fly.example/foo%bar' }),
  );
  await send([...bad.map(([value]) => value), ...good, click('undefined')]);
  const ingest = start();
  await expectOnly(good);
  const found = await letters();
  expect(found.map(({ reason }) => reason).sort()).toEqual(bad.map(([, reason]) => reason).sort());
  expect(found.filter(({ truncated }) => truncated)).toHaveLength(1);
  const contents = found.map(({ value, encoding }) => Buffer.from(value ?? '', encoding).toString());
  expect(contents.filter((text) => text.includes('fly.example'))).toHaveLength(6);
  expect(contents.join()).not.toContain('ann@');
  expect(await ingest.metric('dead_letters_total', 'empty_record')).toBe(2);
  expect(await ingest.metric('ingest_set_aside_total', 'placeholder_cookie')).toBe(1);
});

test('forget and consent:false erase for good, whatever the time on later events', async () => {
  const { kafka, redis, settings, topics, send, forget, start, drained, expectOnly } = await deployment();
  await forget('early');
  await send(['early', 'kept', 'asked', 'refused'].map((id) => click(id)));
  const ingest = start();
  await drained();
  await forget('asked');
  await send([click('refused', { consent: false }), click('never', { consent: false })]);
  await drained();
  const times = [TIME - DAY_MS, Date.UTC(2090, 0)];
  await send(
    ['asked', 'refused', 'never'].flatMap((id) =>
      times.map((timestamp) => click(id, { timestamp, consent: true })),
    ),
  );
  await expectOnly([click('kept')]);

  const control = [...(await compacted(kafka, topics.control)).values()].map(({ value }) =>
    decodeControl(value!),
  );
  expect(control).toContainEqual(
    expect.objectContaining({ kind: 'forget', cookieId: 'refused', reason: 'consent' }),
  );
  const published = (await readTopic(kafka, topics.profiles)).filter(({ value }) => value !== null);
  expect(new Set(published.map(({ key }) => String(key)))).toEqual(new Set(['kept', 'asked', 'refused']));
  const dumps = await Promise.all(
    (await redis.keys(`${settings.prefix}:*`)).map(async (key) => key + (await redis.dump(key))),
  );
  expect(dumps.join()).toContain('kept');
  expect(dumps.join()).not.toMatch(/asked|refused|never|early/);
  expect(await ingest.metric('profiles_removed_total', 'consent')).toBe(1);
});

test('a profile expires by when its events arrived, with a tombstone, and may then start afresh', async () => {
  const { kafka, topics, store, send, start, drained, onTopic, expectOnly } = await deployment();
  const old = [click('a', { timestamp: Date.UTC(2001, 0) }), click('b', { timestamp: Date.UTC(2090, 0) })];
  await send(old);
  const lasting = start();
  await expectOnly(old);
  await lasting.stop();
  const brief = start({ profileExpiryDays: 50 / DAY_MS });
  await waitFor('the expiry', async () => (await store.count()) === 0);
  await brief.stop();
  expect(await onTopic()).toEqual(new Map());
  expect(await brief.metric('profiles_removed_total', 'expiry')).toBe(2);
  const [profile, tombstone] = (await readTopic(kafka, topics.profiles)).filter(
    ({ key }) => String(key) === 'a',
  );
  expect(reachOf(tombstone)).toBeGreaterThanOrEqual(arrivalOf(profile.value!));
  expect(reachOf(tombstone)).toBeLessThanOrEqual(tombstone.timestamp - 50);
  start();
  await send([click('a')]);
  await drained();
  await expectOnly([click('a')]);
});

test('a cookie stuffed with long tokens stays small enough to publish', async () => {
  const { send, start, drained, onTopic } = await deployment();
  const long = (seed: number) => `${seed} ${'語'.repeat(2000)}`;
  await send([
    ...Array.from({ length: 300 }, (_, at) => click('hog', { attributes: { note: long(at) } })),
    click('a'),
  ]);
  const ingest = start();
  await drained();
  expect([...(await onTopic()).values()].map(({ events: count }) => count).sort((a, b) => a - b)).toEqual([
    1, 300,
  ]);
  expect(await ingest.metric('ingest_capped_profiles_total')).toBeGreaterThan(0);
});

test('a corrupt control record is a dead letter, and a newer one stops ingest', async () => {
  const { kafka, topics, start, drained, letters } = await deployment();
  const control = (text: string) =>
    kafka.send([{ topic: topics.control, key: 'k', value: Buffer.from(text) }]);
  await control('forget me');
  const ingest = start();
  await drained();
  expect(await letters()).toMatchObject([{ reason: 'invalid_control' }]);
  await control('{"version":2}');
  await expect(ingest.done).rejects.toMatchObject({ code: 'TRIPSTITCH_FORMAT_TOO_NEW' });
});
