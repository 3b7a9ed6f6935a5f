import type { Command } from 'commander';
import { inputSettings } from '../../settings/groups/input.js';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { addSettings } from '../options.js';
import { addSendFlags, type SendFlags, sendWithProgress } from '../send-command.js';
import { withKafka } from '../with-kafka.js';

const HELP = `
The file is read as by \`parse\`, and sent as canonical events with personal data removed.

Example:
  tripstitch produce events.jsonl.gz --labels labels.csv`;

export function register(program: Command): void {
  const command = program
    .command('produce')
    .description('Send a file of events to Kafka')
    .addHelpText('after', HELP);
  const getSettings = addSettings(addSendFlags(command), { ...kafkaSettings, ...inputSettings });
  command.action(async (path: string, { labels, format }: SendFlags) => {
    const settings = await getSettings.both();
    const { withKept } = await import('../../stream/kept-settings.js');
    const { withProgress } = await import('../progress.js');
    const records = await withKafka(settings.all, (kafka) =>
      withProgress(async (progress) => {
        const kept = await withKept(kafka, settings, (text) => progress.note(text));
        return sendWithProgress(kafka, kept, { path, labels, format }, progress);
      }),
    );
    console.log(`Sent ${records.toLocaleString('en')} records.`);
  });
}
