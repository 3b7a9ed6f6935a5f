// Today's service starts on the topics and Redis of a stopped first release, and serves that release's clients.
import avro from 'avsc';
import { afterAll, expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { caller } from '../api/call.js';
import { readTopic } from '../support/kafka.js';
import { waitFor } from '../support/wait.js';
import { restoreDeployment } from './deployment.js';
import { fixture } from './fixture.js';
import { metricsIn } from './program.mjs';

const released = fixture('interface');
const stored = fixture('deployment');
const pipeline = await restoreDeployment(stored);
afterAll(() => pipeline.close());
const { kafka, settings } = pipeline;
const topic = (name) => `${settings.prefix}.${name}`;
const schema = (name) => avro.Type.forSchema(released.avro[name]);

const service = pipeline.start('all');
await service.until('ready');
const url = await service.url();
const call = caller(url, released.openApi);
const pair = (cookieId, otherCookieId) => ({ cookieId, otherCookieId });

test('its model, profiles, traveller ids and rulings are all there', async () => {
  await pipeline.drained();
  expect(await call('status')).toMatchObject({
    cookies: stored.exported.length,
    model: { version: stored.model },
  });
  for (const { candidates: _, matches, trips, ...held } of stored.exported) {
    const [cookie] = (await call('export', { cookieId: held.cookieId })).cookies;
    // That release stored a `userKey` as it came.
    for (const login of held.counts.login ?? []) login.value = hashUserId(login.value);
    expect(cookie).toMatchObject(held);
    // That release listed trips by departure. They are the same trips, now with the latest search first.
    expect(new Set(cookie.trips.map(({ lastSearchedAt: _at, cookieId: _by, ...trip }) => trip))).toEqual(
      new Set(trips),
    );
    const times: string[] = [
      cookie.lastSeen,
      ...cookie.trips.map((trip) => trip.lastSearchedAt),
      cookie.firstSeen,
    ];
    expect(times).toEqual(times.toSorted().toReversed());
    expect(cookie.matches.map(({ cookieId }) => cookieId).sort()).toEqual(
      matches.map(({ cookieId }) => cookieId).sort(),
    );
  }
  expect((await call('explain', pair('linked-1', 'linked-2'))).reason).toBe('manual');
  expect((await call('explain', pair('parted-1', 'parted-2'))).reason).toBe('unlinked');
  expect((await pipeline.cli('dead-letters', 'list')).stdout).toContain('missing_timestamp');
});

test('Redis is used as it is, with its erasures and event ids, for events in the old Avro schema', async () => {
  const events = [['erased'], ['refuser'], ['counted', 'once'], ['counted', 'new']].map(
    ([cookieId, eventId]) => schema('event').toBuffer({ cookieId, eventId, timestamp: 1.75e12 }),
  );
  await kafka.send(events.map((value) => ({ topic: topic('events'), key: null, value })));
  await waitFor('the new event', async () => (await call('cookie', { cookieId: 'counted' })).events > 1);
  await pipeline.drained();
  expect((await call('cookie', { cookieId: 'counted' })).events).toBe(2);
  expect(await service.metric('ingest_records_total{outcome="erased"')).toBe(2);
  expect(await service.metric('ingest_rebuilds_total')).toBe(0);
});

test('every old route answers as the old OpenAPI document says', async () => {
  const { travellerId } = await call('traveller', { cookieId: 'linked-1' });
  expect((await call('search', { id: travellerId })).traveller.cookieIds).toHaveLength(2);
  await call('similar', { travellerId, limit: 3 });
  expect((await call('link', pair('parted-1', 'parted-2'))).linked).toBe(true);
  expect((await call('unlink', pair('linked-1', 'linked-2'))).linked).toBe(false);
  expect((await call('feed')).decisions[0].type).toBe('retraction');
  expect(await call('forget', { cookieId: 'parted-1' })).toMatchObject({ cookieIds: ['parted-1'], held: 1 });
  expect(await call('forget', { cookieId: 'unseen' })).toMatchObject({ cookieIds: ['unseen'], held: 0 });
  await call('cookie', { cookieId: 'parted-1' }, 404);
});

test.each([
  ['matches', 'match'],
  ['travellers', 'traveller'],
])('a subscriber with the old schema reads the new records on the %s topic', async (name, schemaName) => {
  const fresh = (await readTopic(kafka, topic(name))).slice(stored.topics[name].length);
  const type = schema(schemaName);
  const cookieIds = fresh.flatMap(({ value }) => (value ? type.fromBuffer(value).cookieId : []));
  expect(cookieIds).toContain('linked-2');
});

test('every old metric has its type and labels', async () => {
  const today = metricsIn(await (await fetch(`${url}/metrics`)).text());
  expect(released.metrics.filter((name) => !today.includes(name))).toEqual([]);
});
