import type { Compressors } from 'hyparquet';
import { ByteReader } from '../../support/bytes.js';
import {
  asBuffer,
  BlockTooLarge,
  gunzip,
  loadLz4Block,
  loadSnappy,
  loadZstd,
  MAX_BLOCK_BYTES,
  unbrotli,
} from '../../support/decompress.js';

type Expand = (page: Buffer, size: number) => Buffer;

/** A row group is held whole. Past the limit of one block, its pages may together grow this many times. */
const MAX_GROWTH = 200;

/** Spark's LZ4 has each block's two lengths before it, as Hadoop writes them. Arrow once wrote a bare block. */
function hadoopLz4(unlz4: Expand): Expand {
  return (page, size) => {
    if (page.length < 8 || page.readUInt32BE() > size) return unlz4(page, size);
    const reader = new ByteReader(page);
    const blocks: Buffer[] = [];
    for (let room = size; reader.remaining > 0; room -= blocks[blocks.length - 1].length) {
      const length = Math.min(reader.int32() >>> 0, room);
      blocks.push(unlz4(reader.bytes(reader.int32()), length));
    }
    return Buffer.concat(blocks);
  };
}

/** The decompressors for one row group. A page states its size, so one that is too large is refused unread. */
export async function rowGroupCodecs(used: ReadonlySet<string | undefined>): Promise<Compressors> {
  let room = MAX_BLOCK_BYTES;
  const capped =
    (expand: Expand) =>
    (page: Uint8Array, size: number): Uint8Array => {
      if (size > MAX_BLOCK_BYTES) throw new BlockTooLarge();
      room += MAX_GROWTH * page.length - size;
      if (room < 0) throw new BlockTooLarge('a row group');
      // The reader makes views of numbers on a page, and slices it, so it must be a plain array of its own.
      return new Uint8Array(expand(asBuffer(page), size));
    };
  const codecs: Compressors = {
    GZIP: capped(gunzip),
    BROTLI: capped(unbrotli),
    SNAPPY: capped(await loadSnappy()),
  };
  if (used.has('ZSTD')) codecs.ZSTD = capped(await loadZstd());
  if (used.has('LZ4')) codecs.LZ4 = capped(hadoopLz4(await loadLz4Block()));
  if (used.has('LZ4_RAW')) codecs.LZ4_RAW = capped(await loadLz4Block());
  return codecs;
}
