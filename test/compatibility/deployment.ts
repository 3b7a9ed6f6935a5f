import { Redis } from 'ioredis';
import kafkajs from 'kafkajs';
import { createPipeline } from '../faults/pipeline.js';

/** A deployment under a fresh prefix, with the topics and Redis keys of a fixture. Close it afterwards. */
export async function restoreDeployment(stored, flags: object = {}) {
  // The stored profiles grow older with every day on which this runs.
  const asThen = { partitions: 1, outputFormat: 'avro', profileExpiryDays: 36_500, userKeySecret: undefined };
  const pipeline = await createPipeline({ ...asThen, ...flags }, { keep: true });
  const { settings } = pipeline;
  const topic = (name) => `${settings.prefix}.${name}`;
  const bytes = (text) => Buffer.from(text.replaceAll(stored.prefix, settings.prefix), 'latin1');
  const client = new kafkajs.Kafka({
    brokers: [...settings.kafkaBrokers],
    logLevel: kafkajs.logLevel.NOTHING,
  });
  const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const admin = client.admin();
  await Promise.all([producer.connect(), admin.connect()]);
  for (const [name, records] of Object.entries<any[]>(stored.topics)) {
    const messages = records.map(({ value, ...record }) => ({ ...record, value: value && bytes(value) }));
    await producer.send({ topic: topic(name), messages });
  }
  for (const name of ['events', 'control']) {
    const partitions = [{ partition: 0, offset: String(stored.topics[name].length) }];
    await admin.setOffsets({ groupId: topic('ingest'), topic: topic(name), partitions });
  }
  await Promise.all([producer.disconnect(), admin.disconnect()]);
  const redis = new Redis(String(settings.redisUrl));
  await Promise.all(stored.redis.map(([command, ...args]) => redis.call(command, ...args.map(bytes))));
  redis.disconnect();
  return pipeline;
}
