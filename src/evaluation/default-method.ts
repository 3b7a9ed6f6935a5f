import { linkAll, type Matched, scoreAll } from '../batch/match-all.js';
import type { Profile } from '../profiles/profile.js';
import { train } from '../training/train.js';
import { pickExamples } from './examples.js';
import { assess, type MethodRun, type MethodSettings, RANKED } from './method-run.js';
import type { Example } from './results.js';
import type { Trial } from './trial.js';
import { TripstitchError } from '../support/errors.js';

/** Trains and matches as `tripstitch match` does. */
export async function matchByDefault(
  training: readonly Profile[],
  pool: readonly Profile[],
  settings: MethodSettings,
): Promise<Matched & { importance: Record<string, number> }> {
  const { threshold: _linkingOnly, ...options } = settings;
  const { model, scored } = await train(training, { ...options, listAtLeast: RANKED });
  if (!model.verified)
    throw new TripstitchError('TRIPSTITCH_TOO_FEW_LABELS', 'too few labels: no training cookie has a login');
  const shortlists = pool === training && scored ? scored : await scoreAll(pool, model);
  return { ...linkAll(shortlists, model, settings), importance: model.importance };
}

export async function runDefaultMethod(
  trial: Trial,
  settings: MethodSettings,
): Promise<{ run: MethodRun; examples: Example[] }> {
  const { scorer, linker, shortlists, pairs, importance } = await matchByDefault(
    trial.training,
    trial.pool,
    settings,
  );
  const candidates = new Map(shortlists.map((list) => [list.cookieId, list.candidates]));
  const lists = [...trial.truth.tested].map((cookieId) => ({
    cookieId,
    others: linker.ranked({ cookieId, candidates: candidates.get(cookieId) ?? [] }).slice(0, RANKED),
  }));
  const answer = {
    linked: pairs,
    scored: lists.flatMap(({ cookieId, others }) =>
      others.map((other) => ({ cookieId, matchedCookieId: other.cookieId, probability: other.probability })),
    ),
    ranked: new Map(lists.map(({ cookieId, others }) => [cookieId, others.map((other) => other.cookieId)])),
  };
  return {
    run: { id: 'default', label: 'Default method', ...assess(trial, answer), importance },
    examples: pickExamples(trial, answer, scorer),
  };
}
