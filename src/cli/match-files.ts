import { linkedOf, trainAndScore } from '../batch/match-all.js';
import { resultTables } from '../batch/results.js';
import { type Summary, summarise } from '../batch/summary/summary.js';
import { fileOf, type Table, type TableOptions } from '../batch/tables.js';
import { writeResults } from '../batch/write-results.js';
import { Engine } from '../engine/engine.js';
import type { Inputs } from '../input/files/inputs.js';
import { requireOneAim } from '../linking/operating-point.js';
import { describeModel, describeScreening } from '../training/describe.js';
import { readModel } from '../training/folder.js';
import type { Model } from '../training/model.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { TrainingSettings } from '../settings/groups/training.js';
import { counted, grouped } from '../support/wording.js';
import { prepareFolder } from '../support/write-folder.js';
import { loadProfiles, showSteps } from './batch-steps.js';
import type { Progress } from './progress.js';
import { summaryPage } from './summary-page.js';

export interface MatchFlags extends TableOptions {
  labels?: string;
  model?: string;
  out: string;
}

export type MatchSettings = InputSettings & LinkingSettings & TrainingSettings;

function describeSummary({
  pairs,
  setAside,
  estimatedPeopleInterval: interval,
  ...summary
}: Summary): string[] {
  const proven = pairs.identifier > 0 ? `, ${grouped(pairs.identifier)} by identifier` : '';
  const { shared_device: shared, crawler } = setAside;
  return [
    `Linked ${counted(summary.cookies, 'cookie')} into ${counted(summary.travellers, 'traveller')}: ` +
      `${counted(pairs.behaviour, 'pair')} by behaviour${proven} and ${grouped(pairs.login)} by login.`,
    summary.model.verified
      ? `The number of people behind them is about ${grouped(summary.estimatedPeople)} (${grouped(interval.low)} to ${grouped(interval.high)}).`
      : `The number of people behind them is at most ${grouped(interval.high)}.`,
    ...(shared + crawler > 0
      ? [`Set aside ${counted(shared, 'shared device')} and ${counted(crawler, 'crawler')}.`]
      : []),
    ...describeScreening(summary),
  ];
}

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
  ofState?: { tables: Table[]; runId?: string },
): Promise<string[]> {
  const { model, linking: settings } = engine;
  const linked = linkedOf(engine);
  const tables = [...resultTables(linked), ...(ofState?.tables ?? [])];
  const files = tables.map((table) => fileOf(table, flags));
  const summary = { ...summarise(engine.profiles.pool, linked, model, settings, files), run: ofState?.runId };
  const texts = {
    'summary.json': `${JSON.stringify(summary, undefined, 2)}\n`,
    'summary.html': summaryPage(summary),
  };
  await writeResults(flags.out, tables, texts, flags);
  return [
    ...describeModel(model, settings),
    ...describeSummary(summary),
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
  const { model, scored } = await trainAndScore(profiles, saved, settings, showSteps(progress));
  progress.stage('Linking travellers');
  const engine = new Engine({ linking: settings, profiles });
  engine.useModel(model, scored);
  engine.settle();
  progress.stage('Writing results');
  return publish(engine, flags);
}
