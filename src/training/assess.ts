import { operatingPoint } from '../linking/operating-point.js';
import type { Quality } from '../linking/part.js';
import { measureLinking } from './links/measure.js';
import { Rehearsal, type RehearsalOptions } from './links/rehearsal.js';
import { qualityOf } from './links/train.js';
import type { Shortlist } from '../scoring/scorer.js';
import { HELD_OUT, planFor } from './pairs/folds.js';
import type { LoginShare } from '../linking/login-share.js';
import type { Range } from '../support/ml/committee.js';
import { type CurvePoint, pointAt } from '../support/ml/quality.js';
import type { Profile } from '../profiles/profile.js';
import { linkingSettings } from '../settings/groups/linking.js';
import { loadSettings } from '../settings/load.js';
import { createScorer } from './create-scorer.js';
import type { Model } from './model.js';

/** The people whom every one of the models can judge without having learnt from them. */
function unseenBy(models: readonly Model[]): Range {
  const starts = models.map((model) =>
    model.method === 'default'
      ? planFor(model.trainedOn.labelledCookies, model.trainedOn.cookies).rehearsedPeople[0]
      : HELD_OUT[0],
  );
  return [Math.max(...starts), 1];
}

/** Measures a finished model on a pool that it has scored, just as training measured it. */
export function measureModel(
  model: Model,
  shortlists: Iterable<Shortlist>,
  options: RehearsalOptions,
  people: Range = unseenBy([model]),
): { curve: CurvePoint[]; loginShare: LoginShare } {
  const rehearsal = new Rehearsal(shortlists, options, people);
  return { curve: measureLinking(rehearsal, model, people), loginShare: rehearsal.loginShare };
}

/** Measures models on the same held-out people, each at its default threshold. */
export async function assessModels(
  models: readonly Model[],
  profiles: readonly Profile[],
  options: RehearsalOptions = loadSettings(linkingSettings, {}),
): Promise<Quality[]> {
  const qualities: Quality[] = [];
  for (const model of models) {
    const scorer = await createScorer(model);
    for (const profile of profiles) scorer.upsert(profile);
    scorer.refresh?.();
    const shortlists = scorer.shortlist(profiles.map(({ cookieId }) => cookieId));
    const { curve } = measureModel(model, shortlists, options, unseenBy(models));
    qualities.push(
      qualityOf(curve, pointAt(curve, operatingPoint(model, { publishUnverified: true }).threshold)),
    );
  }
  return qualities;
}
