import { brotliCompressSync, constants, deflateRawSync, gzipSync } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';
import avro from 'avsc';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { compressFrameSync, compressSync } from 'lz4-napi';
import { beforeAll, expect, test } from 'vitest';
import { CODECS } from '../../src/stream/kafka/compression.js';
import { loadZstd, MAX_BLOCK_BYTES } from '../../src/support/decompress.js';
import { eventsOf, file } from './support.js';

const timestamp = Date.UTC(2025, 2, 1, 10);
const TOO_LARGE = /expands to more than the limit of 128 MiB/;
const megabytes = (count) => Buffer.alloc(count * 2 ** 20);
const repeated = (bytes, count) => Buffer.concat(Array(count).fill(bytes));
const int32 = (value) => Buffer.from(Int32Array.of(value).buffer).reverse();
/** It states a size of 1 GiB. */
const SNAPPY_BOMB = Buffer.from('80808080040000', 'hex');

beforeAll(async () => {
  await loadZstd();
});

/** A frame of 1 GiB of zeros, in blocks that each repeat one byte. */
function zstdBomb(statesItsSize) {
  const header = statesItsSize ? '28b52ffd805000000040' : '28b52ffd0050';
  return Buffer.from(`${header}${'02001000'.repeat(8191)}03001000`, 'hex');
}

function container(codec, blocks: Uint8Array[]) {
  const sync = Buffer.alloc(16, 7);
  const fields = [
    { name: 'cookieId', type: 'string' },
    { name: 'timestamp', type: 'long' },
  ];
  const meta = { 'avro.codec': codec, 'avro.schema': JSON.stringify({ type: 'record', name: 'E', fields }) };
  const header = avro.Type.forSchema({ type: 'map', values: 'string' }).toBuffer(meta);
  const long = (value) => avro.Type.forSchema('long').toBuffer(value);
  const body = blocks.flatMap((block) => [long(1), long(block.length), block, sync]);
  return file(Buffer.concat([Buffer.from('Obj\x01'), header, sync, ...body]));
}

function parquet(codec, compress) {
  const columnData = [
    { name: 'cookieId', data: ['c1', 'c2'], type: 'STRING' as const },
    { name: 'timestamp', data: [timestamp, timestamp], type: 'DOUBLE' as const },
  ];
  return file(Buffer.from(parquetWriteBuffer({ columnData, codec, compressors: { [codec]: compress } })));
}

test('Avro in zstandard is read block by block', async () => {
  const row = Buffer.concat([Buffer.from('\x04c1'), avro.Type.forSchema('long').toBuffer(timestamp)]);
  const events = await eventsOf(container('zstandard', Array(500).fill(zstd.compress(row))));
  expect(events).toEqual(Array(500).fill({ cookieId: 'c1', timestamp }));
});

test.each<[string, () => Buffer]>([
  ['zstandard', () => zstdBomb(true)],
  ['zstandard', () => zstdBomb(false)],
  ['snappy', () => Buffer.concat([SNAPPY_BOMB, Buffer.alloc(4)])],
  ['deflate', () => repeated(deflateRawSync(megabytes(1), { finishFlush: constants.Z_FULL_FLUSH }), 200)],
])('an Avro block in %s may not expand past the limit', async (codec, bomb) => {
  await expect(eventsOf(container(codec, [bomb()]))).rejects.toThrow(TOO_LARGE);
});

const bareLz4 = (page) => compressSync(Buffer.from(page)).subarray(4);

test.each<[string, (page: Uint8Array) => Uint8Array]>([
  ['GZIP', gzipSync],
  ['BROTLI', brotliCompressSync],
  ['ZSTD', zstd.compress],
  ['LZ4_RAW', bareLz4],
  ['LZ4', bareLz4],
  ['LZ4', (page) => Buffer.concat([int32(page.length), int32(bareLz4(page).length), bareLz4(page)])],
])('Parquet in %s is read', async (codec, compress) => {
  expect(await eventsOf(parquet(codec, compress))).toEqual([
    { cookieId: 'c1', timestamp },
    { cookieId: 'c2', timestamp },
  ]);
});

test('a Parquet page may not expand past the size that it states', async () => {
  await expect(eventsOf(parquet('ZSTD', () => zstdBomb(true)))).rejects.toThrow(TOO_LARGE);
  await expect(eventsOf(parquet('SNAPPY', () => SNAPPY_BOMB))).rejects.toThrow(TOO_LARGE);
});

test.each<[number, () => Buffer]>([
  [1, () => repeated(gzipSync(megabytes(1)), 200)],
  [2, () => SNAPPY_BOMB],
  [3, () => compressFrameSync(Buffer.alloc(MAX_BLOCK_BYTES + 1))],
  [4, () => zstdBomb(true)],
  [4, () => zstdBomb(false)],
])('a Kafka batch in codec %i may not expand past the limit', async (codec, bomb) => {
  await expect(CODECS[codec]().decompress(bomb())).rejects.toMatchObject({
    code: 'TRIPSTITCH_RECORD_CORRUPT',
    message: expect.stringMatching(TOO_LARGE),
  });
});
