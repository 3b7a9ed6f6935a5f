import type { Kafka } from '../stream/kafka/kafka.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';

/** Runs a command's work on a connection that is closed afterwards, so that the process can end. */
export async function withKafka<Result>(
  settings: KafkaSettings,
  work: (kafka: Kafka) => Promise<Result>,
): Promise<Result> {
  const { connectKafka } = await import('../stream/kafka/connect.js');
  const kafka = await connectKafka(settings);
  try {
    return await work(kafka);
  } finally {
    await kafka.close();
  }
}

/** Prints JSON lines, and waits for a slow reader. */
export function printLines(values: readonly unknown[]): Promise<void> {
  const text = values.map((value) => `${JSON.stringify(value)}\n`).join('');
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}
