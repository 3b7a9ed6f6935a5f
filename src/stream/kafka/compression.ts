import { gunzipSync } from 'node:zlib';
import kafkajs from 'kafkajs';
import snappy from 'snappyjs';
import { ByteReader } from '../../support/bytes.js';
import { messageOf, TripstitchError } from '../../support/errors.js';

type Decompress = (bytes: Buffer) => Uint8Array;

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;
const MAX_ZSTD_BYTES = 2 ** 30;
/** How zstd's error "destination buffer is too small" ends. */
const NEEDS_ROOM = /code -70$/;

/** librdkafka writes one plain block. Java's client writes a header, then blocks with their lengths. */
function unsnappy(bytes: Buffer): Uint8Array {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(bytes);
  const reader = new ByteReader(bytes, XERIAL_HEADER_BYTES);
  const blocks: Buffer[] = [];
  while (reader.remaining > 0) blocks.push(snappy.uncompress(reader.bytes(reader.int32())));
  return Buffer.concat(blocks);
}

/** Java's client does not state a batch's size, so room is added until it fits. */
async function loadZstd(): Promise<Decompress> {
  const zstd = await import('@bokuweb/zstd-wasm');
  await zstd.init();
  return (bytes) => {
    for (let room = Math.min(32 * bytes.length + 2 ** 16, MAX_ZSTD_BYTES); ; room *= 4) {
      try {
        return zstd.decompress(bytes, { defaultHeapSize: room });
      } catch (error) {
        if (4 * room > MAX_ZSTD_BYTES || !NEEDS_ROOM.test(messageOf(error))) throw error;
      }
    }
  };
}

/** A codec is loaded when its first batch comes. Tripstitch itself writes without compression. */
function codecOf(name: string, load: () => Decompress | Promise<Decompress>): () => object {
  let loaded: ReturnType<typeof load> | undefined;
  return () => ({
    async decompress(bytes: Buffer): Promise<Buffer> {
      const decompress = await (loaded ??= load());
      try {
        const plain = decompress(bytes);
        return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
      } catch (cause) {
        const message = `a batch of records is not valid ${name}: ${messageOf(cause)}; move the group's offset past it`;
        throw new TripstitchError('TRIPSTITCH_RECORD_CORRUPT', message, { cause });
      }
    },
  });
}

const { GZIP, Snappy, LZ4, ZSTD } = kafkajs.CompressionTypes;

/** For kafkajs's `CompressionCodecs`. Its own gzip takes a trip to the thread pool for each small batch. */
export const CODECS = {
  [GZIP]: codecOf('gzip', () => gunzipSync),
  [Snappy]: codecOf('snappy', () => unsnappy),
  [LZ4]: codecOf('LZ4', async () => (await import('lz4-napi')).decompressFrameSync),
  [ZSTD]: codecOf('zstd', loadZstd),
};
