import { gunzipSync } from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';
import { ByteReader } from '../../../bytes.js';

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

/** In the order of Kafka's codec numbers. */
const CODECS: ((bytes: Buffer) => Uint8Array)[] = [
  (bytes) => bytes,
  (bytes) => gunzipSync(bytes),
  unsnappy,
  (bytes) => lz4.decompress(bytes),
  (bytes) => unzstd(bytes),
];

export function decompress(codec: number, bytes: Buffer): Buffer {
  const plain = CODECS[codec](bytes);
  return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
}
