import { TripstitchError } from '../support/errors.js';
import { counted } from '../support/wording.js';
import { matchByDefault, runDefaultMethod } from './default-method.js';
import type { Measured } from './measures.js';
import { comparedAt, type MethodRun, type MethodSettings } from './method-run.js';
import { runPaperMethods } from './paper-methods.js';
import { type Baselines, rankViews } from './rankings.js';
import { replay } from './replay.js';
import type { Example, Protocol, Replay } from './results.js';
import type { KnownCookie } from './sample.js';
import { splitByPerson, splitByTime } from './trial.js';

/** A piece of an evaluation that needs no other, and so can have a thread of its own. */
export interface Job {
  kind: Protocol['split'] | 'replay';
  cookies: KnownCookie[];
  baselines?: Baselines;
  /** Whether to run the default method alone. */
  alone?: boolean;
  settings: MethodSettings;
}

export interface TrialResult extends Pick<Protocol, 'poolCookies' | 'testedCookies' | 'truePairs'> {
  kind: Protocol['split'];
  alone: boolean;
  methods: MethodRun[];
  views: Measured[];
  fusion: Measured[];
  examples: Example[];
  notes: string[];
}

export type JobResult =
  | TrialResult
  | { kind: 'replay'; replay: Replay; notes: string[] }
  | { kind: 'too_few_labels'; notes: string[] };

/** A split keeps only some labels to train on, so it may have too few where the whole input has enough. */
export async function runJob(job: Job): Promise<JobResult> {
  try {
    return await (job.kind === 'replay' ? runReplay(job) : runTrial(job.kind, job));
  } catch (error) {
    if (!(error instanceof TripstitchError && error.code === 'TRIPSTITCH_TOO_FEW_LABELS')) throw error;
    const note =
      job.kind === 'replay'
        ? 'The replay is left out: too few logins were known before the first new cookie.'
        : `A split by ${job.kind} of ${counted(job.cookies.length, 'labelled cookie')} is left out, for ${error.message.split('. ')[0]}.`;
    return { kind: 'too_few_labels', notes: [note] };
  }
}

async function runReplay({ cookies, settings }: Job): Promise<JobResult> {
  const replayed = await replay(cookies, (history) => matchByDefault(history, history, settings));
  return { kind: 'replay', replay: replayed, notes: [] };
}

async function runTrial(
  kind: Protocol['split'],
  { cookies, baselines, alone = false, settings }: Job,
): Promise<TrialResult> {
  const trial = (kind === 'time' ? splitByTime : splitByPerson)(cookies, settings.seed);
  if (trial.truth.pairs === 0) {
    throw new TripstitchError(
      'TRIPSTITCH_TOO_FEW_LABELS',
      `too few labels: no tested cookie shares its login with another, so there is nothing to find`,
    );
  }
  const compared = { ...settings, precision: undefined, threshold: comparedAt(settings) };
  const { run, examples } = await runDefaultMethod(trial, compared);
  const { pool, truth } = trial;
  const common = {
    kind,
    alone,
    poolCookies: pool.length,
    testedCookies: truth.tested.size,
    truePairs: truth.pairs,
    examples,
  };
  if (alone) return { ...common, methods: [run], views: [], fusion: [], notes: [] };
  const { methods, views, notes } = await runPaperMethods(trial, compared);
  return { ...common, methods: [run, ...methods], ...rankViews(trial, views, baselines), notes };
}
