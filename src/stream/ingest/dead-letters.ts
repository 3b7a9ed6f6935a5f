import { type Kafka, readToEnd } from '../kafka/kafka.js';
import { bytesOf, type DeadLetter, decodeDeadLetter } from '../kafka/records/dead-letter.js';
import type { Topics } from '../kafka/topics.js';

const REPLAY_BATCH = 500;

export interface WaitingLetter {
  key: string;
  letter: DeadLetter;
}

/** Each letter once, oldest first, except those replayed: a tombstone with its key marks one as such. */
export async function* waitingLetters(
  kafka: Kafka,
  topics: Topics,
  reason?: string,
): AsyncGenerator<WaitingLetter> {
  const done = new Set<string>();
  // The bounds of the first pass, so that a replay does not meet the letters that it causes.
  const ends = new Map<number, bigint>();
  for await (const { records, partition, offset } of readToEnd(kafka, [topics.deadLetters])) {
    for (const { key, value } of records) if (value === null) done.add(String(key));
    ends.set(partition, offset);
  }
  for await (const { records, partition } of readToEnd(kafka, [topics.deadLetters])) {
    for (const record of records) {
      const key = String(record.key);
      if (record.value === null || done.has(key) || record.offset >= (ends.get(partition) ?? 0n)) continue;
      done.add(key);
      const letter = decodeDeadLetter(record.value);
      if (reason === undefined || letter.reason === reason) yield { key, letter };
    }
  }
}

/** Sends letters back to their topics. One that still cannot be read becomes a new letter. */
export async function replayLetters(
  kafka: Kafka,
  topics: Topics,
  reason?: string,
): Promise<{ replayed: number; skipped: number }> {
  const result = { replayed: 0, skipped: 0 };
  let batch: WaitingLetter[] = [];
  async function flush(): Promise<void> {
    await kafka.send(batch.map(({ letter }) => ({ topic: letter.topic, key: null, value: bytesOf(letter) })));
    await kafka.send(batch.map(({ key }) => ({ topic: topics.deadLetters, key, value: null })));
    result.replayed += batch.length;
    batch = [];
  }
  for await (const waiting of waitingLetters(kafka, topics, reason)) {
    const { truncated, value, topic } = waiting.letter;
    if (truncated || !value || !topics.inputs.includes(topic)) result.skipped++;
    else if (batch.push(waiting) === REPLAY_BATCH) await flush();
  }
  await flush();
  return result;
}
