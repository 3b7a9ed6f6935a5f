import { type Command, Option } from 'commander';
import type { Kafka } from '../../stream/kafka/kafka.js';
import { DEAD_LETTER_REASONS } from '../../stream/kafka/records/dead-letter.js';
import { type Topics, topicsOf } from '../../stream/kafka/topics.js';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { addSettings } from '../options.js';
import { printLines, withKafka } from '../with-kafka.js';

const HELP = `
Mend the cause first, such as a missing --mapping or schema, and restart ingest if it was a setting.

Examples:
  tripstitch dead-letters list --reason invalid_json
  tripstitch dead-letters replay --reason unknown_schema`;

type Action = (kafka: Kafka, topics: Topics, reason?: string) => Promise<void>;

const list: Action = async (kafka, topics, reason) => {
  const { waitingLetters } = await import('../../stream/ingest/dead-letters.js');
  const counts = new Map<string, number>();
  for await (const { letter } of waitingLetters(kafka, topics, reason)) {
    await printLines([{ ...letter, failedAt: new Date(letter.failedAt).toISOString() }]);
    counts.set(letter.reason, (counts.get(letter.reason) ?? 0) + 1);
  }
  const summary = [...counts].map(([name, count]) => `${count.toLocaleString('en')} ${name}`).join(', ');
  console.error(`Dead letters: ${summary || 'none'}.`);
};

const replay: Action = async (kafka, topics, reason) => {
  const { replayLetters } = await import('../../stream/ingest/dead-letters.js');
  const { replayed, skipped } = await replayLetters(kafka, topics, reason);
  const left =
    skipped === 0 ? '' : ` Left ${skipped}: empty, truncated, or from a topic not in --input-topics.`;
  console.log(`Replayed ${replayed}.${left}`);
};

function addAction(command: Command, action: Action): void {
  command.addOption(
    new Option('--reason <reason>', 'Only letters with this reason').choices(DEAD_LETTER_REASONS),
  );
  const getSettings = addSettings(command, kafkaSettings);
  command.addHelpText('after', HELP).action(async ({ reason }: { reason?: string }) => {
    const settings = await getSettings();
    const topics = topicsOf(settings);
    const { requireTopic } = await import('../../stream/kafka/connect.js');
    await withKafka(settings, async (kafka) => {
      await requireTopic(kafka, topics.deadLetters);
      await action(kafka, topics, reason);
    });
  });
}

export function register(program: Command): void {
  const parent = program
    .command('dead-letters')
    .description('List or replay the records that ingest could not read')
    .addHelpText('after', HELP);
  addAction(
    parent.command('list', { isDefault: true }).description('Print those not yet replayed, as JSON lines'),
    list,
  );
  addAction(parent.command('replay').description('Send them back to the topics that they came from'), replay);
}
