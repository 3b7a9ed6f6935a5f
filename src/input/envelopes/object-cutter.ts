import { LIMITS } from '../events/limits.js';
import type { Fields } from '../events/raw-event.js';

export interface JsonObject {
  bytes: Buffer;
  line: number;
  /** The rest of the object that held the list that this record is in. */
  envelope?: Fields;
}

const [NEWLINE, SPACE, QUOTE, BACKSLASH, OPEN, CLOSE, OPEN_LIST, CLOSE_LIST] = Buffer.from('\n "\\{}[]');

const LONGEST = 4 * LIMITS.recordLength;

export const LIST_NAMES = ['events', 'data', 'records', 'rows'];

/** Segment's batch may stand anywhere in its envelope. A list under a commoner name must come first, or after Amplitude's key. */
const LIST_OF_RECORDS = new RegExp(
  String.raw`(?:"batch"|^\{\s*(?:"api_key"\s*:\s*"[^"]*"\s*,\s*)?"(?:${LIST_NAMES.join('|')})")\s*:\s*\[\s*$`,
);

function parsed(json: string): Fields | undefined {
  try {
    return JSON.parse(json) as Fields;
  } catch {
    return undefined;
  }
}

/**
 * Cuts records out of a JSON array, out of objects that follow one another, and out of envelopes. They stay text,
 * since a streaming parser would round long ids, and would stop at the first bad record.
 */
export class ObjectCutter {
  /** Bytes since the last record ended. */
  pending: number = 0;
  /** Where the present object starts. */
  firstLine: number;
  private line: number;
  private open: Buffer[] = [];
  private depth = 0;
  private last = 0;
  private inString = false;
  private escaped = false;
  /** The text of an envelope up to its list, and the records that wait to be given the whole of it. */
  private envelope: { text: string; inList: boolean; held: JsonObject[]; size: number } | undefined;

  constructor(line: number = 1) {
    this.line = this.firstLine = line;
  }

  push(part: Buffer): JsonObject[] {
    const found: JsonObject[] = [];
    let { depth, last, inString, escaped } = this;
    let start = 0;
    let ended = -this.pending;
    for (let at = 0; at < part.length; at++) {
      const byte = part[at];
      if (byte === NEWLINE) this.line++;
      if (inString) {
        inString = byte !== NEWLINE && (escaped || byte !== QUOTE);
        escaped = !escaped && byte === BACKSLASH;
        continue;
      }
      if (byte === QUOTE) {
        inString = true;
      } else if (byte === OPEN) {
        if (depth === 1 && last === OPEN_LIST && this.opensList(part.subarray(start, at))) depth = 0;
        if (depth++ === 0) [start, this.firstLine] = [at, this.line];
      } else if (byte === CLOSE_LIST && depth === 0 && this.envelope?.inList) {
        [start, depth, this.envelope.inList] = [at, 1, false];
      } else if (byte === CLOSE && depth > 0 && --depth === 0) {
        this.close(part.subarray(start, at + 1), found);
        ended = at;
      }
      if (byte > SPACE) last = byte;
    }
    if (depth > 0 && this.pending <= LONGEST) this.open.push(part.subarray(start));
    Object.assign(this, { depth, last, inString, escaped, pending: part.length - ended });
    return found;
  }

  /** What was cut short is a record too, so that it is refused and not lost. */
  end(): JsonObject[] {
    const found: JsonObject[] = [];
    if (this.depth > 0) this.close(Buffer.alloc(0), found);
    this.release(found, ']}');
    return found;
  }

  private opensList(rest: Buffer): boolean {
    const length = this.open.reduce((sum, part) => sum + part.length, rest.length);
    if (this.envelope !== undefined || length > 65_536) return false;
    const text = Buffer.concat([...this.open, rest]).toString();
    if (!LIST_OF_RECORDS.test(text)) return false;
    this.envelope = { text, inList: true, held: [], size: 0 };
    this.open = [];
    return true;
  }

  private close(rest: Buffer, found: JsonObject[]): void {
    const object = { bytes: Buffer.concat([...this.open, rest]), line: this.firstLine };
    const { envelope } = this;
    this.open = [];
    if (envelope === undefined) {
      found.push(object);
    } else if (envelope.inList) {
      envelope.held.push(object);
      // No vendor accepts a batch of this size, so it is an export, and is not held in memory.
      if ((envelope.size += object.bytes.length) > LONGEST) this.release(found, ']}');
    } else {
      this.release(found, object.bytes.toString());
      this.envelope = undefined;
    }
  }

  private release(found: JsonObject[], ending: string): void {
    if (this.envelope === undefined) return;
    const envelope = parsed(this.envelope.text + ending);
    for (const object of this.envelope.held.splice(0)) found.push({ ...object, envelope });
  }
}
