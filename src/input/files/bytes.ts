import { createReadStream, ReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createBrotliDecompress, createGunzip } from 'node:zlib';
import iconv from 'iconv-lite';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { LIMITS } from '../events/limits.js';

export type Bytes = AsyncIterable<Buffer>;

const CHUNK_BYTES = 1 << 20;
const BROTLI_NAME = /\.(?:br|brotli)$/i;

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

/** Looks at the first `length` bytes or more, and leaves them in the stream. Read `bytes` then, or call `close`. */
export async function peek(
  bytes: Bytes,
  length: number,
): Promise<{ head: Buffer; bytes: Bytes; close(this: void): Promise<unknown> }> {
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
  return { head, bytes: all(), close: async () => iterator.return?.() };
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
    const codec = BROTLI_NAME.test(path) ? 'brotli' : 'gzip';
    const isDamaged = /^(?:Z_|ERR__?ERROR_)/.test(code ?? '');
    throw inputError(
      path,
      `${isDamaged ? `the ${codec} data is damaged or cut short: ` : ''}${messageOf(cause)}`,
      cause,
    );
  }
}

/**
 * The content of a file, of standard input for `-`, or of an archive's member if `given`, with gzip or brotli undone.
 * Brotli has no mark of its own, so it alone is known by the file's name.
 */
export async function openBytes(
  path: string,
  given?: Bytes,
  chunkSize: number = CHUNK_BYTES,
): Promise<{ bytes: Bytes; isCompressed: boolean; bytesRead(this: void): number }> {
  const stream =
    given ?? (path === '-' ? process.stdin : createReadStream(path, { highWaterMark: chunkSize }));
  const { head, bytes } = await peek(explained(path, stream), 2);
  const bytesRead = (): number => (stream instanceof ReadStream ? stream.bytesRead : 0);
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  if (!isGzip && !BROTLI_NAME.test(path)) return { bytes, isCompressed: false, bytesRead };
  const expander = (isGzip ? createGunzip : createBrotliDecompress)({ chunkSize });
  return { bytes: explained(path, through(bytes, expander)), isCompressed: true, bytesRead };
}

export const TAR_HEADER_BYTES = 512;

export function archiveKindOf(head: Buffer): 'zip' | 'tar' | undefined {
  if (/^504b(?:0304|0506)/.test(head.toString('hex', 0, 4))) return 'zip';
  return head.toString('latin1', 257, 262) === 'ustar' && head.subarray(0, 257).includes(0)
    ? 'tar'
    : undefined;
}

const NOT_TEXT: [string, string][] = [
  ['d0cf11e0', 'a workbook: save it as CSV'],
  ['28b52ffd', 'compressed with zstd: unpack it, or pipe it in and give - as the file'],
  ['425a68', 'compressed with bzip2: unpack it, or pipe it in and give - as the file'],
  ['04224d18', 'compressed with LZ4: unpack it, or pipe it in and give - as the file'],
  ['fd377a58', 'compressed with xz: unpack it, or pipe it in and give - as the file'],
];

/** Text as UTF-8. A byte-order mark overrules `encoding`, as it does in browsers. */
export async function asUtf8(path: string, given: Bytes, encoding: string): Promise<Bytes> {
  const { head, bytes } = await peek(given, 4);
  const mark = head.toString('hex', 0, 4);
  const format = NOT_TEXT.find(([start]) => mark.startsWith(start));
  if (format) throw inputError(path, `is ${format[1]}`);
  if (archiveKindOf(head))
    throw inputError(path, 'is an archive, which must be given as a file of its own: save it, or unpack it');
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
