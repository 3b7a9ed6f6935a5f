// Decompressors of whole blocks, for Kafka, Avro and Parquet. None gives, or sets aside room for, more than its limit.
import { brotliDecompressSync, gunzipSync, inflateRawSync } from 'node:zlib';
import { ByteReader } from './bytes.js';
import { messageOf } from './errors.js';

/** DuckDB writes Parquet pages of 100 MB. */
export const MAX_BLOCK_BYTES = 128 * 2 ** 20;

export class BlockTooLarge extends Error {
  constructor(what: string = 'a block') {
    super(`${what} expands to more than the limit of ${MAX_BLOCK_BYTES / 2 ** 20} MiB`);
  }
}

export type Decompress = (block: Buffer, limit?: number) => Buffer;

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function fromZlib(expand: (block: Buffer, options: { maxOutputLength: number }) => Buffer): Decompress {
  return (block, limit = MAX_BLOCK_BYTES) => {
    try {
      return expand(block, { maxOutputLength: Math.max(limit, 1) });
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? new BlockTooLarge() : error;
    }
  };
}

export const gunzip: Decompress = fromZlib(gunzipSync);
export const inflate: Decompress = fromZlib(inflateRawSync);
export const unbrotli: Decompress = fromZlib(brotliDecompressSync);

export async function loadSnappy(): Promise<Decompress> {
  const { snappyUncompress } = await import('hyparquet');
  return (block, limit = MAX_BLOCK_BYTES) => {
    const length = new ByteReader(block).varint();
    if (length > limit) throw new BlockTooLarge();
    const plain = Buffer.alloc(length);
    snappyUncompress(block, plain);
    return plain;
  };
}

/** The library makes room for whatever size the first frame states. This empty frame goes first, and states none. */
const UNSIZED_ZSTD_FRAME = Buffer.from('28b52ffd0000010000', 'hex');
/** How zstd's error "destination buffer is too small" ends. */
const NEEDS_ROOM = /code -70$/;
let zstdStarted: Promise<void> | undefined;

export async function loadZstd(): Promise<Decompress> {
  const zstd = await import('@bokuweb/zstd-wasm');
  await (zstdStarted ??= zstd.init());
  return (block, limit = MAX_BLOCK_BYTES) => {
    try {
      // Room that is not written to takes no memory.
      return asBuffer(
        zstd.decompress(Buffer.concat([UNSIZED_ZSTD_FRAME, block]), { defaultHeapSize: limit }),
      );
    } catch (error) {
      throw NEEDS_ROOM.test(messageOf(error)) ? new BlockTooLarge() : error;
    }
  };
}

/** The most that an LZ4 frame can hold, by the lengths of its blocks. The library takes no limit. */
function mostInLz4Frame(frame: Buffer): number {
  const [flags, blockBytes] = [frame[4], 4 ** (4 + ((frame[5] >> 4) & 7))];
  let most = 0;
  for (
    let at = 7 + (flags & 8) + 4 * (flags & 1), length = 1;
    length > 0;
    at += length + (flags & 16 ? 8 : 4)
  ) {
    length = frame.readUInt32LE(at) & 0x7fffffff;
    most += Math.min(blockBytes, 255 * length);
  }
  return most;
}

export async function loadLz4Frame(): Promise<Decompress> {
  const { decompressFrameSync } = await import('lz4-napi');
  return (frame, limit = MAX_BLOCK_BYTES) => {
    if (frame.readUInt32LE() !== 0x184d2204) throw new Error('it does not start as a frame does');
    if (mostInLz4Frame(frame) > limit) throw new BlockTooLarge();
    return decompressFrameSync(frame);
  };
}

/** A bare block does not state its size, so the limit must be that size. */
export async function loadLz4Block(): Promise<(block: Buffer, size: number) => Buffer> {
  const { uncompressSync } = await import('lz4-napi');
  return (block, size) => {
    const sized = Buffer.concat([Buffer.alloc(4), block]);
    sized.writeUInt32LE(size);
    return uncompressSync(sized);
  };
}
