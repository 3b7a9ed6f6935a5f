import { pointFor } from '../../linking/operating-point.js';
import type { Quality } from '../../linking/part.js';
import { loginOf, type Profile } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import { assessModels } from '../../training/assess.js';
import type { Model } from '../../training/model.js';

/** Less than the week after which an alert calls a model stale. */
const STALE_AFTER_MS = 5 * DAY_MS;
/** A model is stale too once there are this many times the cookies that it learnt from. */
const OUTGROWN = 1.5;
/** Two models are compared on about this share of people, and in a large sample on about so many. */
const JUDGED = { share: 0.2, mostPeople: 2000 };
/** On the same people, refits on nearly the same data differ by a fifth of one F1's standard error. This is twice that. */
const NOISE_ERRORS = 0.4;

export interface Judgement {
  outcome: 'promoted' | 'no_better' | 'worse';
  /** Why, for the log and for `tripstitch models`. */
  note: string;
  /** By version, of the models that were measured. */
  qualities?: Record<string, Quality>;
}

type Options = NonNullable<Parameters<typeof assessModels>[2]>;

export interface Contender {
  model: Model;
  /** The cookies that it learnt from. It is not known of an imported model. */
  cookies?: number;
}

const points = (share: number): string => (100 * share).toFixed(1);

/** How many have logged in on two cookies or more. Only they can show how good a model is. */
export function returningPeople(profiles: readonly Profile[]): number {
  const [seen, returning] = [new Set<string>(), new Set<string>()];
  for (const login of profiles.flatMap((profile) => loginOf(profile) ?? []))
    (seen.has(login) ? returning : seen).add(login);
  return returning.size;
}

/** By version, on the same held-out people. */
export async function measureModels(
  models: Model[],
  profiles: Profile[],
  options: Options,
): Promise<Record<string, Quality>> {
  const qualities = await assessModels(models, profiles, options);
  return Object.fromEntries(models.map(({ version }, at) => [version, qualities[at]]));
}

/** The noise is how far two models' F1 differ by chance. It goes by people, as one person's pairs stand or fall together. */
export function compareModels(
  qualities: Record<string, Quality>,
  next: string,
  current: string,
  people: number,
): Judgement {
  const [after, before] = [qualities[next].f1, qualities[current].f1];
  const f1 = (before + after) / 2;
  const judged = Math.max(1, Math.min(JUDGED.share * people, JUDGED.mostPeople));
  const noise = NOISE_ERRORS * Math.sqrt((f1 * (1 - f1)) / judged);
  const note = `F1 ${points(after)} against ${points(before)} for ${current}, with noise of ${points(noise)}`;
  if (Math.abs(after - before) <= noise) return { outcome: 'no_better', note };
  return { outcome: after > before ? 'promoted' : 'worse', note };
}

function whyStale(current: Contender, candidate: Contender): string | undefined {
  const ageMs = Date.parse(candidate.model.trainedAt) - Date.parse(current.model.trainedAt);
  if (ageMs >= STALE_AFTER_MS) return `is ${Math.floor(ageMs / DAY_MS)} days old`;
  const isOutgrown = (candidate.cookies ?? 0) >= OUTGROWN * (current.cookies ?? Infinity);
  return isOutgrown ? `learnt from ${current.cookies} cookies, against ${candidate.cookies}` : undefined;
}

/**
 * Sets a new model against the current one, on people whom neither learnt from. Every swap rescores the pool and
 * changes some links, so a fresh model gives way only to a clearly better one.
 */
export async function judgeRefit(
  candidate: Contender,
  current: Contender | undefined,
  profiles: Profile[],
  options: Options & { precision?: number },
): Promise<Judgement> {
  if (current === undefined) return { outcome: 'promoted', note: 'no model to compare with' };
  const [next, { version }] = [candidate.model, current.model];
  if (next.version === version) return { outcome: 'no_better', note: 'the same as the current model' };
  const reachesPrecision = (model: Model): boolean =>
    options.precision === undefined || pointFor(model.curve, options.precision).recall > 0;
  const merits: [string, (model: Model) => boolean][] = [
    ['is verified', ({ verified }) => verified],
    ['reaches the precision asked for', reachesPrecision],
  ];
  for (const [merit, has] of merits) {
    if (has(next) === has(current.model)) continue;
    return has(next)
      ? { outcome: 'promoted', note: `${merit}, unlike ${version}` }
      : { outcome: 'worse', note: `only ${version} ${merit}` };
  }
  // Its F1 may be as good, but it claims too much wherever few log in.
  if (next.loginShare && !current.model.loginShare)
    return { outcome: 'promoted', note: `allows for how few log in, where ${version} does not` };

  const qualities = next.verified
    ? await measureModels([current.model, next], profiles, {
        ...options,
        loginShare: next.loginShare?.estimate,
      })
    : undefined;
  // Without logins each model's own estimate must do, in which the halves of a cookie stand in for a person.
  const own = { [version]: current.model.quality, [next.version]: next.quality };
  const people = qualities ? returningPeople(profiles) : profiles.length;
  const { outcome, note } = compareModels(qualities ?? own, next.version, version, people);
  const stale = outcome === 'no_better' && whyStale(current, candidate);
  return stale
    ? { outcome: 'promoted', note: `${note}; ${version} ${stale}`, qualities }
    : { outcome, note, qualities };
}
