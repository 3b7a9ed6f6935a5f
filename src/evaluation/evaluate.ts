import type { EvaluationSettings } from '../settings/groups/evaluation.js';
import type { Job, JobResult, TrialResult } from './jobs.js';
import { byId, mean, rowOf } from './measures.js';
import { methodRowOf, type MethodSettings } from './method-run.js';
import { notesOn } from './notes.js';
import { fitBaselines } from './rankings.js';
import type { Evaluation, Protocol } from './results.js';
import type { Sample } from './sample.js';

/** The runs of an evaluation, the longest first. */
export function planJobs({ cookies }: Sample, plan: EvaluationSettings, settings: MethodSettings): Job[] {
  const baselines = fitBaselines(cookies, settings.seed);
  // Only the replay needs events, and they are costly to copy to a thread.
  const trial = { cookies: cookies.map((cookie) => ({ ...cookie, events: [] })), baselines };
  const jobs: Job[] = [];
  if (plan.split !== 'person') jobs.push({ kind: 'time', ...trial, settings });
  if (plan.split !== 'person' && plan.replay) jobs.push({ kind: 'replay', cookies, settings });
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
  about: Pick<Evaluation, 'input' | 'settings' | 'data'>,
): Evaluation {
  const trials = results.filter((result) => result.kind !== 'replay');
  const protocols = (['time', 'person'] as const)
    .map((split) => trials.filter(({ kind }) => kind === split))
    .filter(({ length }) => length > 0)
    .map(protocolOf);
  const replay = results.find((result) => result.kind === 'replay')?.replay;
  const notes = [
    ...notesOn({ ...about, protocols, replay }),
    ...new Set(results.flatMap((result) => result.notes)),
  ];
  return { format: 'tripstitch-evaluation', version: 1, ...about, notes, protocols, replay };
}
