import { type AuditEntry, withoutErased } from '../engine/audit.js';
import { TripstitchError } from '../support/errors.js';
import type { KafkaRecord, OutgoingRecord } from './kafka/kafka.js';
import { type Control, controlRecord, decodeControl } from './kafka/records/control.js';
import { type RulingChange, Rulings, type SignedRuling, type Undo } from '../linking/clustering/rulings.js';

/** Undefined for a record that somebody else has left in one of our topics. */
export function unlessCorrupt<Value>(decode: () => Value): Value | undefined {
  try {
    return decode();
  } catch (error) {
    if (error instanceof TripstitchError && error.code === 'TRIPSTITCH_RECORD_CORRUPT') return undefined;
    throw error;
  }
}

/** The erasures, the rulings and the audit record, as read from the control topic. */
export class ControlState {
  readonly forgotten = new Set<string>();
  /** By the key of the record, oldest first. It includes those of forgotten cookies, until they are deleted. */
  readonly rulings = new Map<string, SignedRuling>();
  private readonly standing = new Rulings();
  private readonly entries = new Map<string, AuditEntry>();
  private readonly isForgotten = (cookieId: string): boolean => this.forgotten.has(cookieId);

  /** Returns what the record changes, if anything. */
  apply({
    key,
    value,
  }: KafkaRecord): Extract<Control, { kind: 'forget' | 'audit' }> | RulingChange | undefined {
    if (value === null) return this.delete(String(key));
    const control = unlessCorrupt(() => decodeControl(value));
    if (control === undefined) return undefined;
    if (control.kind === 'audit') this.entries.set(String(key), control);
    else if (control.kind === 'forget') {
      this.forgotten.add(control.cookieId);
      this.standing.erase(control.cookieId);
    } else {
      this.rulings.delete(String(key));
      this.rulings.set(String(key), control);
      if (!this.namesForgotten(control)) this.standing.set(control);
    }
    return control;
  }

  /** Those that name a cookie or, without one, all. */
  inForce(cookieId?: string): SignedRuling[] {
    return this.standing.list(cookieId);
  }

  audit(): AuditEntry[] {
    return Array.from(this.entries.values(), (entry) => withoutErased(entry, this.isForgotten));
  }

  /** What must be written so that no ruling and no audit entry on the topic names a forgotten cookie. */
  cleanUp(topic: string): OutgoingRecord[] {
    const rulings = [...this.rulings].filter(([, ruling]) => this.namesForgotten(ruling));
    const entries = [...this.entries.values()].filter(({ cookieIds }) => cookieIds.some(this.isForgotten));
    return [
      ...rulings.map(([key]) => ({ topic, key, value: null })),
      ...entries.map((entry) =>
        controlRecord(topic, { ...withoutErased(entry, this.isForgotten), kind: 'audit' }),
      ),
    ];
  }

  private delete(key: string): Undo | undefined {
    const ruling = this.rulings.get(key);
    this.rulings.delete(key);
    this.entries.delete(key);
    if (ruling === undefined) return undefined;
    const undo: Undo = { kind: 'undo', cookieId: ruling.cookieId, otherCookieId: ruling.otherCookieId };
    this.standing.set(undo);
    return undo;
  }

  namesForgotten({ cookieId, otherCookieId }: RulingChange): boolean {
    return this.isForgotten(cookieId) || this.isForgotten(otherCookieId);
  }
}
