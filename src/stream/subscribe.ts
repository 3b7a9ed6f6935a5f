import { type KafkaSettings, kafkaSettings } from '../settings/groups/kafka.js';
import { loadSettings } from '../settings/load.js';
import type { Batch } from './kafka/kafka.js';
import { decodeMatch, type MatchEvent } from './kafka/records/output.js';
import { topicsOf } from './kafka/topics.js';

/** A tombstone says that a cookie of the pair is gone, and that the pair's record is to be deleted. */
export type MatchUpdate = MatchEvent | { type: 'tombstone'; matchId: string };

/** Kafka's settings by their names in docs/settings.md. Those that are not given come from the environment. */
export interface SubscribeOptions extends Partial<KafkaSettings> {
  /** By default `start`, which gives every link that stands before the changes to come. */
  from?: 'start' | 'end';
}

export interface Subscription {
  /** Resolves after `stop`. It rejects if the handler throws, or on a failure that retrying cannot mend. */
  readonly done: Promise<void>;
  /** Resolves once all that was published before the call has been handled. */
  caughtUp(): Promise<void>;
  stop(): Promise<void>;
}

/** Follows the matches topic outside any consumer group. The handler gets one update at a time, in order for each pair. */
export async function subscribeToMatches(
  onUpdate: (update: MatchUpdate) => unknown,
  options: SubscribeOptions = {},
): Promise<Subscription> {
  const settings = loadSettings(kafkaSettings, { flags: { ...options }, env: process.env });
  // A program that only embeds the matcher does not load Kafka's client.
  const { connectKafka, requireTopic } = await import('./kafka/connect.js');
  const kafka = await connectKafka(settings);
  const topic = topicsOf(settings).matches;
  await requireTopic(kafka, topic).catch(async (error: unknown) => {
    await kafka.close();
    throw error;
  });
  async function onBatch({ records }: Batch): Promise<void> {
    for (const record of records)
      await onUpdate(decodeMatch(record) ?? { type: 'tombstone', matchId: String(record.key) });
  }
  const follower = kafka.follow({ topics: [topic], from: options.from, onBatch });
  const done = follower.done.finally(() => kafka.close());
  return {
    done,
    caughtUp: () => follower.sync(),
    async stop() {
      await Promise.allSettled([follower.stop(), done]);
    },
  };
}
