import kafkajs from 'kafkajs';
import { Link } from './client.js';
import { kafkaError } from './errors.js';
import type { FencedProducer, Kafka, OutgoingRecord } from './kafka.js';

/** Under the 1 MB that a topic accepts by default. */
const REQUEST_BYTES = 900_000;
const COMMON = { createPartitioner: kafkajs.Partitioners.DefaultPartitioner, allowAutoTopicCreation: false };

/** No less than a record takes up in a batch. */
function sizeOf({ key, value }: OutgoingRecord): number {
  return 3 * (key?.length ?? 0) + (value?.length ?? 0) + 128;
}

/**
 * kafkajs makes one batch of a request's records for a partition, so requests are kept to a batch's size.
 * Each goes out once the one before it is acknowledged, which keeps their order.
 */
async function sendAll(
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
    const bytes = sizeOf(record);
    if (size > 0 && size + bytes > REQUEST_BYTES) await flush();
    const messages = request.get(record.topic);
    if (messages) messages.push(record);
    else request.set(record.topic, [record]);
    size += bytes;
  }
  if (size > 0) await flush();
}

export function createProducer(client: kafkajs.Kafka): Pick<Kafka, 'send' | 'close'> {
  // Callers retry, since only they know whether their records are still up to date.
  const link = new Link(() => client.producer({ ...COMMON, metadataMaxAge: 30_000, retry: { retries: 0 } }));
  return {
    close: () => link.close(),
    async send(records) {
      if (records.length === 0) return;
      await link.use(`write to ${records[0].topic}`, (producer) =>
        sendAll(producer, records).catch(async (error: unknown) => {
          // This waits for requests to other brokers, which a retry must not overtake.
          await producer.disconnect().catch(() => undefined);
          throw error;
        }),
      );
    },
  };
}

export async function createFencedProducer(
  client: kafkajs.Kafka,
  transactionalId: string,
): Promise<FencedProducer> {
  const producer = client.producer({
    ...COMMON,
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
      throw kafkaError(error, `write under the transactional id ${transactionalId}`);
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
