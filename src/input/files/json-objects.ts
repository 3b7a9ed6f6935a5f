import { type JsonObject, ObjectCutter } from '../envelopes/object-cutter.js';
import { LIMITS } from '../events/limits.js';
import { type Bytes, endlessRecord } from './bytes.js';

/** Whether a file is a JSON array, indented JSON, an envelope or objects run together, rather than one record a line. */
export function isJsonDocument(head: string): boolean {
  if (/^\s*(?:\[\s*[{\]]|\{[ \t]*\r?\n\s*")/.test(head)) return true;
  const line = /^\s*(\{.*)/.exec(head)?.[1] ?? '';
  const cutter = new ObjectCutter();
  const [first, second] = [...cutter.push(Buffer.from(line)), ...cutter.end()];
  // Whole lines of such objects are left to the reader of lines, which loses no more than a line to a bad one.
  const isOneLine = !head.trim().includes('\n');
  return (
    (isOneLine && (second ?? first?.envelope) !== undefined) ||
    /"(?:batch|events|data|records|rows)"\s*:\s*\[\s*$/.test(line)
  );
}

export async function* jsonObjects(bytes: Bytes, path: string = '-'): AsyncGenerator<JsonObject[]> {
  const cutter = new ObjectCutter();
  for await (const part of bytes) {
    yield cutter.push(part);
    if (cutter.pending > LIMITS.skippedBytes) throw endlessRecord(path, cutter.firstLine);
  }
  yield cutter.end();
}
