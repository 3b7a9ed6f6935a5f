import { TripstitchError } from '../../errors.js';
import type { KafkaRecord } from './kafka/kafka.js';
import { type Control, decodeControl } from './kafka/records/control.js';
import type { Ruling } from '../../matching/ruling.js';

/** Undefined for a record that somebody else has left in one of our topics. */
export function unlessCorrupt<Value>(decode: () => Value): Value | undefined {
  try {
    return decode();
  } catch (error) {
    if (error instanceof TripstitchError && error.code === 'TRIPSTITCH_RECORD_CORRUPT') return undefined;
    throw error;
  }
}

/** The erasures and rulings in force, as read from the control topic. */
export class ControlState {
  readonly forgotten = new Set<string>();
  /** By the key of the record, oldest first. */
  readonly rulings = new Map<string, Ruling>();

  apply({ key, value }: KafkaRecord): Control | undefined {
    const control = value === null ? null : unlessCorrupt(() => decodeControl(value));
    if (control === undefined) return undefined;
    this.rulings.delete(String(key));
    if (control === null) return undefined;
    if (control.kind === 'forget') this.forgotten.add(control.cookieId);
    else {
      const { kind, cookieId, otherCookieId } = control;
      this.rulings.set(String(key), { kind, cookieId, otherCookieId });
    }
    return control;
  }

  namesForgotten({ cookieId, otherCookieId }: Ruling): boolean {
    return this.forgotten.has(cookieId) || this.forgotten.has(otherCookieId);
  }

  inForce(): Ruling[] {
    return [...this.rulings.values()].filter((ruling) => !this.namesForgotten(ruling));
  }
}
