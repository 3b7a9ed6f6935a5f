import { withoutErased } from '../engine/audit.js';
import { type Command, Register } from '../engine/register.js';
import type { SignedRuling, Undo } from '../linking/clustering/rulings.js';
import { TripstitchError } from '../support/errors.js';
import type { KafkaRecord, OutgoingRecord } from './kafka/kafka.js';
import { controlRecord, decodeControl } from './kafka/records/control.js';
import { Inheritance } from './portable/inheritance.js';

/** Undefined for a record that somebody else has left in one of our topics. */
export function unlessCorrupt<Value>(decode: () => Value): Value | undefined {
  try {
    return decode();
  } catch (error) {
    if (error instanceof TripstitchError && error.code === 'TRIPSTITCH_RECORD_CORRUPT') return undefined;
    throw error;
  }
}

/** The register, as read from the control topic. */
export class ControlState extends Register {
  /** By the key of the record. It includes the rulings of erased cookies, until they are deleted. */
  readonly storedRulings = new Map<string, SignedRuling>();
  readonly inheritance = new Inheritance();
  override readonly isErased = (cookieId: string): boolean =>
    this.erased.has(cookieId) || this.inheritance.isErased(cookieId);

  /** Applies a record, and returns what it changes, if anything. */
  read(record: KafkaRecord): Command | undefined {
    const { key, value } = record;
    this.inheritance.read(record);
    const command = value === null ? this.delete(String(key)) : unlessCorrupt(() => decodeControl(value));
    if (command === undefined) return undefined;
    if (command.kind === 'link' || command.kind === 'unlink') this.storedRulings.set(String(key), command);
    this.apply(command);
    return command;
  }

  /** What must be written so that no ruling and no audit entry on the topic names an erased cookie. */
  cleanUp(topic: string): OutgoingRecord[] {
    const rulings = [...this.storedRulings].filter(([, ruling]) => this.namesErased(ruling));
    const entries = [...this.entries.values()].filter(({ cookieIds }) => cookieIds.some(this.isErased));
    return [
      ...rulings.map(([key]) => ({ topic, key, value: null })),
      ...entries.map((entry) =>
        controlRecord(topic, { ...withoutErased(entry, this.isErased), kind: 'audit' }),
      ),
    ];
  }

  private delete(key: string): Undo | undefined {
    if (key.startsWith('audit:')) this.entries.delete(key.slice('audit:'.length));
    const ruling = this.storedRulings.get(key);
    this.storedRulings.delete(key);
    return ruling && { kind: 'undo', cookieId: ruling.cookieId, otherCookieId: ruling.otherCookieId };
  }
}
