import { type Command, Option } from 'commander';
import { inputSettings } from '../../settings/groups/input.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import type { MatchFlags } from '../match-files.js';
import { addSettings } from '../options.js';

export function register(program: Command): void {
  const command = program
    .command('match')
    .summary('link the cookies in a file of events')
    .description(
      'Trains unless given a model, then matches every unlabelled cookie against all cookies. ' +
        'Writes matches.csv, candidates.csv and travellers.csv.',
    )
    .argument('<events...>', 'Files, folders or quoted globs of events, or - for standard input')
    .option('--labels <csv>', 'Known logins: cookieId,userKey')
    .option('--model <dir>', 'A model from `tripstitch train`')
    .requiredOption('--out <dir>', 'Folder for the results')
    .addOption(
      new Option('--out-format <format>', 'The format of the tables')
        .choices(['csv', 'parquet'])
        .default('csv'),
    )
    .option('--exact-ids', 'Write every id as it is, even one that a spreadsheet would run as a formula')
    .addHelpText(
      'after',
      '\nExample:\n  tripstitch match events.jsonl.gz --labels labels.csv --precision 0.95 --out results',
    );
  const loadSettings = addSettings(command, { ...linkingSettings, ...trainingSettings, ...inputSettings });

  command.action(async (events: string[], flags: MatchFlags) => {
    const settings = await loadSettings();
    const { matchFiles } = await import('../match-files.js');
    const { withProgress } = await import('../progress.js');
    const lines = await withProgress((progress) => matchFiles(events, flags, settings, progress));
    console.log(lines.join('\n'));
  });
}
