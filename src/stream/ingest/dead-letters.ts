import { type Kafka, readToEnd } from '../kafka/kafka.js';
import { bytesOf, type DeadLetter, decodeDeadLetter } from '../kafka/records/dead-letter.js';
import type { Topics } from '../kafka/topics.js';
import { FAILED_AT, failedAt, forgottenAt, forgottenNote } from './forgotten-logins.js';

const REPLAY_BATCH = 500;

export interface WaitingLetter {
  key: string;
  letter: DeadLetter;
  /** Earlier than the letter's own time, if its record has been replayed before. */
  firstFailedAt: number;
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
      if (reason === undefined || letter.reason === reason)
        yield { key, letter, firstFailedAt: failedAt(record) ?? letter.failedAt };
    }
  }
}

/** A letter that fails again is kept afresh, so the notes of the logins forgotten since it first failed must be too. */
async function renewNotes(kafka: Kafka, topic: string, since: number): Promise<void> {
  const notes = new Map<string, number>();
  for await (const { records } of readToEnd(kafka, [topic])) {
    for (const record of records) {
      const [key, time = -Infinity] = [String(record.key), forgottenAt(record)];
      if (time >= (notes.get(key) ?? since)) notes.set(key, time);
    }
  }
  await kafka.send([...notes].map(([key, time]) => forgottenNote(topic, key, time)));
}

/** Sends letters back to their topics. One that still cannot be read becomes a new letter. */
export async function replayLetters(
  kafka: Kafka,
  topics: Topics,
  reason?: string,
): Promise<{ replayed: number; skipped: number }> {
  const result = { replayed: 0, skipped: 0 };
  let earliest = Infinity;
  let batch: WaitingLetter[] = [];
  async function flush(): Promise<void> {
    await kafka.send(
      batch.map(({ letter, firstFailedAt }) => ({
        topic: letter.topic,
        key: null,
        value: bytesOf(letter),
        headers: { [FAILED_AT]: String(firstFailedAt) },
      })),
    );
    await kafka.send(batch.map(({ key }) => ({ topic: topics.deadLetters, key, value: null })));
    earliest = Math.min(earliest, ...batch.map(({ firstFailedAt }) => firstFailedAt));
    result.replayed += batch.length;
    batch = [];
  }
  for await (const waiting of waitingLetters(kafka, topics, reason)) {
    const { truncated, value, topic } = waiting.letter;
    if (truncated || !value || !topics.inputs.includes(topic)) result.skipped++;
    else if (batch.push(waiting) === REPLAY_BATCH) await flush();
  }
  await flush();
  if (result.replayed > 0) await renewNotes(kafka, topics.deadLetters, earliest);
  return result;
}
