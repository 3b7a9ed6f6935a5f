// Zip and tar archives. Their files are streamed, and nothing is unpacked to disk.
import { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { archiveKindOf, type Bytes, inputError, openBytes, peek, TAR_HEADER_BYTES } from './bytes.js';
import { isPipe } from './inputs.js';

export interface Member {
  /** Its path within the archive. */
  name: string;
  /** It can be read only until the next member is asked for. */
  bytes: Bytes;
}

export type Archive = () => AsyncGenerator<Member>;

async function* zipMembers(path: string): AsyncGenerator<Member> {
  const { openPromise } = await import('yauzl');
  const zip = await openPromise(path);
  for await (const entry of zip.eachEntry()) {
    async function* checked(): Bytes {
      let sum = 0;
      for await (const part of (await zip.openReadStreamPromise(entry)) as Bytes) {
        sum = crc32(part, sum);
        yield part;
      }
      if (sum !== entry.crc32) throw new Error('its checksum is wrong, so the archive is damaged');
    }
    if (!entry.fileName.endsWith('/')) yield { name: entry.fileName, bytes: checked() };
  }
}

async function* tarMembers(path: string): AsyncGenerator<Member> {
  const { createTarDecoder } = await import('modern-tar');
  const source = ReadableStream.from((await openBytes(path)).bytes);
  for await (const { header, body } of source.pipeThrough(createTarDecoder({ strict: true }))) {
    const bytes = Readable.fromWeb(body);
    // Whoever reads it is told of an error, and so is the loop above.
    bytes.on('error', () => {});
    if (header.type === 'file') yield { name: header.name.replace(/^(?:\.\/)+/, ''), bytes };
    bytes.destroy();
  }
}

/** Undefined if the file is no archive. A pipe is never looked into, since an archive is read twice. */
export async function openArchive(path: string): Promise<Archive | undefined> {
  if (isPipe(path)) return undefined;
  const opened = await openBytes(path, undefined, 4096);
  const { head, close } = await peek(opened.bytes, TAR_HEADER_BYTES);
  await close();
  const kind = archiveKindOf(head);
  if (kind === undefined || (kind === 'zip' && opened.isCompressed)) return undefined;
  return async function* () {
    try {
      yield* kind === 'zip' ? zipMembers(path) : tarMembers(path);
    } catch (cause) {
      if (cause instanceof TripstitchError) throw cause;
      throw inputError(path, `cannot be read as ${kind}, and may be cut short: ${messageOf(cause)}`, cause);
    }
  };
}
