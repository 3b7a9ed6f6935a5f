import { TripstitchError } from '../errors.js';
import type { KafkaRecord } from '../kafka/kafka.js';
import { type Control, decodeControl } from '../kafka/records/control.js';
import type { Correction } from '../linking/decisions.js';

/** Undefined for a record that somebody else has left in one of our topics. */
export function unlessCorrupt<Value>(decode: () => Value): Value | undefined {
  try {
    return decode();
  } catch (error) {
    if (error instanceof TripstitchError && error.code === 'TRIPSTITCH_RECORD_CORRUPT') return undefined;
    throw error;
  }
}

/** The erasures and corrections in force, as read from the control topic. */
export class Rulings {
  readonly forgotten = new Set<string>();
  /** By the key of the record, oldest first. */
  readonly corrections = new Map<string, Correction>();

  apply({ key, value }: KafkaRecord): Control | undefined {
    const control = value === null ? null : unlessCorrupt(() => decodeControl(value));
    if (control === undefined) return undefined;
    this.corrections.delete(String(key));
    if (control === null) return undefined;
    if (control.kind === 'forget') this.forgotten.add(control.cookieId);
    else {
      const { kind, cookieId, otherCookieId } = control;
      this.corrections.set(String(key), { kind, cookieId, otherCookieId });
    }
    return control;
  }

  namesForgotten({ cookieId, otherCookieId }: Correction): boolean {
    return this.forgotten.has(cookieId) || this.forgotten.has(otherCookieId);
  }

  inForce(): Correction[] {
    return [...this.corrections.values()].filter((correction) => !this.namesForgotten(correction));
  }
}
