import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { TripstitchError } from '../support/errors.js';
import { planJobs, summarise } from '../evaluation/evaluate.js';
import { forecastMatch } from '../evaluation/forecast.js';
import type { Job, JobResult } from '../evaluation/jobs.js';
import type { MethodSettings } from '../evaluation/method-run.js';
import { readSample } from '../evaluation/read-sample.js';
import { reportPage } from '../evaluation/report/page.js';
import { terminalReport } from '../evaluation/report/terminal.js';
import type { Evaluation, Forecast } from '../evaluation/results.js';
import { runJobs } from '../evaluation/threads.js';
import { isPipe } from '../input/files/inputs.js';
import { requireOneAim } from '../linking/operating-point.js';
import { readModel } from '../training/folder.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { EvaluationSettings } from '../settings/groups/evaluation.js';
import type { InputSettings } from '../settings/groups/input.js';
import { prepareFolder, writeFolder } from '../support/write-folder.js';
import { loadProfiles, showStages } from './batch-steps.js';
import type { Progress } from './progress.js';

export interface EvaluateFlags {
  labels?: string;
  model?: string;
  out: string;
}

type Settings = EvaluationSettings & MethodSettings & InputSettings & ThreadSettings;

const FILES = { page: 'report.html', json: 'evaluation.json' };

function runWithProgress(jobs: Job[], settings: ThreadSettings, progress: Progress): Promise<JobResult[]> {
  const onDone = (finished: number): void => {
    if (finished < jobs.length) progress.stage(`Run ${finished + 1} of ${jobs.length}`);
  };
  onDone(0);
  return runJobs(jobs, { onDone, onNotice: (line) => progress.note(line) }, settings);
}

async function measure(
  paths: string[],
  { labels, model }: EvaluateFlags,
  all: Settings,
  progress: Progress,
): Promise<Evaluation> {
  const { split, repeats, evaluateCookies, replay, loginShare, thinLogins } = all;
  const { seed, timeGaps, siameseBudgetMs, threshold, precision, maxTravellerCookies } = all;
  const plan = { split, repeats, evaluateCookies, replay };
  const settings = { seed, timeGaps, siameseBudgetMs, threshold, precision, maxTravellerCookies };
  const saved = model === undefined ? undefined : await readModel(model);

  progress.stage('Reading events');
  const sample = await readSample(paths, { ...all, labels }, (events) =>
    progress.count({ done: events, unit: 'event' }),
  );
  for (const warning of sample.warnings) progress.note(`warning: ${warning}`);
  let forecast: Forecast | undefined;
  if (!paths.some(isPipe)) {
    const profiles = await loadProfiles({ events: paths, labels }, all, {
      ...progress,
      note: () => undefined,
    });
    forecast = await forecastMatch(profiles, saved, { ...all, onProgress: showStages(progress) });
  }

  // A sample is too small to find a high precision's threshold in, so the comparisons use that of `match`.
  const aim =
    forecast && precision !== undefined ? { precision: undefined, threshold: forecast.chosen.threshold } : {};
  progress.stage('Training the baselines');
  const results = await runWithProgress(planJobs(sample, plan, { ...settings, ...aim }), all, progress);
  const thinCookies = thinLogins === undefined ? undefined : all.thinCookies;
  return summarise(
    results,
    {
      input: paths.map((path) => (path === '-' ? 'standard input' : basename(path))).join(', '),
      labels: labels && basename(labels),
      settings: { ...plan, ...settings, loginShare, thinLogins, thinCookies },
      data: sample.facts,
      forecast,
    },
    sample.warnings,
  );
}

/** Evaluates, writes the report, and returns what to print. */
export async function evaluateFiles(
  paths: string[],
  flags: EvaluateFlags,
  settings: Settings,
  progress: Progress,
): Promise<string> {
  requireOneAim(settings);
  if (paths.some(isPipe) && (flags.model !== undefined || settings.thinLogins !== undefined))
    throw new TripstitchError(
      'TRIPSTITCH_SETTINGS',
      '--model and --thin-logins read the events twice: pass a file, not a pipe',
    );
  prepareFolder(flags.out);
  const evaluation = await measure(paths, flags, settings, progress);
  await writeFolder(flags.out, async (draft) => {
    await writeFile(join(draft, FILES.page), reportPage(evaluation));
    await writeFile(join(draft, FILES.json), `${JSON.stringify(evaluation, undefined, 2)}\n`);
  });
  return `\n${terminalReport(evaluation)}\nWrote ${join(flags.out, FILES.page)} and ${join(flags.out, FILES.json)}`;
}
