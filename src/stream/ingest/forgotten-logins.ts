// A dead letter may tie a forgotten login to a cookie that the erasure could not know of, and only ingest can read
// it, once it is replayed. So an erasure leaves a note on the dead letters' own topic, where it expires with them.
import { keyedHash } from '../../input/events/user-key.js';
import { loginIn } from '../../profiles/apply.js';
import {
  type Batch,
  type KafkaRecord,
  type OutgoingRecord,
  type Position,
  readToEnd,
} from '../kafka/kafka.js';
import { controlRecord } from '../kafka/records/control.js';
import type { IngestContext } from './context.js';
import { sourceOf } from './decide.js';
import type { SortedBatch } from './sort.js';

const FORGOTTEN_AT = 'tripstitch-forgotten-at';
/** On a record that is replayed, and on the letter that it may become again: when it was first refused. */
export const FAILED_AT = 'tripstitch-failed-at';

function timeIn({ headers }: KafkaRecord, name: string): number | undefined {
  const text = headers?.get(name)?.toString();
  return text === undefined ? undefined : Number(text);
}

export const failedAt = (record: KafkaRecord): number | undefined => timeIn(record, FAILED_AT);
export const forgottenAt = (record: KafkaRecord): number | undefined => timeIn(record, FORGOTTEN_AT);

/** It recognises a `userKey`, and cannot be joined with any other copy of it. */
export function noteKey(userKey: string, secret: string | undefined): string {
  return `login:${keyedHash(`\0forgotten\0${userKey}`, secret)}`;
}

export function forgottenNote(topic: string, key: string, at: number): OutgoingRecord {
  return { topic, key, value: null, headers: { [FORGOTTEN_AT]: String(at) } };
}

/** Erases the cookies of replayed records whose login has been forgotten since they failed, as if they had not. */
export class ForgottenLogins {
  /** By `noteKey`. */
  private readonly notes = new Map<string, number>();
  private readonly positions = new Map<number, Position>();

  constructor(private readonly context: IngestContext) {}

  async screen(batches: readonly Batch[], sorted: SortedBatch): Promise<void> {
    const { kafka, topics, reader } = this.context;
    // By a record's place, both as arrivals and as dead letters name it.
    const failures = new Map<string, number>();
    for (const { topic, partition, records } of batches) {
      for (const record of records) {
        const time = failedAt(record);
        if (time === undefined) continue;
        failures.set(`${sourceOf(topic, partition)}:${record.offset}`, time);
        failures.set(`${topic}:${partition}:${record.offset}`, time);
      }
    }
    if (failures.size === 0) return;
    for (const letter of sorted.letters) {
      const time = failures.get(letter.key ?? '');
      if (time !== undefined) letter.headers = { ...letter.headers, [FAILED_AT]: String(time) };
    }

    await this.catchUp();
    const erased = [...sorted.entries].filter(([, arrivals]) =>
      arrivals.some(({ source, offset, content }) => {
        const [time, login] = [failures.get(`${source}:${offset}`), loginIn(content)];
        if (time === undefined || login === undefined) return false;
        return time <= (this.notes.get(noteKey(login, reader.settings.userKeySecret)) ?? -Infinity);
      }),
    );
    const forget = { kind: 'forget', reason: 'request', at: Date.now() } as const;
    await kafka.send(erased.map(([cookieId]) => controlRecord(topics.control, { ...forget, cookieId })));
    for (const [cookieId] of erased) sorted.erasures.set(cookieId, 'forget');
  }

  private async catchUp(): Promise<void> {
    const { kafka, topics } = this.context;
    if (this.positions.size === 0)
      for (const start of await kafka.offsets([topics.deadLetters], 'start'))
        this.positions.set(start.partition, start);
    const from = [...this.positions.values()];
    for await (const { records, topic, partition, offset } of readToEnd(kafka, [topics.deadLetters], {
      from,
    })) {
      for (const record of records) {
        const [key, time] = [String(record.key), forgottenAt(record)];
        if (time !== undefined) this.notes.set(key, Math.max(time, this.notes.get(key) ?? time));
      }
      this.positions.set(partition, { topic, partition, offset });
    }
  }
}
