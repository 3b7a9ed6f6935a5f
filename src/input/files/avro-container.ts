import { pipeline, Readable } from 'node:stream';
import avro from 'avsc';
import { type Decompress, inflate, loadSnappy, loadZstd } from '../../support/decompress.js';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { LIMITS } from '../events/limits.js';
import type { Fields } from '../events/raw-event.js';
import { writerType } from '../sources/avro-type.js';
import { type Bytes, inputError } from './bytes.js';

const SYNC_BYTES = 16;
/** Until the header has been read. No codec fits more than one block of the largest size into this. */
const FIRST_PIECE_BYTES = 4096;
const BATCH = { records: 4096, bytes: 8 * 2 ** 20 };

function codec(expand: Decompress): avro.Codec {
  return (block, done) => {
    let bytes: Buffer;
    try {
      bytes = expand(block);
    } catch (error) {
      return done(error as Error);
    }
    done(null, bytes);
  };
}

async function loadCodecs(): Promise<avro.CodecOptions> {
  const unsnappy = await loadSnappy();
  return {
    null: codec((block) => block),
    deflate: codec(inflate),
    // A checksum follows the block.
    snappy: codec((block) => unsnappy(block.subarray(0, -4))),
    zstandard: codec(await loadZstd()),
  };
}

/** The records of an Avro container file, in batches. */
export async function* avroRows(path: string, bytes: Bytes): AsyncGenerator<Fields[]> {
  const codecs = await loadCodecs();
  const decoder = new avro.streams.BlockDecoder({ codecs, parseHook: (schema) => writerType([schema]) });
  let sync: Buffer | undefined;
  let ending = Buffer.alloc(0);
  let [unread, expanded] = [0, 0];
  decoder.on('metadata', (_type, _codec, header: { sync: Buffer }) => (sync = header.sync));
  decoder.on('block', ({ rawDataLength }: { rawDataLength: number }) => {
    unread = 0;
    expanded += rawDataLength;
  });
  /** The decoder expands all the blocks that it is given at once, so it is given one at a time. */
  async function* blocks(): Bytes {
    for await (const part of bytes) {
      if ((unread += part.length) > LIMITS.skippedBytes) throw new Error('a block is far too long');
      ending = Buffer.concat([ending, part.subarray(-SYNC_BYTES)]).subarray(-SYNC_BYTES);
      for (let start = 0, end = 0; start < part.length; start = end) {
        const marker = sync ? part.indexOf(sync, start) : start + FIRST_PIECE_BYTES;
        end = marker < 0 ? part.length : marker + SYNC_BYTES;
        yield part.subarray(start, end);
      }
    }
  }
  try {
    let batch: Fields[] = [];
    for await (const record of pipeline(Readable.from(blocks(), { highWaterMark: 1 }), decoder, () => {})) {
      if (batch.push(record as Fields) < BATCH.records && expanded < BATCH.bytes) continue;
      yield batch;
      [batch, expanded] = [[], 0];
    }
    yield batch;
    // The decoder passes over an unfinished block in silence. Every whole one ends in the file's marker.
    if (!sync?.equals(ending)) throw new Error('it is cut short');
  } catch (cause) {
    if (cause instanceof TripstitchError) throw cause;
    throw inputError(path, `cannot be read as Avro: ${messageOf((cause as Error).cause ?? cause)}`, cause);
  }
}
