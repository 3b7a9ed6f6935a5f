// Writes Produce requests (version 7) and their record batches (magic 2), as in Kafka's protocol guide.
// kafkajs's own encoder copies each record half a dozen times, which took a seventh of ingest's time.
import { randomInt } from 'node:crypto';
import type { Cluster } from 'kafkajs';
import { ByteReader, ByteWriter } from '../../../bytes.js';
import type { OutgoingRecord, TopicPartition } from './kafka.js';
import { crc32c, murmur2, produceBytes, protocolError } from './kafkajs.js';
import { byTopic, leaderOf, partitionsOf } from './offsets.js';

/** Under the 1 MB that a topic accepts by default. */
export const BATCH_BYTES = 900_000;
const ALL_REPLICAS = -1;
const TIMEOUT_MS = 25_000;
const NONE = -1;

interface Keyed {
  key: Buffer | null;
  record: OutgoingRecord;
}

/** A partition's records, cut into batches. */
interface Queue extends TopicPartition {
  batches: Keyed[][];
  lastBatchBytes: number;
}

/** No less than a record takes up in a batch. */
export function sizeOf({ key, value }: OutgoingRecord): number {
  return 3 * (key?.length ?? 0) + (value?.length ?? 0) + 128;
}

function writeNullable(writer: ByteWriter, bytes: Buffer | null): void {
  writer.zigzag(bytes?.length ?? NONE);
  if (bytes) writer.bytes(bytes);
}

function writeRecord(writer: ByteWriter, body: ByteWriter, { key, record }: Keyed, index: number): void {
  body.at = 0;
  body.byte(0); // attributes
  body.zigzag(0); // timestamp delta
  body.zigzag(index);
  writeNullable(body, key);
  writeNullable(body, record.value);
  const headers = record.headers ? Object.entries(record.headers) : [];
  body.zigzag(headers.length);
  for (const header of headers) for (const text of header) writeNullable(body, Buffer.from(text));
  writer.zigzag(body.at);
  writer.bytes(body.buffer.subarray(0, body.at));
}

function writeBatch(writer: ByteWriter, records: readonly Keyed[]): void {
  const now = BigInt(Date.now());
  const start = writer.at;
  writer.int32(0); // size, filled in below
  writer.int64(0n); // base offset
  writer.int32(0); // length, filled in below
  writer.int32(NONE); // leader epoch
  writer.byte(2); // magic
  writer.int32(0); // checksum, filled in below
  const checked = writer.at;
  writer.int16(0); // attributes
  writer.int32(records.length - 1);
  writer.int64(now);
  writer.int64(now);
  writer.int64(BigInt(NONE)); // producer id
  writer.int16(NONE); // producer epoch
  writer.int32(NONE); // base sequence
  writer.int32(records.length);
  const body = new ByteWriter();
  records.forEach((record, index) => writeRecord(writer, body, record, index));
  writer.buffer.writeInt32BE(writer.at - start - 4, start);
  writer.buffer.writeInt32BE(writer.at - start - 16, start + 12);
  writer.buffer.writeUInt32BE(crc32c(writer.buffer.subarray(checked, writer.at)), checked - 4);
}

function request(queues: readonly Queue[], round: number): Buffer {
  const records = queues.flatMap(({ batches }) => batches[round]);
  const writer = new ByteWriter(records.reduce((sum, { record }) => sum + sizeOf(record), 1024));
  writer.int16(NONE); // transactional id
  writer.int16(ALL_REPLICAS);
  writer.int32(TIMEOUT_MS);
  const topics = byTopic(queues, (queue) => queue);
  writer.int32(topics.length);
  for (const { topic, partitions } of topics) {
    writer.int16(topic.length);
    writer.bytes(Buffer.from(topic));
    writer.int32(partitions.length);
    for (const { partition, batches } of partitions) {
      writer.int32(partition);
      writeBatch(writer, batches[round]);
    }
  }
  return writer.buffer.subarray(0, writer.at);
}

function checkResponse(body: Buffer): void {
  const reader = new ByteReader(body);
  for (let topics = reader.int32(); topics > 0; topics--) {
    reader.skip(reader.int16()); // name
    for (let partitions = reader.int32(); partitions > 0; partitions--) {
      reader.skip(4); // index
      const errorCode = reader.int16();
      if (errorCode !== 0) throw protocolError(errorCode);
      reader.skip(24); // base offset, append time, log start offset
    }
  }
}

async function enqueue(cluster: Cluster, records: readonly OutgoingRecord[]): Promise<Queue[]> {
  const partitions = await partitionsOf(cluster, [...new Set(records.map(({ topic }) => topic))]);
  const topics = byTopic(partitions, (place): Queue => ({ ...place, batches: [], lastBatchBytes: Infinity }));
  const queues = new Map(
    topics.map(({ topic, partitions: own }) => [topic, own.sort((a, b) => a.partition - b.partition)]),
  );
  const keyless = randomInt(2 ** 31);
  for (const record of records) {
    const own = queues.get(record.topic) as Queue[];
    const key = record.key === null ? null : Buffer.from(record.key);
    const queue = own[record.partition ?? (key ? murmur2(key) & 0x7fffffff : keyless) % own.length];
    if (queue.lastBatchBytes + sizeOf(record) > BATCH_BYTES) {
      queue.batches.push([]);
      queue.lastBatchBytes = 0;
    }
    queue.batches[queue.batches.length - 1].push({ key, record });
    queue.lastBatchBytes += sizeOf(record);
  }
  return [...queues.values()].flat();
}

/** A partition's next batch goes out only once the one before it is acknowledged, which keeps their order. */
export async function send(cluster: Cluster, records: readonly OutgoingRecord[]): Promise<void> {
  let queues = await enqueue(cluster, records);
  for (let round = 0; (queues = queues.filter(({ batches }) => round < batches.length)).length > 0; round++) {
    const leaders = queues.map((queue) => leaderOf(cluster, queue));
    const requests = [...new Set(leaders)].map(async (nodeId) => {
      const body = request(
        queues.filter((_, at) => leaders[at] === nodeId),
        round,
      );
      checkResponse(await produceBytes(await cluster.findBroker({ nodeId }), body));
    });
    // A retry must not overtake a request that is still under way.
    await Promise.allSettled(requests);
    await Promise.all(requests);
  }
}
