import { linkAll, scoreAll } from '../batch/match-all.js';
import { worthOf } from '../batch/summary/worth.js';
import { withThreads } from '../batch/threads.js';
import { expectedAt } from '../linking/expected.js';
import { operatingPoint } from '../linking/operating-point.js';
import { CURVE_POINTS } from '../training/links/train.js';
import { pointAt, thinCurve } from '../support/ml/quality.js';
import { measureModel } from '../training/assess.js';
import { whyFewLinks } from '../training/describe.js';
import type { Model } from '../training/model.js';
import { census, train, type TrainOptions } from '../training/train.js';
import type { ProfileList } from '../profiles/packed.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { EvaluationSettings } from '../settings/groups/evaluation.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { MethodSettings } from './method-run.js';
import type { Forecast } from './results.js';
import { checkAgainstWithheld, thinLogins } from './thin.js';

const PRECISIONS = [0.8, 0.9, 0.95, 0.99];

export type ForecastSettings = MethodSettings &
  ThreadSettings &
  Pick<EvaluationSettings, 'thinLogins' | 'thinCookies'> &
  Pick<TrainOptions, 'onProgress'>;

function periodOf(profiles: ProfileList): Forecast['period'] {
  let [first, last] = [Infinity, -Infinity];
  for (const { firstSeen, lastSeen } of profiles)
    [first, last] = [Math.min(first, firstSeen), Math.max(last, lastSeen)];
  return first <= last ? [new Date(first).toISOString(), new Date(last).toISOString()] : undefined;
}

/** Trains on the whole pool as `match` does, or measures a saved model on it by the same estimate. */
export async function forecastMatch(
  given: ProfileList,
  saved: Model | undefined,
  settings: ForecastSettings,
): Promise<Forecast> {
  const shares =
    settings.thinLogins === undefined
      ? undefined
      : { people: settings.thinLogins, cookies: settings.thinCookies };
  const thinned = shares && thinLogins(given, shares, settings.seed);
  const profiles = thinned?.profiles ?? given;
  const { model, scored } = await withThreads(profiles.length, settings, async (threads) => {
    const training = saved
      ? { model: saved, scored: undefined }
      : await train(profiles, { ...settings, threads });
    return {
      ...training,
      scored: training.scored ?? (await scoreAll(profiles, training.model, { threads })),
    };
  });
  const { shortlists } = scored;
  const { curve, loginShare } =
    saved || !model.loginShare
      ? measureModel(model, shortlists, settings)
      : { curve: undefined, loginShare: model.loginShare };
  const trainedOn = census(shortlists.map(({ login }) => login));
  const measuredOn = { ...model, verified: true, trainedOn, loginShare };
  // A saved model brings its own thresholds, and this pool shows what they give.
  const outcomeOf = (aim: Partial<LinkingSettings>): Forecast['chosen'] => {
    const own = operatingPoint(model, aim);
    const point = curve ? pointAt(curve, own.threshold) : own;
    return expectedAt(point, curve ? { ...measuredOn, curve } : model);
  };
  const linked = linkAll(scored, model, settings);
  const { linker, pairs } = linked;
  return {
    model: { version: model.version, method: model.method, saved: saved !== undefined },
    cookies: shortlists.length,
    labelledCookies: shortlists.filter(({ login }) => login !== undefined).length,
    period: periodOf(profiles),
    loginShare,
    importance: Object.entries(model.importance).map(([feature, share]) => ({ feature, share })),
    worth: worthOf(profiles, linked),
    chosen: outcomeOf(settings),
    choices: [undefined, ...PRECISIONS].map((precision) => ({
      precision,
      point: outcomeOf({ precision }),
      warning: whyFewLinks(model, { precision }),
    })),
    curve: curve ? thinCurve(curve, CURVE_POINTS) : model.curve,
    screening: linker.screening,
    warning: whyFewLinks(model, settings),
    thinned: shares &&
      thinned && {
        ...shares,
        measured: checkAgainstWithheld(pairs, shortlists, thinned.withheld, settings.maxTravellerCookies),
      },
  };
}
