import { randomBytes } from 'node:crypto';
import type { ClickEvent } from '../../src/input/events/event.js';
import { type Kafka, type KafkaRecord, readToEnd } from '../../src/stream/kafka/kafka.js';
import { kafkaSettings } from '../../src/settings/groups/kafka.js';
import { redisSettings } from '../../src/settings/groups/redis.js';
import { loadSettings } from '../../src/settings/load.js';

export function freshPrefix(): string {
  return `test-${randomBytes(6).toString('hex')}`;
}

/** Settings for the Kafka and Redis of `npm run services:up`, under a fresh prefix. */
export function connectionSettings(flags: Record<string, unknown> = {}) {
  const defaults = { prefix: freshPrefix(), partitions: 3 };
  return loadSettings({ ...kafkaSettings, ...redisSettings }, { flags: { ...defaults, ...flags } });
}

/** An event as a user's producer sends it: keyed by cookie, or with no key to the given partition. */
export function eventRecord(topic: string, event: ClickEvent, partition?: number) {
  const key = partition === undefined ? event.cookieId : null;
  return { topic, key, partition, value: Buffer.from(JSON.stringify(event)) };
}

/** Every committed record that a topic holds now. */
export async function readTopic(kafka: Kafka, topic: string): Promise<KafkaRecord[]> {
  let records: KafkaRecord[] = [];
  for await (const batch of readToEnd(kafka, [topic])) records = records.concat(batch.records);
  return records;
}

/** What compaction would leave: the last record of each key, without tombstones. */
export async function compacted(kafka: Kafka, topic: string): Promise<Map<string, KafkaRecord>> {
  const last = new Map((await readTopic(kafka, topic)).map((record) => [String(record.key), record]));
  return new Map([...last].filter(([, record]) => record.value !== null));
}
