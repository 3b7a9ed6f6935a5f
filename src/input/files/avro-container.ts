import { pipeline, Readable } from 'node:stream';
import { inflateRawSync } from 'node:zlib';
import avro from 'avsc';
import { decompress as unzstd } from 'fzstd';
import { uncompress as unsnappy } from 'snappyjs';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { LIMITS } from '../events/limits.js';
import type { Fields } from '../events/raw-event.js';
import { writerType } from '../sources/avro-type.js';
import { type Bytes, inputError } from './bytes.js';

const SYNC_BYTES = 16;

function codec(expand: (block: Buffer) => Uint8Array): avro.Codec {
  return (block, done) => {
    let bytes: Buffer;
    try {
      bytes = Buffer.from(expand(block));
    } catch (error) {
      return done(error as Error);
    }
    done(null, bytes);
  };
}

const codecs = {
  null: codec((block) => block),
  deflate: codec((block) => inflateRawSync(block, { maxOutputLength: LIMITS.skippedBytes })),
  // A checksum follows the block.
  snappy: codec((block) => unsnappy(block.subarray(0, -4), LIMITS.skippedBytes)),
  zstandard: codec((block) => unzstd(block)),
};

/** The records of an Avro container file, in batches. */
export async function* avroRows(path: string, bytes: Bytes): AsyncGenerator<Fields[]> {
  const decoder = new avro.streams.BlockDecoder({ codecs, parseHook: (schema) => writerType([schema]) });
  let sync: Buffer | undefined;
  let ending = Buffer.alloc(0);
  let unread = 0;
  decoder.on('metadata', (_type, _codec, header: { sync: Buffer }) => (sync = header.sync));
  decoder.on('block', () => (unread = 0));
  async function* watched(): Bytes {
    for await (const part of bytes) {
      if ((unread += part.length) > LIMITS.skippedBytes) throw new Error('a block is far too long');
      ending = Buffer.concat([ending, part.subarray(-SYNC_BYTES)]).subarray(-SYNC_BYTES);
      yield part;
    }
  }
  try {
    let batch: Fields[] = [];
    for await (const record of pipeline(Readable.from(watched()), decoder, () => {})) {
      if (batch.push(record as Fields) < 4096) continue;
      yield batch;
      batch = [];
    }
    yield batch;
    // The decoder passes over an unfinished block in silence. Every whole one ends in the file's marker.
    if (!sync?.equals(ending)) throw new Error('it is cut short');
  } catch (cause) {
    if (cause instanceof TripstitchError) throw cause;
    throw inputError(path, `cannot be read as Avro: ${messageOf(cause)}`, cause);
  }
}
