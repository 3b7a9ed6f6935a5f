import kafkajs from 'kafkajs';
import { kafkaError } from './errors.js';
import type { FencedProducer, OutgoingRecord } from './kafka.js';

/** A request's records for one partition form one batch, which by default must be under 1 MB. */
const REQUEST_BYTES = 900_000;
const RECORD_OVERHEAD_BYTES = 128;

export function createProducer(client: kafkajs.Kafka, config: kafkajs.ProducerConfig = {}): kafkajs.Producer {
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  return client.producer({ createPartitioner, allowAutoTopicCreation: false, ...config });
}

export async function sendAll(
  sender: Pick<kafkajs.Producer, 'sendBatch'>,
  records: readonly OutgoingRecord[],
): Promise<void> {
  let request = new Map<string, OutgoingRecord[]>();
  let size = 0;
  const flush = async (): Promise<void> => {
    await sender.sendBatch({ topicMessages: [...request].map(([topic, messages]) => ({ topic, messages })) });
    request = new Map();
    size = 0;
  };
  for (const record of records) {
    const bytes = (record.value?.length ?? 0) + 3 * (record.key?.length ?? 0) + RECORD_OVERHEAD_BYTES;
    if (size > 0 && size + bytes > REQUEST_BYTES) await flush();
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
  const producer = createProducer(client, {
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
