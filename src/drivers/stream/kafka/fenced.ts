import kafkajs from 'kafkajs';
import { kafkaError } from './errors.js';
import type { FencedProducer, OutgoingRecord } from './kafka.js';
import { BATCH_BYTES, sizeOf } from './send.js';

/** kafkajs makes one batch of a request's records for a partition, so requests are kept to a batch's size. */
async function sendAll(sender: kafkajs.Transaction, records: readonly OutgoingRecord[]): Promise<void> {
  let request = new Map<string, OutgoingRecord[]>();
  let size = 0;
  const flush = async (): Promise<void> => {
    await sender.sendBatch({ topicMessages: [...request].map(([topic, messages]) => ({ topic, messages })) });
    request = new Map();
    size = 0;
  };
  for (const record of records) {
    const bytes = sizeOf(record);
    if (size > 0 && size + bytes > BATCH_BYTES) await flush();
    const messages = request.get(record.topic);
    if (messages) messages.push(record);
    else request.set(record.topic, [record]);
    size += bytes;
  }
  if (size > 0) await flush();
}

export async function createFencedProducer(
  client: kafkajs.Kafka,
  transactionalId: string,
): Promise<FencedProducer> {
  const producer = client.producer({
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    allowAutoTopicCreation: false,
    transactionalId,
    idempotent: true,
    maxInFlightRequests: 1,
    // A transaction that follows another is refused until the first one's markers are written.
    retry: { initialRetryTime: 5, maxRetryTime: 500, retries: 12 },
  });
  const close = (): Promise<void> => producer.disconnect().catch(() => undefined);
  const guarded = async (action: () => Promise<void>): Promise<void> => {
    try {
      await action();
    } catch (error) {
      await close();
      throw kafkaError(error, `write as ${transactionalId}`);
    }
  };
  // Connecting an idempotent producer takes a new epoch, which is what fences the others.
  await guarded(async () => {
    await producer.connect();
    await (await producer.transaction()).abort();
  });
  return {
    close,
    send: (records) =>
      guarded(async () => {
        const transaction = await producer.transaction();
        await sendAll(transaction, records);
        await transaction.commit();
      }),
  };
}
