import { readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import { avroType, schemaText } from '../../src/stream/kafka/records/avro.js';
import { createOutputEncoder } from '../../src/stream/kafka/records/output.js';
import { topicSpecs } from '../../src/stream/kafka/topics.js';
import { TripstitchError } from '../../src/support/errors.js';
import { readTopic } from '../support/kafka.js';
import { click, deployment, TIME } from './harness.js';

async function enriching(flags = {}) {
  const site = await deployment({ partitions: 1, ...flags });
  await site.kafka.ensureTopics(topicSpecs({ ...site.settings, enrich: true }));
  const encoder = await createOutputEncoder(site.settings);
  const times = { since: TIME, eventTime: TIME };
  return {
    ...site,
    place: (cookieId, travellerId) =>
      site.kafka.send([
        encoder.traveller({ cookieId, travellerId, change: 'created', previousTravellerId: null, ...times }),
      ]),
    async written(decode = (value) => avroType('enriched').fromBuffer(value)) {
      await site.drained();
      return (await readTopic(site.kafka, site.topics.enriched)).map(({ value }) => decode(value));
    },
  };
}

test('the schema has every field of an accepted event', () => {
  const names = (name) => JSON.parse(schemaText(name)).fields.map((field) => field.name);
  expect(new Set([...names('enriched'), 'consentRule'])).toEqual(
    new Set([...names('event'), 'travellerId', 'recordId']),
  );
});

test('each call of a batch has a record id of its own', async () => {
  const site = await enriching();
  await site.send([{ batch: [click('a'), click('a'), click('b')] }]);
  site.start({ enrich: true });
  expect(new Set((await site.written()).map(({ recordId }) => recordId)).size).toBe(3);
});

test('accepted events are written, scrubbed, with the traveller known then, and no others are', async () => {
  const site = await enriching();
  await site.place('known', 't_1');
  await site.forget('erased');
  await site.send([
    click('known', {
      eventId: 'once',
      url: 'https://fly.example/search?from=LHR&to=JFK&email=kim@mail.example',
    }),
    click('known', { eventId: 'once' }),
    click('new', { conversion: 120.5 }),
    click('erased'),
    click('refusing', { consent: false }),
    { cookieId: 'no-time' },
  ]);
  site.start({ enrich: true });
  const written = await site.written();
  expect(written).toMatchObject([
    { cookieId: 'known', travellerId: 't_1', destination: 'JFK', timestamp: TIME },
    { cookieId: 'new', travellerId: null, conversion: 120.5 },
  ]);
  expect(JSON.stringify(written)).not.toContain('kim');
  expect(await site.kafka.topicConfig(site.topics.enriched)).toEqual(
    await site.kafka.topicConfig(site.topics.events),
  );
});

test('a failure after the profiles are stored loses no event, and lets out none without consent', async () => {
  const site = await enriching({ outputFormat: 'json' });
  let failures = 0;
  async function send(records) {
    if (records[0]?.topic !== site.topics.enriched || failures >= 2) return site.kafka.send(records);
    // The first attempt is lost, and the second arrives but is not acknowledged.
    if (failures++ === 1) await site.kafka.send(records);
    throw new TripstitchError('TRIPSTITCH_KAFKA_FENCED', 'cut off', { retryable: true });
  }
  const at = (minutes, more = {}) => click('back', { timestamp: TIME + minutes * 60_000, ...more });
  await site.send([
    click('a'),
    click('a'),
    at(0),
    at(1, { consent: false }),
    at(2),
    at(3, { consent: true }),
  ]);
  site.start({ enrich: true, consentRule: 'latest' }, { ...site.kafka, send });
  const written = await site.written((value) => JSON.parse(value));
  expect(written).toHaveLength(6);
  expect([...new Map(written.map((event) => [event.recordId, event])).values()]).toMatchObject([
    { cookieId: 'a' },
    { cookieId: 'a' },
    { cookieId: 'back', timestamp: at(3).timestamp },
  ]);
});

test("the manual's query applies later merges and erasures, and drops repeats", async () => {
  const [, query] = /```sql\n([^`]+)```/.exec(
    readFileSync(new URL('../../docs/enrich.md', import.meta.url), 'utf8'),
  )!;
  const database = await (await DuckDBInstance.create()).connect();
  await database.run(`
    CREATE TABLE enriched AS FROM (VALUES ('1', 'a', NULL), ('1', 'a', 't_a'), ('2', 'b', 't_b'), ('3', 'gone', 't_g'))
      AS _(recordId, cookieId, travellerId);
    CREATE TABLE travellers AS FROM (VALUES ('a', 't_a', 0), ('b', 't_b', 1), ('b', 't_a', 2), ('gone', 't_g', 3), ('gone', NULL, 4))
      AS _(cookieId, travellerId, kafkaOffset);`);
  const rows = (await database.runAndReadAll(query)).getRowObjects();
  expect(rows.map((row) => [row.recordId, row.currentTravellerId].join()).sort()).toEqual(['1,t_a', '2,t_a']);
});
