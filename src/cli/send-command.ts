import { type Command, Option } from 'commander';
import type { SendOptions } from '../stream/ingest/send-file.js';
import type { Kafka } from '../stream/kafka/kafka.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import { TripstitchError } from '../support/errors.js';
import type { Progress } from './progress.js';

export interface SendFlags {
  labels?: string;
  format: SendOptions['format'];
}

/** The argument and flags that `produce` and `backfill` share. */
export function addSendFlags(command: Command): Command {
  return command
    .argument('<events>', 'A file of events, possibly gzipped, or - for standard input')
    .option('--labels <csv>', 'Known logins, as cookieId,userKey. They are hashed, and sent with the events')
    .addOption(
      new Option('--format <format>', 'Format of the records sent').choices(['json', 'avro']).default('json'),
    );
}

/** Creates the topics if need be, sends the file, and returns the number of records. */
export async function sendWithProgress(
  kafka: Kafka,
  settings: KafkaSettings & InputSettings,
  { labels, ...options }: SendFlags & Pick<SendOptions, 'path' | 'deriveIds'>,
  progress: Progress,
): Promise<number> {
  const { sendFile } = await import('../stream/ingest/send-file.js');
  const { topicsOf, topicSpecs } = await import('../stream/kafka/topics.js');
  const { requireTopic } = await import('../stream/kafka/connect.js');
  const { findSecret, PUBLIC_KEY_IN_USE, recordSecret, secretUnder } = await import('../stream/secret.js');
  const { persist } = await import('../stream/kafka/retry.js');
  const { events, control } = topicsOf(settings);
  await kafka.ensureTopics(topicSpecs(settings).filter(({ topic }) => topic === events || topic === control));
  await requireTopic(kafka, events);
  const { readInheritance } = await import('../stream/portable/inheritance.js');
  if ((await persist(() => readInheritance(kafka, control), {})).status === 'begun')
    throw new TripstitchError(
      'TRIPSTITCH_NOT_READY',
      `a restore into ${settings.prefix} is unfinished: wait for it, or run it again`,
    );
  const recorded = await persist(async () => {
    const found = await findSecret(kafka, settings);
    return found === 'new' ? recordSecret(kafka, settings, found) : found;
  }, {});
  const userKeySecret = secretUnder(recorded, settings);
  if (userKeySecret === undefined) progress.note(`warning: ${PUBLIC_KEY_IN_USE}`);
  progress.stage(`Sending to ${events}`);
  const { records, warnings } = await sendFile(
    kafka,
    { ...settings, userKeySecret },
    {
      ...options,
      labelsPath: labels,
      onProgress: (sent) => progress.detail(`${sent.toLocaleString('en')} records`),
    },
  );
  for (const warning of warnings) progress.note(`warning: ${warning}`);
  return records;
}
