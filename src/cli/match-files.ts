import {
  linkAll,
  type Matched,
  RANKED_CANDIDATES,
  scoreAll,
  withoutKnownCandidates,
} from '../drivers/batch/match-all.js';
import { withThreads } from '../drivers/batch/two-threads.js';
import type { Inputs } from '../input/files/inputs.js';
import { describeModel, describeScreening } from '../model/describe.js';
import { readModel } from '../model/folder.js';
import { resultTables } from '../drivers/batch/results.js';
import { fileOf, type TableOptions } from '../drivers/batch/tables.js';
import { writeResults } from '../drivers/batch/write-results.js';
import { prepareFolder } from '../write-folder.js';
import type { Basis } from '../linking/decisions.js';
import { requireOneAim } from '../linking/operating-point.js';
import type { Shortlist } from '../matching/scorer.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { TrainingSettings } from '../settings/groups/training.js';
import { train, type Training } from '../model/train.js';
import { counted, grouped } from '../wording.js';
import { loadProfiles, showTraining } from './batch-steps.js';
import type { Progress } from './progress.js';

export interface MatchFlags extends TableOptions {
  labels?: string;
  model?: string;
  out: string;
}

function describeResult({ pairs, memberships, linker }: Matched, shortlists: Shortlist[]): string[] {
  const by = (wanted: Basis): number => pairs.filter(({ basis }) => basis === wanted).length;
  const proven = by('identifier') > 0 ? `, ${grouped(by('identifier'))} by identifier` : '';
  const travellers = new Set(memberships.map(({ travellerId }) => travellerId)).size;
  const lines = [
    `Linked ${counted(memberships.length, 'cookie')} into ${counted(travellers, 'traveller')}: ` +
      `${counted(by('behaviour'), 'pair')} by behaviour${proven} and ${grouped(by('login'))} by login.`,
  ];
  const [shared, crawlers] = ['shared_device', 'crawler'].map(
    (reason) => shortlists.filter(({ setAside }) => setAside === reason).length,
  );
  if (shared + crawlers > 0) {
    lines.push(`Set aside ${counted(shared, 'shared device')} and ${counted(crawlers, 'crawler')}.`);
  }
  return [...lines, ...describeScreening(linker.screening)];
}

/** The work of `match`. Returns the lines to print. */
export async function matchFiles(
  events: Inputs,
  flags: MatchFlags,
  settings: InputSettings & LinkingSettings & TrainingSettings,
  progress: Progress,
): Promise<string[]> {
  // Whatever can be refused is refused before the long work.
  requireOneAim(settings);
  const saved = flags.model === undefined ? undefined : await readModel(flags.model);
  if (saved && settings.loginShare !== undefined)
    progress.note('warning: --login-share acts in training, so it does not change a saved model');
  prepareFolder(flags.out);

  const profiles = await loadProfiles({ events, labels: flags.labels }, settings, progress);
  const { model, scored } = await withThreads(profiles.length, async (threads) => {
    const options = {
      ...settings,
      threads,
      listAtLeast: RANKED_CANDIDATES,
      onProgress: showTraining(progress),
    };
    const training: Training = saved ? { model: saved } : await train(profiles, options);
    if (training.scored) return { ...training, scored: withoutKnownCandidates(training.scored, settings) };
    progress.stage('Matching cookies');
    const onProgress = (done: number): void => progress.detail(counted(done, 'cookie'));
    return {
      ...training,
      scored: await scoreAll(profiles, training.model, { threads, known: settings, onProgress }),
    };
  });

  progress.stage('Linking travellers');
  const matched = linkAll(scored, model, settings);
  progress.stage('Writing results');
  const tables = resultTables(matched);
  await writeResults(flags.out, tables, {}, flags);
  return [
    ...describeModel(model, settings),
    ...describeResult(matched, scored.shortlists),
    `Wrote ${tables.map((table) => fileOf(table, flags)).join(', ')} to ${flags.out}.`,
  ];
}
