import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Command } from 'commander';
import { TripstitchError } from '../../errors.js';
import { requireOneAim } from '../../linking/operating-point.js';
import { evaluationSettings } from '../../settings/groups/evaluation.js';
import { inputSettings } from '../../settings/groups/input.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import { prepareFolder, writeFolder } from '../../write-folder.js';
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
    ...training,
    ...linkingSettings,
    ...inputSettings,
  });

  command.action(
    async (paths: string[], { labels, model, out }: { labels?: string; model?: string; out: string }) => {
      const all = await load();
      requireOneAim(all);
      const { split, repeats, evaluateCookies, replay, thinLogins } = all;
      const { seed, timeGaps, siameseBudgetMs, threshold, precision, maxTravellerCookies } = all;
      const plan = { split, repeats, evaluateCookies, replay };
      const settings = { seed, timeGaps, siameseBudgetMs, threshold, precision, maxTravellerCookies };
      const { explainFailure, planJobs, summarise } = await import('../../evaluation/evaluate.js');
      const { forecastMatch } = await import('../../evaluation/forecast.js');
      const { loadProfiles, showTraining } = await import('../batch-steps.js');
      const { isPipe } = await import('../../input/files/inputs.js');
      const { readModel } = await import('../../model/folder.js');
      const { readSample } = await import('../../evaluation/read-sample.js');
      const { reportPage } = await import('../../evaluation/report/page.js');
      const { terminalReport } = await import('../../evaluation/report/terminal.js');
      const { runJobs } = await import('../../evaluation/threads.js');
      const isPiped = paths.some(isPipe);
      if (isPiped && (model !== undefined || thinLogins !== undefined))
        throw new TripstitchError(
          'TRIPSTITCH_SETTINGS',
          '--model and --thin-logins read the events twice: pass a file, not a pipe',
        );
      const saved = model === undefined ? undefined : await readModel(model);
      prepareFolder(out);

      const evaluation = await withProgress(async (progress) => {
        progress.stage('Reading events');
        const sample = await readSample(paths, { ...all, labels }, (events) =>
          progress.detail(events.toLocaleString('en')),
        );
        for (const warning of sample.warnings) progress.note(`warning: ${warning}`);
        const forecast = isPiped
          ? undefined
          : await forecastMatch(
              await loadProfiles({ events: paths, labels }, all, { ...progress, note: () => undefined }),
              saved,
              {
                ...all,
                onProgress: showTraining(progress),
              },
            );
        // A sample is too small to find a high precision's threshold in, so the comparisons use that of `match`.
        const aim =
          forecast && precision !== undefined
            ? { precision: undefined, threshold: forecast.chosen.threshold }
            : {};
        progress.stage('Training the baselines');
        const jobs = planJobs(sample, plan, { ...settings, ...aim });
        const onDone = (finished: number): void => {
          if (finished < jobs.length) progress.stage(`Run ${finished + 1} of ${jobs.length}`);
        };
        onDone(0);
        const results = await runJobs(jobs, { onDone, onNotice: (line) => progress.note(line) }).catch(
          (error: unknown) => {
            throw explainFailure(error, sample);
          },
        );
        const input = paths.map((path) => (path === '-' ? 'standard input' : basename(path))).join(', ');
        return summarise(results, {
          input,
          settings: { ...plan, ...settings, loginShare: all.loginShare, thinLogins },
          data: sample.facts,
          forecast,
        });
      });

      const [page, json] = ['report.html', 'evaluation.json'].map((name) => join(out, name));
      await writeFolder(out, async (draft) => {
        await writeFile(join(draft, basename(page)), reportPage(evaluation));
        await writeFile(join(draft, basename(json)), `${JSON.stringify(evaluation, undefined, 2)}\n`);
      });
      process.stdout.write(`\n${terminalReport(evaluation)}\nWrote ${page} and ${json}\n`);
    },
  );
}
