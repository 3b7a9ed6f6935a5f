import { linkedOf, trainAndScore } from '../batch/match-all.js';
import { resultTables } from '../batch/results.js';
import { summarise } from '../batch/summary/summary.js';
import { fileOf, type Table, type TableOptions } from '../batch/tables.js';
import { writeResults } from '../batch/write-results.js';
import { Engine } from '../engine/engine.js';
import { layOut } from '../evaluation/report/table.js';
import type { Inputs } from '../input/files/inputs.js';
import { requireOneAim } from '../linking/operating-point.js';
import { readModel } from '../training/folder.js';
import type { Model } from '../training/model.js';
import type { BatchSettings } from '../settings/groups/batch.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { TrainingSettings } from '../settings/groups/training.js';
import { prepareFolder } from '../support/write-folder.js';
import { loadProfiles, showStages } from './batch-steps.js';
import type { Progress } from './progress.js';
import { summaryPage } from './summary-page.js';
import { summaryText } from './summary-text.js';

export interface MatchFlags extends TableOptions {
  labels?: string;
  model?: string;
  out: string;
}

export type MatchSettings = InputSettings & LinkingSettings & TrainingSettings & Partial<BatchSettings>;

/** Refuses whatever can be refused before the long work. Returns the model that `--model` names. */
export async function prepareMatch(
  flags: MatchFlags,
  settings: MatchSettings,
  progress: Progress,
): Promise<Model | undefined> {
  requireOneAim(settings);
  const saved = flags.model === undefined ? undefined : await readModel(flags.model);
  if (saved && settings.loginShare !== undefined)
    progress.note('warning: --login-share acts in training, so it does not change a saved model');
  prepareFolder(flags.out);
  return saved;
}

/** Writes the output folder, and returns the lines to print. */
export async function publish(
  engine: Engine,
  flags: MatchFlags,
  { candidates }: MatchSettings,
  ofState?: { tables: Table[]; runId?: string },
): Promise<string[]> {
  const { model, linking: settings } = engine;
  const linked = linkedOf(engine);
  const tables = [...resultTables(linked, { candidates }), ...(ofState?.tables ?? [])];
  const files = tables.map((table) => fileOf(table, flags));
  const summary = { ...summarise(engine.profiles.pool, linked, model, settings, files), run: ofState?.runId };
  const text = summaryText(summary, model, settings);
  const texts = {
    'summary.json': `${JSON.stringify(summary, undefined, 2)}\n`,
    'summary.html': summaryPage(summary, text),
  };
  await writeResults(flags.out, tables, texts, flags);
  return [
    text.sentence,
    `\n${layOut(text.table)}\n`,
    ...text.findings,
    `Wrote ${files.join(', ')}, summary.json and summary.html to ${flags.out}.`,
  ];
}

/** The work of `match`. Returns the lines to print. */
export async function matchFiles(
  events: Inputs,
  flags: MatchFlags,
  settings: MatchSettings,
  progress: Progress,
): Promise<string[]> {
  const saved = await prepareMatch(flags, settings, progress);
  const profiles = await loadProfiles({ events, labels: flags.labels }, settings, progress);
  const { model, scored } = await trainAndScore(profiles, saved, settings, showStages(progress));
  progress.stage('Linking travellers');
  const engine = new Engine({ linking: settings, profiles });
  engine.useModel(model, scored);
  engine.settle();
  progress.stage('Writing results');
  return publish(engine, flags, settings);
}
