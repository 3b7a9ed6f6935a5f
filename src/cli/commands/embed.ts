import { type Command, Option } from 'commander';
import { batchSettings } from '../../settings/groups/batch.js';
import { inputSettings } from '../../settings/groups/input.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import type { EmbedFlags } from '../embed-files.js';
import { addSettings } from '../options.js';

const EXAMPLES = `
Examples:
  tripstitch embed events.jsonl.gz --out cookies.csv
  tripstitch embed events.jsonl.gz --per traveller --model model > travellers.csv`;

export function register(program: Command): void {
  const command = program
    .command('embed')
    .summary("Export each cookie's or traveller's vector")
    .description(
      'Writes CSV with an id and a unit vector on each row, for segmenting and recommendation. For travellers ' +
        'it first matches as `match` does, training unless given a model.',
    )
    .argument('<events...>', 'Files, folders or quoted globs of events, or - for standard input')
    .addOption(
      new Option('--per <unit>', 'What a row stands for').choices(['cookie', 'traveller']).default('cookie'),
    )
    .option('--labels <csv>', 'Known logins: cookieId,userKey')
    .option('--model <dir>', 'A model from `tripstitch train`')
    .option('--out <csv>', 'File to write, instead of standard output')
    .option('--exact-ids', 'Write every id as it is, even one that a spreadsheet would run as a formula')
    .addHelpText('after', EXAMPLES);
  const loadSettings = addSettings(command, {
    threads: batchSettings.threads,
    ...linkingSettings,
    ...trainingSettings,
    ...inputSettings,
  });

  command.action(async (events: string[], flags: EmbedFlags) => {
    const settings = await loadSettings();
    const { embedFiles } = await import('../embed-files.js');
    await embedFiles(events, flags, settings);
  });
}
