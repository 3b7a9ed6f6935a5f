import { TripstitchError } from '../support/errors.js';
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

export type JobResult = TrialResult | { kind: 'replay'; replay?: Replay; notes: string[] };

export async function runJob({ kind, cookies, baselines, alone = false, settings }: Job): Promise<JobResult> {
  if (kind === 'replay') {
    try {
      return {
        kind,
        replay: await replay(cookies, (history) => matchByDefault(history, history, settings)),
        notes: [],
      };
    } catch (error) {
      if (!(error instanceof TripstitchError && error.code === 'TRIPSTITCH_TOO_FEW_LABELS')) throw error;
      return {
        kind,
        notes: ['The replay is left out: too few logins were known before the first new cookie.'],
      };
    }
  }
  const trial = (kind === 'time' ? splitByTime : splitByPerson)(cookies, settings.seed);
  if (trial.truth.pairs === 0) {
    throw new TripstitchError(
      'TRIPSTITCH_TOO_FEW_LABELS',
      `too few labels: in the split by ${kind}, no tested cookie shares its login with another, so there is nothing to find`,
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
