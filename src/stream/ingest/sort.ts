import type { Batch, KafkaRecord, OutgoingRecord } from '../kafka/kafka.js';
import { decodeControl } from '../kafka/records/control.js';
import { type DeadLetterReason, deadLetterRecord, MAX_LETTER_BYTES } from '../kafka/records/dead-letter.js';
import { framedValue, Undecodable } from '../kafka/records/event.js';
import { decodeLogin, type Login, ownKind } from '../kafka/records/own-event.js';
import { isCorrupt } from '../kafka/records/versioned.js';
import { batchOf } from '../../input/envelopes/batches.js';
import type { JsonObject } from '../../input/envelopes/object-cutter.js';
import { scrubDeadLetter } from '../../input/sources/dead-letter.js';
import { type Outcome, type Refusal, UNREAD_REASONS } from '../../input/sources/outcome.js';
import type { EventReader } from '../../input/sources/reader.js';
import { naming, NOTED, SET_ASIDE } from '../../input/sources/tally.js';
import { mayRefuse } from '../../input/records/unread-consent.js';
import { deliveryOf } from '../../profiles/apply.js';
import type { IngestContext } from './context.js';
import { Counts } from './counts.js';
import { type Arrival, sourceOf } from './decide.js';

export type ErasureReason = 'forget' | 'consent';

/** Avro that did decode is kept as JSON, in which personal data can be found field by field. */
function letterBytes(payload: object | null): Buffer | null {
  return payload === null || Buffer.isBuffer(payload) ? payload : Buffer.from(JSON.stringify(payload));
}

/** The records of one fetch, read and sorted by what is to be done with them. */
export class SortedBatch {
  readonly entries: Map<string, Arrival[]> = new Map();
  readonly erasures: Map<string, ErasureReason> = new Map();
  readonly letters: OutgoingRecord[] = [];
  readonly counts: Record<'records' | 'deadLetters' | 'setAside' | 'notes', Counts> = {
    records: new Counts('ingest_records_total'),
    deadLetters: new Counts('dead_letters_total'),
    setAside: new Counts('ingest_set_aside_total'),
    notes: new Counts('ingest_notes_total'),
  };
  private readonly context: IngestContext;

  constructor(context: IngestContext) {
    this.context = context;
  }

  async add(batch: Batch): Promise<void> {
    const { decoder, topics, reader, ownReader } = this.context;
    const source = sourceOf(batch.topic, batch.partition);
    for (const record of batch.records) {
      const kind = ownKind(record);
      if (batch.topic === topics.control) {
        const control = record.value && this.decodeOwn(batch, record, decodeControl, 'invalid_control');
        if (control?.kind === 'forget') this.erasures.set(control.cookieId, 'forget');
      } else if (kind === 'login') {
        const decode = (value: Buffer): Login => decodeLogin(value, reader.settings.userKeySecret);
        const login = this.decodeOwn(batch, record, decode, 'invalid_login');
        if (login) this.addOutcome({ kind: 'identify', ...login }, source, record.offset);
      } else {
        const value = framedValue(record);
        let payload = decoder.decode(value);
        if (payload === undefined) payload = await decoder.decodeFetching(value as Buffer);
        if (payload instanceof Undecodable) this.refuse(batch, record, payload, value);
        else this.addPayload(batch, record, kind ? ownReader : reader, payload, source);
      }
    }
  }

  private addPayload(
    batch: Batch,
    record: KafkaRecord,
    reader: EventReader,
    payload: object | null,
    source: number,
  ): void {
    const outcome = reader.read(payload);
    if (outcome.kind !== 'refused') return this.addOutcome(outcome, source, record.offset);
    const several = reader.readSeveral(payload, outcome);
    if (several === undefined) return this.refuse(batch, record, outcome, letterBytes(payload));
    const refused: { part: JsonObject; refusal: Refusal }[] = [];
    for (const [turn, { part, outcome: one }] of several.entries()) {
      if (one.kind === 'refused') refused.push({ part, refusal: one });
      else this.addOutcome(one, source, record.offset, turn);
    }
    if (refused.length === 0) return;
    // A record has one letter. It holds just the refused calls, so that a replay repeats no others.
    const { refusal } = refused.find((one) => UNREAD_REASONS.has(one.refusal.reason)) ?? refused[0];
    this.refuse(batch, record, refusal, batchOf(refused.map(({ part }) => part)));
  }

  private addOutcome(
    outcome: Exclude<Outcome, Refusal>,
    source: number,
    offset: bigint,
    turn?: number,
  ): void {
    if (outcome.kind === 'set_aside') {
      if (outcome.reason === 'unread_consent')
        this.context.warnOnce(
          outcome.reason,
          `records are set aside: ${naming(SET_ASIDE[outcome.reason], outcome.field)}`,
        );
      this.counts.records.add('set_aside');
      return this.counts.setAside.add(outcome.reason);
    }
    for (const note of outcome.notes ?? []) {
      this.counts.notes.add(note);
      if (outcome.kind === 'event' && note.includes('consent'))
        this.context.warnOnce(note, `in some records, ${naming(NOTED[note], outcome.field)}`);
    }
    const { cookieId, content, refusesConsent } = deliveryOf(outcome);
    if (refusesConsent) {
      this.erasures.set(cookieId, 'consent');
      return this.counts.records.add('no_consent');
    }
    const entry: Arrival = { source, offset, turn, content, fate: 'erased' };
    const earlier = this.entries.get(cookieId);
    if (earlier) earlier.push(entry);
    else this.entries.set(cookieId, [entry]);
  }

  /** A corrupt record becomes a dead letter. One from a newer release stops the process, as it may be an erasure. */
  private decodeOwn<Value>(
    batch: Batch,
    record: KafkaRecord,
    decode: (value: Buffer) => Value,
    reason: DeadLetterReason,
  ): Value | undefined {
    try {
      return decode(record.value ?? Buffer.alloc(0));
    } catch (error) {
      if (!isCorrupt(error)) throw error;
      this.refuse(batch, record, { reason, message: error.message }, record.value);
      return undefined;
    }
  }

  private refuse(
    { topic, partition }: Batch,
    { offset }: KafkaRecord,
    { reason, message: cause }: { reason: DeadLetterReason; message: string },
    given: Buffer | null,
  ): void {
    const { topics, reader } = this.context;
    const isWithheld =
      UNREAD_REASONS.has(reason) && given && mayRefuse(given.toString('latin1'), reader.settings);
    const bytes = isWithheld ? null : given;
    const message = isWithheld ? `${cause}; it may refuse consent, so it is not kept` : cause;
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
