import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { compressFrameSync } from 'lz4-napi';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CODECS } from '../../src/stream/kafka/compression.js';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { type Assignment, type Kafka, readToEnd } from '../../src/stream/kafka/kafka.js';
import { defaultReplicas } from '../../src/stream/kafka/topics.js';
import { TripstitchError } from '../../src/support/errors.js';
import { output } from '../support/cli.js';
import { connectionSettings, freshPrefix, readTopic } from '../support/kafka.js';
import { waitFor } from '../support/wait.js';

const settings = connectionSettings();
let kafka: Kafka;
beforeAll(async () => void (kafka = await connectKafka(settings)));
afterAll(() => kafka.close());

async function newTopic(partitions = 1) {
  const topic = freshPrefix();
  await kafka.ensureTopics([{ topic, partitions, config: {} }]);
  return topic;
}

const record = (topic: string, text: string) => ({ topic, key: text, value: Buffer.from(text) });
const texts = async (topic: string) => (await readTopic(kafka, topic)).map(({ value }) => String(value));
const kcat = (args: string[], input?: string) =>
  output('kcat', ['-b', settings.kafkaBrokers[0], ...args], { input });

test.each(['none', 'gzip', 'snappy', 'lz4', 'zstd'])("reads kcat's %s batches", async (codec) => {
  const topic = await newTopic();
  const lines = Array.from({ length: 3000 }, (_, index) => `${'résumé '.repeat(20)}${index}`);
  await kcat(['-P', '-t', topic, '-z', codec, '-X', 'linger.ms=100', '-H', 'origin=kcat'], lines.join('\n'));
  const records = await readTopic(kafka, topic);
  expect(records.map(({ value }) => String(value))).toEqual(lines);
  expect(records[2999]).toMatchObject({
    offset: 2999n,
    key: null,
    headers: new Map([['origin', Buffer.from('kcat')]]),
  });
});

test('kcat reads what we write, in the partitions that Java would pick', async () => {
  const [ours, theirs] = [await newTopic(5), await newTopic(5)];
  const keys = Array.from({ length: 200 }, (_, index) => `clé-${'x'.repeat(index % 7)}${index}`);
  await kafka.send(keys.map((key) => ({ ...record(ours, key), headers: { a: 'é' } })));
  const lines = keys.map((key) => `${key}:${key}`).join('\n');
  await kcat(['-P', '-t', theirs, '-K:', '-H', 'a=é', '-X', 'partitioner=murmur2_random'], lines);
  const read = async (topic: string) =>
    (await kcat(['-C', '-e', '-t', topic, '-X', 'check.crcs=true', '-f', '%p %o %k %s %h\n']))
      .split('\n')
      .sort();
  expect(await read(ours)).toEqual(await read(theirs));
});

test('sends more than fits in one batch, in order, tombstones included', async () => {
  const topic = await newTopic();
  const records = Array.from({ length: 40 }, (_, index) => ({
    topic,
    key: String(index),
    value: index % 4 === 0 ? null : Buffer.alloc(100_000, index),
  }));
  await kafka.send(records);
  const read = await readTopic(kafka, topic);
  expect(read.map(({ key, value }) => [String(key), value?.at(-1)])).toEqual(
    records.map(({ key, value }) => [key, value?.at(-1)]),
  );
});

test('a new fenced producer stops the old one, and a failed transaction is never seen', async () => {
  const topic = await newTopic();
  const first = await kafka.fencedProducer(topic);
  await first.send([record(topic, 'one')]);
  const second = await kafka.fencedProducer(topic);
  await expect(first.send([record(topic, 'fenced')])).rejects.toMatchObject({
    code: 'TRIPSTITCH_KAFKA_FENCED',
  });
  const tooLarge = { topic, key: 'large', value: Buffer.alloc(2_000_000) };
  await expect(second.send([record(topic, 'aborted'), tooLarge])).rejects.toMatchObject({ retryable: false });
  const third = await kafka.fencedProducer(topic);
  await third.send([record(topic, 'two')]);
  await third.close();
  expect(await texts(topic)).toEqual(['one', 'two']);
});

// kafkajs's own consumer delivers both aborted records.
test("an aborted record whose key looks like a transaction's end is never seen", async () => {
  const topic = await newTopic();
  const producer = await kafka.fencedProducer(topic);
  const tooLarge = { topic, key: 'large', value: Buffer.alloc(2_000_000) };
  const aborted = [record(topic, '\0\0\0\0'), record(topic, 'aborted'), tooLarge];
  await expect(producer.send(aborted)).rejects.toThrow('max.message.bytes');
  await (await kafka.fencedProducer(topic)).close();
  await kafka.send([record(topic, 'one')]);
  expect(await texts(topic)).toEqual(['one']);
});

test('sync waits for all that was written, though the topic ends in a transaction marker', async () => {
  const topic = await newTopic(3);
  const seen = new Set<string>();
  const follower = kafka.follow({
    topics: [topic],
    onBatch: ({ records }) => records.forEach(({ value }) => seen.add(String(value))),
  });
  await follower.sync();
  const producer = await kafka.fencedProducer(topic);
  for (let round = 1; round <= 5; round++) {
    await producer.send(['a', 'b', 'c'].map((name) => record(topic, name + round)));
    await follower.sync();
    expect(seen.size).toBe(3 * round);
  }
  expect(follower.lag(topic)).toBe(0);
  await Promise.all([producer.close(), follower.stop()]);
  await expect(follower.done).resolves.toBeUndefined();
});

test("a follower's lasting failure ends sync", async () => {
  const topic = await newTopic();
  await kafka.send([record(topic, 'one')]);
  const follower = kafka.follow({ topics: [topic], onBatch: () => Promise.reject(new Error('broken')) });
  await expect(follower.sync()).rejects.toThrow('broken');
  await expect(follower.done).rejects.toThrow('broken');
});

test('members share partitions, resume from commits, and cannot commit for a past assignment', async () => {
  const topic = await newTopic(4);
  await kafka.send([0, 1, 2, 3].map((partition) => ({ ...record(topic, 'x'), partition })));
  const held: Assignment[][] = [[], []];
  const join = (member: number) =>
    kafka.joinGroup({
      groupId: topic,
      topics: [topic],
      async work(assignment) {
        held[member].push(assignment);
        await once(assignment.signal, 'abort');
        await assignment.commit(assignment.positions.map((position) => ({ ...position, offset: 1n })));
      },
    });
  const first = join(0);
  const alone = await waitFor('the first assignment', () => held[0][0]);
  expect(alone.positions.map(({ offset }) => offset)).toEqual([0n, 0n, 0n, 0n]);
  const second = join(1);
  await waitFor('the rebalance', () => held[0][1] && held[1][0]);
  const shared = [...held[0][1].positions, ...held[1][0].positions];
  expect(shared.map(({ partition, offset }) => `${partition}@${offset}`).sort()).toEqual([
    '0@1',
    '1@1',
    '2@1',
    '3@1',
  ]);
  await expect(alone.commit(alone.positions)).rejects.toThrow(/generation/);
  await first.stop();
  await waitFor('the takeover', () => held[1].at(-1)?.positions.length === 4);
  await second.stop();
  await Promise.all([first.done, second.done]);
});

test('work runs again after a retryable error, and any other ends the membership', async () => {
  const topic = await newTopic();
  const errors = [
    new TripstitchError('TRIPSTITCH_TEST', 'passing', { retryable: true }),
    new Error('lasting'),
  ];
  const member = kafka.joinGroup({
    groupId: topic,
    topics: [topic],
    work: () => Promise.reject(errors.shift()),
  });
  await expect(member.done).rejects.toThrow('lasting');
});

test.each(['gzip', 'snappy', 'lz4', 'zstd'])("reads %s as Java's client frames it", async (codec) => {
  const topic = freshPrefix();
  await kafka.ensureTopics([{ topic, partitions: 1, config: { 'compression.type': codec } }]);
  const lines = Array.from({ length: 2000 }, (_, index) => `${'itinerary '.repeat(10)}${index}`);
  await kafka.send(lines.map((line) => record(topic, line)));
  expect(await texts(topic)).toEqual(lines);
});

test('a reader whose offset the partition does not hold goes on from its start', async () => {
  const topic = await newTopic(2);
  await kafka.send([0, 1].map((partition) => ({ ...record(topic, `in ${partition}`), partition })));
  const from = [9n, 1n].map((offset, partition) => ({ topic, partition, offset }));
  let read: string[] = [];
  for await (const batches of kafka.read(from)) {
    read = batches.flatMap(({ records }) => records.map(({ value }) => String(value)));
    if (read.length > 0) break;
  }
  expect(read).toEqual(['in 0']);
});

test('a well-compressed backlog is read in parts that fit in memory', async () => {
  const topic = freshPrefix();
  await kafka.ensureTopics([{ topic, partitions: 1, config: { 'compression.type': 'lz4' } }]);
  const value = Buffer.concat([randomBytes(4000), Buffer.alloc(96_000)]);
  await kafka.send(Array.from({ length: 600 }, () => ({ topic, key: null, value })));
  const sizes: number[] = [];
  for await (const { records } of readToEnd(kafka, [topic])) sizes.push(records.length * value.length);
  expect(sizes.reduce((sum, size) => sum + size)).toBe(60e6);
  expect(Math.max(...sizes)).toBeLessThan(10e6);
});

test('a member keeps its partitions while its work takes longer than a session', async () => {
  const brief = await connectKafka(connectionSettings({ kafkaSessionTimeoutMs: 2000 }));
  const topic = await newTopic();
  const held: Assignment[] = [];
  const work = async (assignment: Assignment) => {
    held.push(assignment);
    await once(assignment.signal, 'abort');
  };
  const member = brief.joinGroup({ groupId: topic, topics: [topic], work });
  await waitFor('the assignment', () => held[0]);
  // The passing of a whole session is what is tested.
  await sleep(3000);
  await held[0].commit(held[0].positions);
  expect(held.map((assignment) => assignment.isCurrent())).toEqual([true]);
  await member.stop();
  expect(held[0].isCurrent()).toBe(false);
  await brief.close();
});

test('reads LZ4 frames with checksums on their blocks and content', async () => {
  const { CompressionCodecs, CompressionTypes, Partitioners, logLevel } = kafkajs;
  const compress = ({ buffer }: { buffer: Buffer }) =>
    compressFrameSync(buffer, { blockChecksums: true, contentChecksum: true });
  CompressionCodecs[CompressionTypes.LZ4] = () => ({ compress });
  const client = new kafkajs.Kafka({ brokers: [...settings.kafkaBrokers], logLevel: logLevel.NOTHING });
  const producer = client.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  onTestFinished(() => producer.disconnect());
  const topic = await newTopic();
  const lines = Array.from({ length: 3000 }, (_, index) => `${'itinerary '.repeat(10)}${index}`);
  await producer.connect();
  await producer
    .send({ topic, compression: CompressionTypes.LZ4, messages: lines.map((value) => ({ value })) })
    .finally(() => Object.assign(CompressionCodecs, CODECS));
  expect(await texts(topic)).toEqual(lines);
});

test('reads a zstd batch that grows a thousandfold, with no size stated', async () => {
  const topic = freshPrefix();
  await kafka.ensureTopics([{ topic, partitions: 1, config: { 'compression.type': 'zstd' } }]);
  await kafka.send([{ topic, key: null, value: Buffer.alloc(800_000, 'x') }]);
  expect(await texts(topic)).toEqual(['x'.repeat(800_000)]);
});

test.each(Object.keys(CODECS))('codec %s refuses bytes that are not its own', async (codec) => {
  await expect(CODECS[codec]().decompress(Buffer.from('not compressed at all'))).rejects.toMatchObject({
    code: 'TRIPSTITCH_RECORD_CORRUPT',
  });
});

test('a refused topic setting is named', async () => {
  const spec = { topic: freshPrefix(), partitions: 1, config: { 'retention.ms': '-5' } };
  await expect(kafka.ensureTopics([spec])).rejects.toMatchObject({
    message: expect.stringMatching(/^cannot create the topic test-\w+: .*retention\.ms/),
    retryable: false,
  });
});

test('a topic is made without the optional settings that the service refuses, and with the rest', async () => {
  const config = {
    'cleanup.policy': 'compact',
    'segment.ms': '0',
    'delete.retention.ms': '-2',
    'max.compaction.lag.ms': '86400000',
  };
  const spec = { topic: freshPrefix(), partitions: 1, config };
  await kafka.checkCreation(spec);
  await kafka.ensureTopics([spec]);
  expect(Object.fromEntries(await kafka.topicConfig(spec.topic))).toMatchObject({
    ...config,
    'segment.ms': '604800000',
    'delete.retention.ms': '86400000',
  });
});

test('topics get three replicas wherever there are brokers for them', () => {
  expect([1, 2, 3, 12].map(defaultReplicas)).toEqual([undefined, undefined, 3, 3]);
});
