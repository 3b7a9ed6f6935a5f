import type { Command } from 'commander';
import { batchSettings } from '../../settings/groups/batch.js';
import { evaluationSettings } from '../../settings/groups/evaluation.js';
import { inputSettings } from '../../settings/groups/input.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import type { EvaluateFlags } from '../evaluate-files.js';
import { addSettings } from '../options.js';
import { withProgress } from '../progress.js';

const EXAMPLES = `
Examples:
  tripstitch evaluate events.jsonl.gz --labels labels.csv --out report
  tripstitch evaluate events.jsonl.gz --labels labels.csv --thin-logins 0.15 --out report
  tripstitch evaluate events.csv --split time --evaluate-cookies 20000 --out report`;

export function register(program: Command): void {
  const command = program
    .command('evaluate')
    .description("Measure the default method, the paper's and its baselines on your labelled data")
    .argument('<events...>', 'Files, folders or quoted globs of events, or - for standard input')
    .option(
      '--labels <file>',
      'Table of cookieId,userKey. Without it, the logins in the events are the labels',
    )
    .option('--model <dir>', 'Forecast for a model saved by `train`, and not for a new one')
    .requiredOption('--out <dir>', 'Folder for report.html and evaluation.json')
    .addHelpText('after', EXAMPLES);
  const { method: _everyMethodRuns, ...training } = trainingSettings;
  const load = addSettings(command, {
    ...evaluationSettings,
    threads: batchSettings.threads,
    ...training,
    ...linkingSettings,
    ...inputSettings,
  });

  command.action(async (paths: string[], flags: EvaluateFlags) => {
    const settings = await load();
    const { evaluateFiles } = await import('../evaluate-files.js');
    console.log(await withProgress((progress) => evaluateFiles(paths, flags, settings, progress)));
  });
}
