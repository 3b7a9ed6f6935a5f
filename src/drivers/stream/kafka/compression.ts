import { gunzipSync } from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import kafkajs from 'kafkajs';
import lz4 from 'lz4js';
import snappy from 'snappyjs';
import { ByteReader } from '../../../bytes.js';
import { messageOf, TripstitchError } from '../../../errors.js';

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

/** librdkafka writes one plain block. Java's client writes a header, then blocks with their lengths. */
function unsnappy(bytes: Buffer): Uint8Array {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(bytes);
  const reader = new ByteReader(bytes, XERIAL_HEADER_BYTES);
  const blocks: Buffer[] = [];
  while (reader.remaining > 0) blocks.push(snappy.uncompress(reader.bytes(reader.int32())));
  return Buffer.concat(blocks);
}

const DECOMPRESSORS = {
  GZIP: (bytes: Buffer) => gunzipSync(bytes),
  Snappy: unsnappy,
  LZ4: (bytes: Buffer) => lz4.decompress(bytes),
  ZSTD: (bytes: Buffer) => unzstd(bytes),
};

/** Lets kafkajs read every codec that Kafka has. Tripstitch itself writes without compression. */
export function registerCodecs(): void {
  for (const [name, decompress] of Object.entries(DECOMPRESSORS)) {
    const codec = {
      decompress(bytes: Buffer): Buffer {
        try {
          const plain = decompress(bytes);
          return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
        } catch (cause) {
          const message = `a batch of records is not valid ${name}: ${messageOf(cause)}; move the group's offset past it`;
          throw new TripstitchError('TRIPSTITCH_RECORD_CORRUPT', message, { cause });
        }
      },
    };
    kafkajs.CompressionCodecs[kafkajs.CompressionTypes[name as keyof typeof DECOMPRESSORS] as 1] = () =>
      codec;
  }
}
