import type { Screening } from '../linking/crowds/screen.js';
import { type Expected, expectedAt, type Unmeasured } from '../linking/expected.js';
import type { Interval } from '../linking/intervals.js';
import { isWithheld, operatingPoint } from '../linking/operating-point.js';
import { LEAST_F1 } from './links/train.js';
import type { LoginShare } from '../linking/login-share.js';
import { bestPoint, type CurvePoint } from '../support/ml/quality.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import { counted, grouped, percent } from '../support/wording.js';
import { LEAST_PEOPLE } from './pairs/labels.js';
import type { Model } from './model.js';

export function describeLoginShare({ estimate, low, high, given }: LoginShare): string {
  if (!given) {
    return (
      `An estimated ${percent(estimate)} of people log in (90% interval ${percent(low)} to ${percent(high)}). ` +
      'If you know the share, pass --login-share.'
    );
  }
  return estimate === low
    ? `${percent(estimate)} of people log in, as given.`
    : `${percent(estimate)} of cookies have a login, so that was used in place of the --login-share of ${percent(low)}.`;
}

export function rangeOf({ low, high }: Interval): string {
  return `${percent(low)} to ${percent(high)}`;
}

/** A share with its 90% interval. */
export function withInterval(share: number, interval: Interval): string {
  return `${percent(share)} (${rangeOf(interval)})`;
}

export const WHY_UNMEASURED: Record<Unmeasured, string> = {
  below_curve:
    'The threshold is lower than any that was measured. The links that it adds are likelier wrong than right.',
  labelled_only:
    'This model was checked only among cookies with a login. The others add many look-alikes, so even --precision will not hold.',
};

/** An interval wider than this is worth narrowing. */
const WIDE = 0.15;

export function howToBeSurer({
  recall,
  unmeasured,
  precisionInterval,
  recallInterval,
}: Expected): string | false {
  return (
    !unmeasured &&
    recall > 0 &&
    [precisionInterval, recallInterval].some(({ low, high }) => high - low > WIDE) &&
    'More people who have logged in on two or more cookies would narrow these intervals: add labels, or more days of events.'
  );
}

function usualPoint(model: Model, { publishUnverified }: Partial<LinkingSettings>): CurvePoint {
  return operatingPoint(model, { publishUnverified });
}

/** Why a model links little or nothing by behaviour under these settings, if it does. */
export function whyFewLinks(model: Model, settings: Partial<LinkingSettings>): string | undefined {
  if (isWithheld(model, settings)) {
    return (
      'Nothing is linked by behaviour, because the model had no logins to learn from or be checked against. It needs ' +
      `at least ${LEAST_PEOPLE} people who have each logged in on two or more cookies, and a few hundred are better: ` +
      'send userId in events, or give --labels. To link by its unchecked estimates, pass --publish-unverified.'
    );
  }
  const point = operatingPoint(model, settings);
  if (settings.precision !== undefined && point.recall === 0) {
    return (
      `The data can't support a precision of ${percent(settings.precision)}: no threshold reached it on enough ` +
      'held-out pairs, so it links only by logins. Ask for less, or add logins.'
    );
  }
  const { f1 } = bestPoint(model.curve);
  if (model.loginShare && f1 < LEAST_F1 && point.threshold === usualPoint(model, settings).threshold) {
    return (
      `One person's cookies share too little in this data: the best F1 on held-out people was ${percent(f1)}. ` +
      `So ${point.recall === 0 ? 'nothing is' : 'only the surest pairs are'} linked by behaviour. ` +
      'Candidates are still ranked, and --threshold overrides this.'
    );
  }
  return point.recall === 0 && expectedAt(point, model).unmeasured === undefined
    ? 'The model reached that on no held-out pair, so it links only by logins.'
    : undefined;
}

/** What a user should know before trusting a model under these settings. */
export function describeModel(model: Model, settings: Partial<LinkingSettings> = {}): string[] {
  const point = expectedAt(operatingPoint(model, settings), model);
  const usual = expectedAt(usualPoint(model, settings), model);
  const against = model.verified ? ' on held-out people' : ' on halves of cookies';
  const outcome = (at: Expected, where: string = ''): string => {
    if (at.unmeasured) return 'a precision and recall that are not known.';
    if (at.recall === 0) return `no links${where}.`;
    const doubt = ` Their 90% intervals are ${rangeOf(at.precisionInterval)} and ${rangeOf(at.recallInterval)}.`;
    return `precision ${percent(at.precision)} and recall ${percent(at.recall)}${where}.${model.verified ? doubt : ''}`;
  };
  const lines = [
    `Model ${model.version} (${model.method}), threshold ${point.threshold.toFixed(3)}: ${outcome(point, against)}`,
    point.unmeasured && WHY_UNMEASURED[point.unmeasured],
    point.threshold !== usual.threshold && `The default threshold would give ${outcome(usual)}`,
    whyFewLinks(model, settings),
    model.loginShare && describeLoginShare(model.loginShare),
    model.verified && howToBeSurer(point),
    model.verified &&
      !model.loginShare &&
      'This model takes it that everybody logs in. Where few do, its probabilities are too high: train a new one by the default method.',
    !model.verified &&
      settings.publishUnverified &&
      'UNVERIFIED: there were no logins to learn from or check against, so the probabilities are estimates.',
  ];
  return lines.filter((line) => typeof line === 'string');
}

export function describeScreening({
  crowdCookies,
  distrustedLogins,
  distrustedIdentifiers,
}: Screening): string[] {
  const some = (parts: [number, string][]): string =>
    parts.flatMap(([count, text]) => (count > 0 ? `${grouped(count)} ${text}` : [])).join(', ');
  const { knot, burst, account } = crowdCookies;
  const { too_many_cookies: large, strangers } = distrustedLogins;
  const crowds = some([
    [knot, 'with more look-alikes than one person has cookies'],
    [burst, 'in a burst from one place and kind of device'],
    [account, 'on a shared or test account'],
  ]);
  const logins = some([
    [large, 'on more cookies at once than a traveller may have'],
    [strangers, 'on cookies that have nothing else in common'],
  ]);
  const { too_many_cookies: common, different_logins: forwarded } = distrustedIdentifiers;
  const identifiers = some([
    [common, 'on more cookies than its type allows'],
    [forwarded, 'on cookies with different logins'],
  ]);
  return [
    crowds &&
      `Found ${counted(knot + burst + account, 'cookie')} in crowds, whose behaviour links nobody: ${crowds}.`,
    logins &&
      `Distrusted ${counted(large + strangers, 'login')}: ${logins}. If one is a tracker's word for nobody, add it to --placeholder-ids.`,
    identifiers &&
      `Distrusted ${counted(common + forwarded, 'identifier')}: ${identifiers}. Look for a forwarded newsletter or a broken template.`,
  ].filter((line) => line !== '');
}
