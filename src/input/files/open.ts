import { asUtf8, type Bytes, inputError, openBytes, peek } from './bytes.js';
import { isPipe } from './inputs.js';
import type { RowRange } from './parquet.js';

export type Content =
  /** Parquet or Avro. The rows of plain Parquet on disk can also be read by `ranges`. */
  | {
      kind: 'records';
      rows: AsyncIterable<Record<string, unknown>[]>;
      ranges?(this: void): Promise<RowRange[]>;
    }
  /** `head` is the start of the text, which is still in `bytes`. `bytesRead` counts those of a file on disk. */
  | { kind: 'text'; head: string; bytes: Bytes; bytesRead(this: void): number };

const HEAD_BYTES = 65_536;

/** Excel for Mac ends lines with a carriage return alone. */
async function* withNewlines(bytes: Bytes): Bytes {
  for await (const part of bytes) yield Buffer.from(part.map((byte) => (byte === 13 ? 10 : byte)));
}

/** Text has next to no control characters besides white space, and packed data has one in nine. */
function isBinary(sample: string): boolean {
  const start = sample.slice(0, 512);
  return (
    !/^\s*[[{]\s*[{"]/.test(start) && (start.match(/[^\P{Cc}\t\n\r]/gu)?.length ?? 0) > start.length / 25
  );
}

/** Opens a file by what it holds, whatever its name. `given` is the content of an archive's member. */
export async function openContent(path: string, encoding: string, given?: Bytes): Promise<Content> {
  const opened = await openBytes(path, given);
  const start = await peek(opened.bytes, 4);
  if (start.head.toString('latin1', 0, 4) === 'PAR1') {
    const { parquetRanges, parquetRows } = await import('./parquet.js');
    const seekable = !given && !opened.isCompressed && !isPipe(path);
    if (!seekable) return { kind: 'records', rows: parquetRows(path, start.bytes) };
    await start.close();
    return { kind: 'records', rows: parquetRows(path, path), ranges: () => parquetRanges(path) };
  }
  if (start.head.toString('latin1', 0, 4) === 'Obj\x01') {
    const { avroRows } = await import('./avro-container.js');
    return { kind: 'records', rows: avroRows(path, start.bytes) };
  }
  const text = await asUtf8(path, start.bytes, encoding);
  // JSON lines show in their first record, so a slow pipe is not kept waiting for more.
  const first = await peek(text, 2);
  const { head, bytes } =
    first.head.toString('latin1', 0, 2) === '{"' ? first : await peek(first.bytes, HEAD_BYTES);
  const sample = head.toString('utf8', 0, HEAD_BYTES);
  if (/^(?:[^\0]\0){3}|^(?:\0[^\0]){3}/.test(sample))
    throw inputError(path, 'is not text; if it is UTF-16 without a byte-order mark, set --encoding utf-16');
  if (isBinary(sample))
    throw inputError(
      path,
      'is not text, Parquet or Avro; it may be brotli or another packed form: unpack it',
    );
  const { bytesRead } = opened;
  if (!/\r[^\n]/.test(sample) || sample.trimEnd().includes('\n'))
    return { kind: 'text', head: sample, bytes, bytesRead };
  return { kind: 'text', head: sample.replaceAll('\r', '\n'), bytes: withNewlines(bytes), bytesRead };
}
