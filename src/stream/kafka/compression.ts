import kafkajs from 'kafkajs';
import { ByteReader } from '../../support/bytes.js';
import {
  BlockTooLarge,
  type Decompress,
  gunzip,
  loadLz4Frame,
  loadSnappy,
  loadZstd,
  MAX_BLOCK_BYTES,
} from '../../support/decompress.js';
import { messageOf, TripstitchError } from '../../support/errors.js';

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

/** librdkafka writes one plain block. Java's client writes a header, then blocks with their lengths. */
async function loadFramedSnappy(): Promise<Decompress> {
  const unsnappy = await loadSnappy();
  return (bytes) => {
    if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return unsnappy(bytes);
    const reader = new ByteReader(bytes, XERIAL_HEADER_BYTES);
    const blocks: Buffer[] = [];
    for (let room = MAX_BLOCK_BYTES; reader.remaining > 0; room -= blocks[blocks.length - 1].length)
      blocks.push(unsnappy(reader.bytes(reader.int32()), room));
    return Buffer.concat(blocks);
  };
}

/** A codec is loaded when its first batch comes. Tripstitch itself writes without compression. */
function codecOf(name: string, load: () => Decompress | Promise<Decompress>): () => object {
  let loaded: ReturnType<typeof load> | undefined;
  return () => ({
    async decompress(bytes: Buffer): Promise<Buffer> {
      const decompress = await (loaded ??= load());
      try {
        return decompress(bytes);
      } catch (cause) {
        const problem = cause instanceof BlockTooLarge ? `is too large in ${name}` : `is not valid ${name}`;
        const message = `a batch of records ${problem}: ${messageOf(cause)}; move the group's offset past it`;
        throw new TripstitchError('TRIPSTITCH_RECORD_CORRUPT', message, { cause });
      }
    },
  });
}

const { GZIP, Snappy, LZ4, ZSTD } = kafkajs.CompressionTypes;

/** For kafkajs's `CompressionCodecs`. Its own gzip has no limit, and takes a trip to the thread pool for each batch. */
export const CODECS = {
  [GZIP]: codecOf('gzip', () => gunzip),
  [Snappy]: codecOf('snappy', loadFramedSnappy),
  [LZ4]: codecOf('LZ4', loadLz4Frame),
  [ZSTD]: codecOf('zstd', loadZstd),
};
