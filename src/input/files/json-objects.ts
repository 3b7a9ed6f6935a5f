import { LIMITS } from '../events/limits.js';
import type { Bytes } from './bytes.js';

export interface JsonObject {
  bytes: Buffer;
  line: number;
}

const [NEWLINE, QUOTE, BACKSLASH, OPEN, CLOSE, OPEN_LIST, CLOSE_LIST] = Buffer.from('\n"\\{}[]');

/** An object that opens with the list of records, as Segment's batches and many exports do. */
const ENVELOPE = /^\s*\{\s*"(?:batch|events|data|records|rows)"\s*:\s*\[\s*\{/;

export function hasEnvelope(head: string): boolean {
  return ENVELOPE.test(head);
}

/** Whether a file is a JSON array or indented JSON, rather than one record a line. */
export function isJsonDocument(head: string): boolean {
  return /^\s*(?:\[\s*[{\]]|\{[ \t]*\r?\n\s*")/.test(head);
}

/**
 * Cuts the outermost objects out of a JSON array, or out of objects that follow one another. They stay text,
 * since a streaming parser would round long ids, and would stop at the first bad record.
 */
export async function* jsonObjects(bytes: Bytes, enveloped: boolean = false): AsyncGenerator<JsonObject[]> {
  let open: Buffer[] = [];
  let [openLength, depth, line, firstLine] = [0, 0, 1, 1];
  let [inString, escaped, inList] = [false, false, !enveloped];
  for await (const part of bytes) {
    const found: JsonObject[] = [];
    let start = 0;
    for (let at = 0; at < part.length; at++) {
      const byte = part[at];
      if (byte === NEWLINE) line++;
      if (inString) {
        inString = byte !== NEWLINE && (escaped || byte !== QUOTE);
        escaped = !escaped && byte === BACKSLASH;
      } else if (byte === QUOTE) {
        inString = true;
      } else if (enveloped && depth === 0 && (byte === OPEN_LIST || byte === CLOSE_LIST)) {
        inList = byte === OPEN_LIST;
      } else if (inList && byte === OPEN && depth++ === 0) {
        [start, firstLine] = [at, line];
      } else if (byte === CLOSE && depth > 0 && --depth === 0) {
        found.push({ bytes: Buffer.concat([...open, part.subarray(start, at + 1)]), line: firstLine });
        [open, openLength] = [[], 0];
      }
    }
    if (depth > 0 && openLength <= 4 * LIMITS.recordLength) {
      open.push(part.subarray(start));
      openLength += part.length - start;
    }
    yield found;
  }
  if (depth > 0) yield [{ bytes: Buffer.concat(open), line: firstLine }];
}
