import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../events/limits.js';
import type { Origin } from '../sources/outcome.js';
import { type Bytes, endlessRecord } from './bytes.js';

/** Whole lines of a file. It can be posted to a worker thread. */
export interface LineChunk {
  bytes: Uint8Array;
  firstLine: number;
  origin?: Origin;
}

const NEWLINE = 10;

/** No character takes more than three bytes for each unit of its length, so a longer line is over the limit. */
export const LONGEST_LINE = 3 * LIMITS.recordLength + 3;

function countLines(bytes: Buffer): number {
  let lines = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) lines++;
  return lines;
}

/** The fewest lines that hold so many bytes, and the rest if there is any. */
export function cutChunk(chunk: LineChunk, length: number): [LineChunk, LineChunk?] {
  const bytes = Buffer.from(chunk.bytes.buffer, chunk.bytes.byteOffset, chunk.bytes.length);
  const end = bytes.indexOf(NEWLINE, length - 1) + 1;
  if (end === 0 || end === bytes.length) return [chunk];
  const head = bytes.subarray(0, end);
  return [
    { ...chunk, bytes: head },
    { ...chunk, bytes: bytes.subarray(end), firstLine: chunk.firstLine + countLines(head) },
  ];
}

/** Cuts a stream at line ends. Of a line that is far too long it keeps only enough to have it refused. */
export async function* lineChunks(
  bytes: Bytes,
  path: string = '-',
  firstLine: number = 1,
): AsyncGenerator<LineChunk> {
  let open: Buffer[] = [];
  let openLength = 0;
  for await (const part of bytes) {
    const end = part.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      const whole = Buffer.concat([...open, part.subarray(0, end)]);
      const lines = countLines(whole);
      yield { bytes: whole, firstLine };
      firstLine += lines;
      open = [];
      openLength = 0;
    }
    if (openLength <= LONGEST_LINE) open.push(part.subarray(end));
    openLength += part.length - end;
    if (openLength > LIMITS.skippedBytes) throw endlessRecord(path, firstLine);
  }
  if (openLength > 0) yield { bytes: Buffer.concat(open), firstLine };
}

/** Calls `visit` for each line that is not blank: with its text, or with its bytes if they are not UTF-8. */
export function eachLine(chunk: LineChunk, visit: (content: string | Buffer, line: number) => void): void {
  const bytes = Buffer.from(chunk.bytes.buffer, chunk.bytes.byteOffset, chunk.bytes.length);
  const valid = isUtf8(bytes);
  for (let start = 0, line = chunk.firstLine; start < bytes.length; line++) {
    const found = bytes.indexOf(NEWLINE, start);
    const end = found < 0 ? bytes.length : found;
    // Decoding line by line keeps ASCII lines in one byte a character, whatever the rest of the chunk holds.
    if (valid || end - start > LONGEST_LINE || isUtf8(bytes.subarray(start, end))) {
      const text = bytes.toString('utf8', start, end);
      if (bytes[start] === 123 || text.trim() !== '') visit(text, line);
    } else {
      visit(bytes.subarray(start, end), line);
    }
    start = end + 1;
  }
}
