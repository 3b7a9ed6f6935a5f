import { TripstitchError } from '../errors.js';
import type { Batch, KafkaRecord, OutgoingRecord } from '../kafka/kafka.js';
import { decodeControl } from '../kafka/records/control.js';
import { deadLetterRecord, MAX_LETTER_BYTES } from '../kafka/records/dead-letter.js';
import { type Payload, Undecodable } from '../kafka/records/event.js';
import { scrubDeadLetter } from '../sources/dead-letter.js';
import type { Context } from './context.js';
import { type Entry, sourceOf } from './decide.js';
import { Counts } from './metrics.js';

export type ErasureReason = 'forget' | 'consent';

/** The records of one fetch, read and sorted by what is to be done with them. */
export class SortedBatch {
  readonly entries: Map<string, Entry[]> = new Map();
  readonly erasures: Map<string, ErasureReason> = new Map();
  readonly letters: OutgoingRecord[] = [];
  readonly counts: Record<'records' | 'deadLetters' | 'setAside' | 'notes', Counts> = {
    records: new Counts(),
    deadLetters: new Counts(),
    setAside: new Counts(),
    notes: new Counts(),
  };
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
  }

  async add(batch: Batch): Promise<void> {
    const { decoder, topics } = this.context;
    if (batch.topic === topics.control)
      return batch.records.forEach((record) => this.addControl(batch, record));
    const source = sourceOf(batch.topic, batch.partition);
    for (const record of batch.records) {
      let payload = decoder.decode(record.value);
      if (payload === undefined) payload = await decoder.decodeFetching(record.value as Buffer);
      if (payload instanceof Undecodable) this.refuse(batch, record, payload, record.value);
      else this.addPayload(batch, record, source, payload);
    }
  }

  private addPayload(batch: Batch, record: KafkaRecord, source: number, payload: Payload): void {
    const outcome = this.context.reader.read(payload);
    if (outcome.kind === 'refused') {
      // Decoded Avro is kept as JSON, in which personal data can be found field by field.
      const isText = payload === null || Buffer.isBuffer(payload);
      return this.refuse(batch, record, outcome, isText ? payload : Buffer.from(JSON.stringify(payload)));
    }
    if (outcome.kind === 'set_aside') {
      this.counts.records.add('set_aside');
      return this.counts.setAside.add(outcome.reason);
    }
    if (outcome.notes) for (const note of outcome.notes) this.counts.notes.add(note);
    if (outcome.kind === 'event' && outcome.event.consent === false) {
      this.erasures.set(outcome.event.cookieId, 'consent');
      return this.counts.records.add('no_consent');
    }
    const { cookieId } = outcome.kind === 'event' ? outcome.event : outcome;
    const content = outcome.kind === 'event' ? outcome.event : outcome.userKey;
    const entry: Entry = { source, offset: record.offset, content, fate: 'erased' };
    const earlier = this.entries.get(cookieId);
    if (earlier) earlier.push(entry);
    else this.entries.set(cookieId, [entry]);
  }

  private addControl(batch: Batch, record: KafkaRecord): void {
    if (record.value === null) return;
    try {
      const control = decodeControl(record.value);
      if (control.kind === 'forget') this.erasures.set(control.cookieId, 'forget');
    } catch (error) {
      if (!(error instanceof TripstitchError) || error.code !== 'TRIPSTITCH_RECORD_CORRUPT') throw error;
      this.refuse(batch, record, { reason: 'invalid_control', message: error.message }, record.value);
    }
  }

  private refuse(
    { topic, partition }: Batch,
    { offset }: KafkaRecord,
    { reason, message }: { reason: string; message: string },
    bytes: Buffer | null,
  ): void {
    const { topics, reader } = this.context;
    const truncated = (bytes?.length ?? 0) > MAX_LETTER_BYTES;
    const details = {
      reason,
      message,
      topic,
      partition,
      offset: String(offset),
      failedAt: Date.now(),
      truncated,
    };
    // Twice what is kept, so that the cut does not fall inside something that the scrubber would know.
    const scrubbed = bytes && scrubDeadLetter(bytes.subarray(0, 2 * MAX_LETTER_BYTES), reader.settings);
    this.letters.push(deadLetterRecord(topics.deadLetters, details, scrubbed));
    this.counts.records.add('refused');
    this.counts.deadLetters.add(reason);
    this.context.warnOnce(
      reason,
      `dead letter (${reason}): ${message}; see \`tripstitch dead-letters list\``,
    );
  }
}
