import { TripstitchError } from '../support/errors.js';
import { counted } from '../support/wording.js';
import type { EvaluationSettings } from '../settings/groups/evaluation.js';
import type { Job, JobResult, TrialResult } from './jobs.js';
import { byId, mean, rowOf } from './measures.js';
import { methodRowOf, type MethodSettings } from './method-run.js';
import { notesOn } from './notes.js';
import { fitBaselines } from './rankings.js';
import type { Evaluation, Protocol } from './results.js';
import type { KnownCookie, Sample } from './sample.js';

/** Only the replay needs events, and they are costly to copy to a thread. */
function withoutEvents(cookies: readonly KnownCookie[]): KnownCookie[] {
  return cookies.map((cookie) => ({ ...cookie, events: [] }));
}

/** The runs of an evaluation, the longest first. */
export function planJobs(
  { cookies, wide }: Sample,
  plan: Pick<EvaluationSettings, 'split' | 'repeats' | 'replay'>,
  settings: MethodSettings,
): Job[] {
  const baselines = fitBaselines(cookies, settings.seed);
  const trial = { cookies: withoutEvents(cookies), baselines };
  const jobs: Job[] = [];
  if (plan.split !== 'person') {
    if (plan.replay) jobs.push({ kind: 'replay', cookies, settings });
    if (wide) jobs.push({ kind: 'time', cookies: withoutEvents(wide), alone: true, settings });
    jobs.push({ kind: 'time', ...trial, settings });
  }
  for (let repeat = 0; plan.split !== 'time' && repeat < plan.repeats; repeat++) {
    jobs.push({ kind: 'person', ...trial, settings: { ...settings, seed: settings.seed + repeat } });
  }
  return jobs;
}

function protocolOf(trials: readonly TrialResult[]): Protocol {
  const usual = (count: 'poolCookies' | 'testedCookies' | 'truePairs'): number =>
    Math.round(mean(trials.map((trial) => trial[count])));
  return {
    split: trials[0].kind,
    runs: trials.length,
    poolCookies: usual('poolCookies'),
    testedCookies: usual('testedCookies'),
    truePairs: usual('truePairs'),
    methods: byId(trials.flatMap(({ methods }) => methods)).map(methodRowOf),
    views: byId(trials.flatMap(({ views }) => views)).map(rowOf),
    fusion: byId(trials.flatMap(({ fusion }) => fusion)).map(rowOf),
    examples: trials[0].examples,
  };
}

export function summarise(
  results: readonly JobResult[],
  about: Pick<Evaluation, 'input' | 'labels' | 'settings' | 'data' | 'forecast'>,
  warnings: readonly string[] = [],
): Evaluation {
  const trials = results.filter((result) => result.kind !== 'replay' && result.kind !== 'too_few_labels');
  const protocols = (['time', 'person'] as const)
    .map((split) => trials.filter(({ kind, alone }) => kind === split && !alone))
    .filter(({ length }) => length > 0)
    .map(protocolOf);
  if (protocols.length === 0 && !about.forecast) {
    const remedy =
      about.data.sampledCookies < about.data.labelledCookies
        ? 'raise --evaluate-cookies'
        : 'add labels, or pass a file for a forecast alone';
    throw new TripstitchError(
      'TRIPSTITCH_TOO_FEW_LABELS',
      `too few labels for any split of ${counted(about.data.sampledCookies, 'labelled cookie')}: ${remedy}`,
    );
  }
  const wide = protocols.length > 0 ? trials.find(({ alone }) => alone) : undefined;
  const largerPool = wide && protocolOf([wide]);
  const replay = results.find((result) => result.kind === 'replay')?.replay;
  const notes = [
    ...warnings,
    ...notesOn({ ...about, protocols, replay }),
    ...new Set(results.flatMap((result) => result.notes)),
  ];
  return { format: 'tripstitch-evaluation', version: 1, ...about, notes, protocols, largerPool, replay };
}
