import { type Command, Option } from 'commander';
import { batchSettings } from '../../settings/groups/batch.js';
import { ingestSettings } from '../../settings/groups/ingest.js';
import { inputSettings } from '../../settings/groups/input.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import type { DailyFlags } from '../match-daily.js';
import type { MatchFlags } from '../match-files.js';
import { addSettings } from '../options.js';

export function register(program: Command): void {
  const command = program
    .command('match')
    .summary('Link the cookies in a file of events')
    .description(
      'Trains unless given a model, then matches every unlabelled cookie against all cookies. ' +
        'Writes matches.csv, candidates.csv, travellers.csv, summary.json and summary.html.',
    )
    .argument('[events...]', 'Files, folders or quoted globs of events, or - for standard input')
    .option('--labels <csv>', 'Known logins: cookieId,userKey')
    .option('--model <dir>', 'A model from `tripstitch train`')
    .requiredOption('--out <dir>', 'Folder for the results')
    .option(
      '--state <dir>',
      'Add these events to those of earlier runs, which this folder keeps, and write changes.csv and history.csv too. With no events, write its results as they are',
    )
    .option('--refit', 'With --state: train and score everything again, even if that is not due')
    .option(
      '--rebuild',
      'With --state: derive all profiles again from these files, and keep ids, history, erasures and rulings',
    )
    .addOption(
      new Option('--out-format <format>', 'The format of the tables')
        .choices(['csv', 'parquet'])
        .default('csv'),
    )
    .option('--exact-ids', 'Write every id as it is, even one that a spreadsheet would run as a formula')
    .addHelpText(
      'after',
      '\nExamples:\n  tripstitch match events.jsonl.gz --labels labels.csv --precision 0.95 --out results\n  tripstitch match exports/2025-03-02 --state state --out results/2025-03-02',
    );
  const loadSettings = addSettings(command, {
    ...batchSettings,
    ...linkingSettings,
    ...trainingSettings,
    ...inputSettings,
    profileExpiryDays: ingestSettings.profileExpiryDays,
  });

  command.action(async (events: string[], flags: MatchFlags & Partial<DailyFlags>) => {
    const { state } = flags;
    if (flags.refit && (state === undefined || flags.model !== undefined))
      command.error('error: --refit needs --state, and cannot be given with --model');
    if (events.length === 0 && (state === undefined || flags.rebuild))
      command.error("error: missing required argument 'events'");
    if (flags.rebuild && state === undefined) command.error('error: --rebuild needs --state');
    const settings = await loadSettings.both();
    const { matchFiles } = await import('../match-files.js');
    const { withProgress } = await import('../progress.js');
    const lines = await withProgress(async (progress) => {
      if (state === undefined) return matchFiles(events, flags, settings.all, progress);
      const { matchDaily } = await import('../match-daily.js');
      return matchDaily(events, { ...flags, state }, settings, progress);
    });
    console.log(lines.join('\n'));
  });
}
