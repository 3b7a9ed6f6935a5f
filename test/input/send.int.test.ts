import { expect, test } from 'vitest';
import { sendFile } from '../../src/stream/ingest/send-file.js';
import { EventDecoder } from '../../src/stream/kafka/records/event.js';
import { createEventReader } from '../../src/input/sources/reader.js';
import { click, deployment } from '../ingest/harness.js';
import { readTopic } from '../support/kafka.js';
import { eventsOf, file } from './support.js';

test.each(['json', 'avro'] as const)(
  'what is sent as %s is hashed once, and holds nothing in the clear',
  async (format) => {
    const { kafka, topics, settings } = await deployment({ partitions: 1 });
    const reader = createEventReader({ useIp: true, userKeySecret: 'secret' });
    const booking = click('c1', { identifiers: { deviceId: 'zq-7' }, ip: '203.0.113.7', conversion: 412.5 });
    const refusal = {
      anonymousId: 'c2',
      timestamp: booking.timestamp,
      context: { consent: { categoryPreferences: { Analytics: false } } },
    };
    // All on one line, as Firehose writes them.
    const path = file([booking, booking, refusal].map((record) => JSON.stringify(record)).join(''));
    await sendFile(
      kafka,
      { ...settings, ...reader.settings },
      { path, format, deriveIds: true, onProgress() {} },
    );

    const values = (await readTopic(kafka, topics.events)).map(({ value }) => value!);
    expect(Buffer.concat(values).toString('latin1')).not.toMatch(/zq-7|203\.0/);
    const events = values.map(
      (value) => (reader.read(new EventDecoder(undefined).decode(value)) as any).event,
    );
    expect(events.map((event) => ({ ...event, eventId: undefined }))).toEqual(
      await eventsOf(path, reader.settings),
    );
    expect(events[0].eventId).not.toBe(events[1].eventId);
  },
);
