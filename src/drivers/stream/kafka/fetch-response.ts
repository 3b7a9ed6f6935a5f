// Reads a Fetch response (version 11) and its record batches (magic 2), as in Kafka's protocol guide.
// kafkajs's own decoder is several times slower, and hides the bounds of batches that compaction has
// emptied, without which a reader cannot tell that it has reached a partition's end.
import { ByteReader } from '../../../bytes.js';
import { messageOf, TripstitchError } from '../../../errors.js';
import { decompress } from './compression.js';
import { type Batch, type KafkaRecord, partitionKey, type TopicPartition } from './kafka.js';

const CODEC_MASK = 0x07;
const LOG_APPEND_TIME = 0x08;
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;
const BATCH_PREFIX_BYTES = 12;

/** A partition's part of a response, its records still packed. */
export interface Fetched extends TopicPartition {
  errorCode: number;
  end: bigint;
  aborted: { producerId: bigint; firstOffset: bigint }[];
  bytes: Buffer;
}

export function splitResponse(body: Buffer): { errorCode: number; partitions: Fetched[] } {
  const reader = new ByteReader(body, 4);
  const errorCode = reader.int16();
  reader.skip(4); // session id
  const partitions: Fetched[] = [];
  for (let topics = reader.int32(); topics > 0; topics--) {
    const topic = reader.text(reader.int16());
    for (let left = reader.int32(); left > 0; left--) {
      const head = { topic, partition: reader.int32(), errorCode: reader.int16(), end: reader.int64() };
      reader.skip(16); // last stable offset, log start offset
      const aborted = Array.from({ length: reader.int32() }, () => ({
        producerId: reader.int64(),
        firstOffset: reader.int64(),
      }));
      reader.skip(4); // preferred read replica
      partitions.push({ ...head, aborted, bytes: reader.bytes(Math.max(0, reader.int32())) });
    }
  }
  return { errorCode, partitions };
}

function nullableBytes(reader: ByteReader): Buffer | null {
  const length = reader.zigzag();
  return length < 0 ? null : reader.bytes(length);
}

function readHeaders(reader: ByteReader): Map<string, string> | undefined {
  let left = reader.zigzag();
  if (left === 0) return undefined;
  const headers = new Map<string, string>();
  while (left-- > 0) headers.set(reader.text(reader.zigzag()), reader.text(Math.max(0, reader.zigzag())));
  return headers;
}

interface RecordBatch {
  baseOffset: bigint;
  nextOffset: bigint;
  attributes: number;
  baseTimestamp: number;
  maxTimestamp: number;
  producerId: bigint;
  count: number;
  bytes: Buffer;
}

/** Undefined at the end, where the broker may have cut a batch short to fit the fetch. */
function readRecordBatch(outer: ByteReader): RecordBatch | undefined {
  if (outer.remaining < BATCH_PREFIX_BYTES) return undefined;
  const baseOffset = outer.int64();
  const length = outer.int32();
  if (outer.remaining < length) return undefined;
  const reader = new ByteReader(outer.bytes(length), 4); // leader epoch
  if (reader.byte() !== 2) throw new Error('its records are in a format from before Kafka 0.11');
  reader.skip(4); // checksum, which the broker has checked
  const attributes = reader.int16();
  const nextOffset = baseOffset + BigInt(reader.int32() + 1);
  const baseTimestamp = Number(reader.int64());
  const maxTimestamp = Number(reader.int64());
  const producerId = reader.int64();
  reader.skip(6); // producer epoch, base sequence
  const count = reader.int32();
  const bytes = reader.bytes(reader.remaining);
  return { baseOffset, nextOffset, attributes, baseTimestamp, maxTimestamp, producerId, count, bytes };
}

/** Appends the batch's records from offset `from` on, and returns their size once unpacked. */
function readRecords(batch: RecordBatch, from: bigint, records: KafkaRecord[]): number {
  if (batch.count === 0) return 0;
  const reader = new ByteReader(decompress(batch.attributes & CODEC_MASK, batch.bytes));
  for (let left = batch.count; left > 0; left--) {
    reader.zigzag(); // length
    reader.skip(1); // attributes
    const createdAt = batch.baseTimestamp + reader.zigzag();
    const record = {
      offset: batch.baseOffset + BigInt(reader.zigzag()),
      timestamp: batch.attributes & LOG_APPEND_TIME ? batch.maxTimestamp : createdAt,
      key: nullableBytes(reader),
      value: nullableBytes(reader),
      headers: readHeaders(reader),
    };
    if (record.offset >= from) records.push(record);
  }
  return reader.at;
}

/** Unpacks the committed records from `from` on. It stops early once they pass `maxBytes`. */
export function unpack(fetched: Fetched, from: bigint, maxBytes: number): Batch {
  const { topic, partition, end } = fetched;
  const upcoming = fetched.aborted.toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<bigint>();
  const reader = new ByteReader(fetched.bytes);
  const records: KafkaRecord[] = [];
  let offset = from;
  try {
    for (let size = 0, batch; size < maxBytes && (batch = readRecordBatch(reader));) {
      for (let next; (next = upcoming.at(-1)) && next.firstOffset < batch.nextOffset; upcoming.pop()) {
        aborting.add(next.producerId);
      }
      if (batch.attributes & CONTROL) aborting.delete(batch.producerId);
      else if (!(batch.attributes & TRANSACTIONAL && aborting.has(batch.producerId))) {
        size += readRecords(batch, from, records);
      }
      if (batch.nextOffset > offset) offset = batch.nextOffset;
    }
  } catch (cause) {
    const message = `cannot unpack ${partitionKey(fetched)} at offset ${offset}: ${messageOf(cause)}; move the group's offset past it`;
    throw new TripstitchError('TRIPSTITCH_RECORD_CORRUPT', message, { cause });
  }
  return { topic, partition, offset, end, records };
}
