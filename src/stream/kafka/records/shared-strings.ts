import avro from 'avsc';

const SLOTS = 8192;
/** Long enough for a user agent. What is longer, such as most URLs, seldom repeats. */
const MAX_BYTES = 160;
/** Strings that differ mostly differ near their ends, so only that much picks the slot. */
const HASHED_BYTES = 32;

const recent: string[] = Array.from({ length: SLOTS }, () => '');

/** avsc's cursor. */
interface Tap {
  buf: Buffer;
  pos: number;
  readLong(): number;
  readString(): string;
}

function isSame(text: string, bytes: Buffer, start: number, length: number): boolean {
  if (text.length !== length) return false;
  for (let at = length - 1; at >= 0; at--) if (text.charCodeAt(at) !== bytes[start + at]) return false;
  return true;
}

/**
 * Avro strings, where a value seen lately comes back as the same string. Most of an event repeats the
 * one before it, and a shared string need not be allocated, hashed or compared again further on.
 */
export class SharedStrings extends avro.types.StringType {
  _read(tap: Tap): string {
    const { buf, pos } = tap;
    const length = tap.readLong();
    const start = tap.pos;
    const end = start + length;
    if (length < 0 || length > MAX_BYTES || end > buf.length) {
      tap.pos = pos;
      return tap.readString();
    }
    tap.pos = end;
    let hash = length;
    for (let at = Math.max(start, end - HASHED_BYTES); at < end; at++)
      hash = (Math.imul(hash, 31) + buf[at]) | 0;
    const slot = hash & (SLOTS - 1);
    if (isSame(recent[slot], buf, start, length)) return recent[slot];
    const text = buf.toString(undefined, start, end);
    // Only in ASCII are characters the same as bytes.
    if (text.length === length) recent[slot] = text;
    return text;
  }
}
