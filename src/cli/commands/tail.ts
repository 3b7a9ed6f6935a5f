import type { Command } from 'commander';
import { type Batch, readToEnd } from '../../stream/kafka/kafka.js';
import { topicsOf } from '../../stream/kafka/topics.js';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { addSettings } from '../options.js';
import { printLines, withKafka } from '../with-kafka.js';

const HELP = `
It prints a JSON line for each event, whether the topic holds Avro or JSON, and joins no consumer group.
A tombstone is printed as {"matchId": ..., "type": "tombstone"}.

Examples:
  tripstitch tail
  tripstitch tail --travellers --exit > travellers.jsonl`;

interface Flags {
  travellers?: boolean;
  new?: boolean;
  exit?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('tail')
    .description('Print match events, from the first, and wait for more')
    .option('--travellers', "Print travellers' events instead")
    .option('--new', 'Leave out what is already there')
    .option('--exit', 'Stop at the end instead of waiting')
    .addHelpText('after', HELP);
  const getSettings = addSettings(command, kafkaSettings);
  command.action(async (flags: Flags) => {
    const settings = await getSettings();
    const { requireTopic } = await import('../../stream/kafka/connect.js');
    const { decodeMatch, decodeTraveller } = await import('../../stream/kafka/records/output.js');
    const [topic, keyName, decode] = flags.travellers
      ? [topicsOf(settings).travellers, 'cookieId', decodeTraveller]
      : [topicsOf(settings).matches, 'matchId', decodeMatch];
    const onBatch = ({ records }: Batch): Promise<void> =>
      printLines(
        records.map((record) => decode(record) ?? { [keyName]: String(record.key), type: 'tombstone' }),
      );
    await withKafka(settings, async (kafka) => {
      await requireTopic(kafka, topic);
      if (!flags.exit)
        await kafka.follow({ topics: [topic], from: flags.new ? 'end' : 'start', onBatch }).done;
      else if (!flags.new) for await (const batch of readToEnd(kafka, [topic])) await onBatch(batch);
    });
  });
}
