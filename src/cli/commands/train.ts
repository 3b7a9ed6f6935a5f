import type { Command } from 'commander';
import { batchSettings } from '../../settings/groups/batch.js';
import { inputSettings } from '../../settings/groups/input.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import { addSettings } from '../options.js';

export function register(program: Command): void {
  const command = program
    .command('train')
    .summary('Train a model on a file of events')
    .description(
      'Trains a model for `match --model` and `run --model`. With no logins at all, it is unverified.',
    )
    .argument('<events...>', 'Files, folders or quoted globs of events, or - for standard input')
    .option('--labels <csv>', 'Known logins: cookieId,userKey')
    .requiredOption('--out <dir>', 'Folder to write model.json to')
    .addHelpText('after', '\nExample:\n  tripstitch train events.jsonl.gz --labels labels.csv --out model');
  const { maxTravellerCookies, identifierTypes } = linkingSettings;
  const loadSettings = addSettings(command, {
    threads: batchSettings.threads,
    ...trainingSettings,
    maxTravellerCookies,
    identifierTypes,
    ...inputSettings,
  });

  command.action(async (events: string[], { labels, out }: { labels?: string; out: string }) => {
    const settings = await loadSettings();
    const { prepareFolder, writeFolder } = await import('../../support/write-folder.js');
    const { withThreads } = await import('../../batch/threads.js');
    const { writeModel } = await import('../../training/folder.js');
    const { trainModel } = await import('../../training/train.js');
    const { describeModel } = await import('../../training/describe.js');
    const { loadProfiles, showStages } = await import('../batch-steps.js');
    const { withProgress } = await import('../progress.js');
    prepareFolder(out);
    const model = await withProgress(async (progress) => {
      const profiles = await loadProfiles({ events, labels }, settings, progress);
      const onProgress = showStages(progress);
      return withThreads(profiles.length, settings, (threads) =>
        trainModel(profiles, { ...settings, threads, onProgress }),
      );
    });
    await writeFolder(out, (draft) => writeModel(draft, model));
    const lines = describeModel(model);
    console.log([...lines, `Wrote the model to ${out}.`].join('\n'));
  });
}
