import { expect, test } from 'vitest';
import { firstEventType } from '../../src/stream/kafka/records/avro.js';
import { createEncoder } from '../../src/stream/kafka/records/output.js';
import { avroType } from '../../src/index.js';

const event = { cookieId: 'a', timestamp: 1, city: 'Oslo' };

test("avroType('event') reads the first release's records and today's", () => {
  const type = avroType('event');
  expect(type.fromBuffer(firstEventType().toBuffer(event))).toMatchObject({ ...event, conversion: null });
  expect(type.fromBuffer(type.toBuffer({ ...event, conversion: 9 }))).toMatchObject({
    ...event,
    conversion: 9,
  });
});

test('an event without the later fields is written as the first release wrote it', async () => {
  const encode = await createEncoder('event', { topic: 't', format: 'avro' });
  expect(firstEventType().fromBuffer(encode('a', event).value)).toMatchObject(event);
  expect(avroType('event').fromBuffer(encode('a', { ...event, conversion: 9 }).value).conversion).toBe(9);
});
