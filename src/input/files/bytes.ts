import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import iconv from 'iconv-lite';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { LIMITS } from '../events/limits.js';

export type Bytes = AsyncIterable<Buffer>;

const CHUNK_BYTES = 1 << 20;

export function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

export function inputError(path: string, problem: string, cause?: unknown): TripstitchError {
  return new TripstitchError('TRIPSTITCH_INPUT', `${nameOf(path)}: ${problem}`, { cause });
}

export function endlessRecord(path: string, line: number): TripstitchError {
  const limit = LIMITS.recordLength.toLocaleString('en');
  return inputError(path, `line ${line}: the record is far longer than the limit of ${limit} characters`);
}

/** Looks at the first `length` bytes or more, and leaves them in the stream. */
export async function peek(bytes: Bytes, length: number): Promise<{ head: Buffer; bytes: Bytes }> {
  const iterator = bytes[Symbol.asyncIterator]();
  const parts: Buffer[] = [];
  for (let size = 0; size < length; size += parts[parts.length - 1].length) {
    const next = await iterator.next();
    if (next.done) break;
    parts.push(next.value);
  }
  const head = Buffer.concat(parts);
  async function* all(): Bytes {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head, bytes: all() };
}

function through(bytes: Bytes, transform: NodeJS.ReadWriteStream): Bytes {
  // An error destroys the last stream, and so reaches whoever iterates over it.
  return pipeline(Readable.from(bytes, { highWaterMark: 1 }), transform, () => {}) as Bytes;
}

async function* explained(path: string, bytes: Bytes): Bytes {
  try {
    yield* bytes;
  } catch (cause) {
    if (cause instanceof TripstitchError) throw cause;
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw inputError(path, 'no such file', cause);
    if (code === 'EISDIR') throw inputError(path, 'is a folder, not a file', cause);
    throw inputError(
      path,
      `${code?.startsWith('Z_') ? 'the gzip data is damaged or cut short: ' : ''}${messageOf(cause)}`,
      cause,
    );
  }
}

/** The content of a file, or of standard input for `-`, unzipped if it is gzipped. */
export async function openBytes(path: string): Promise<{ bytes: Bytes; gzipped: boolean }> {
  const stream = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const { head, bytes } = await peek(explained(path, stream), 2);
  const gzipped = head[0] === 0x1f && head[1] === 0x8b;
  if (!gzipped) return { bytes, gzipped };
  return { bytes: explained(path, through(bytes, createGunzip({ chunkSize: CHUNK_BYTES }))), gzipped };
}

const NOT_TEXT: [string, string][] = [
  ['504b0304', 'a zip archive or a workbook: unpack it, or save it as CSV'],
  ['d0cf11e0', 'a workbook: save it as CSV'],
  ['28b52ffd', 'compressed with zstd: unpack it, or pipe it in and give - as the file'],
  ['425a68', 'compressed with bzip2: unpack it, or pipe it in and give - as the file'],
  ['fd377a58', 'compressed with xz: unpack it, or pipe it in and give - as the file'],
];

/** Text as UTF-8. A byte-order mark overrules `encoding`, as it does in browsers. */
export async function asUtf8(path: string, given: Bytes, encoding: string): Promise<Bytes> {
  const { head, bytes } = await peek(given, 4);
  const mark = head.toString('hex', 0, 4);
  const format = NOT_TEXT.find(([start]) => mark.startsWith(start));
  if (format) throw inputError(path, `is ${format[1]}`);
  const name: string = /^(?:fffe|feff)/.test(mark)
    ? 'utf-16'
    : mark.startsWith('efbbbf')
      ? 'utf-8'
      : encoding;
  if (/^utf-?8$/i.test(name)) return bytes;
  if (!iconv.encodingExists(name)) throw inputError(path, `--encoding ${encoding} is not a known encoding`);
  const decoder = iconv.getDecoder(name);
  return (async function* () {
    for await (const chunk of bytes) yield Buffer.from(decoder.write(chunk));
    yield Buffer.from(decoder.end() ?? '');
  })();
}
