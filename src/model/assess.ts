import type { Range } from '../ml/committee.js';
import { pointAt } from '../ml/quality.js';
import { judgeOf } from '../linking/rescoring/judge.js';
import { createScorer } from './create-scorer.js';
import type { Model } from './model.js';
import type { Quality } from '../linking/part.js';
import type { Profile } from '../profiles/profile.js';
import { HELD_OUT } from '../matching/training/folds.js';
import { Rehearsal, type RehearsalOptions } from '../linking/training/rehearsal.js';
import { onScale, qualityOf } from '../linking/training/train.js';
import { measureLinking } from '../linking/training/measure.js';

/** The people whom none of the models learnt from. */
function heldOutFromAll(models: readonly Model[]): Range {
  const starts = models.map(
    (model) => (model.method === 'default' ? model.rivals.login.at(-1)?.heldOut[0] : 0) ?? 0,
  );
  return [Math.max(HELD_OUT[0], ...starts), 1];
}

/** Measures models on the same held-out people, each at its own threshold. */
export async function assessModels(
  models: readonly Model[],
  profiles: readonly Profile[],
  options: RehearsalOptions = { maxTravellerCookies: 25 },
): Promise<Quality[]> {
  const people = heldOutFromAll(models);
  const qualities: Quality[] = [];
  for (const model of models) {
    const scorer = await createScorer(model);
    for (const profile of profiles) scorer.upsert(profile);
    scorer.refresh?.();
    const shortlists = scorer.shortlist(profiles.map(({ cookieId }) => cookieId));
    const rehearsal = new Rehearsal(shortlists, options, people);
    const curve = onScale(measureLinking(rehearsal, judgeOf(model), people).curve, model.calibration);
    qualities.push(qualityOf(curve, pointAt(curve, model.threshold)));
  }
  return qualities;
}
