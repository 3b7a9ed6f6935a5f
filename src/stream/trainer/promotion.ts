import { pointFor } from '../../linking/operating-point.js';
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
}

export interface Contender {
  model: Model;
  /** The cookies that it learnt from. It is not known of an imported model. */
  cookies?: number;
}

const points = (share: number): string => (100 * share).toFixed(1);

/** How far two models' F1 differ by chance. It goes by people, as one person's pairs stand or fall together. */
function noiseOf(f1: number, profiles: readonly Profile[], verified: boolean): number {
  const [seen, returning] = [new Set<string>(), new Set<string>()];
  for (const login of profiles.flatMap((profile) => loginOf(profile) ?? []))
    (seen.has(login) ? returning : seen).add(login);
  // Without logins, the halves of each cookie stand in for a person.
  const people = Math.min(JUDGED.share * (verified ? returning.size : profiles.length), JUDGED.mostPeople);
  return NOISE_ERRORS * Math.sqrt((f1 * (1 - f1)) / Math.max(people, 1));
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
  options: NonNullable<Parameters<typeof assessModels>[2]> & { precision?: number },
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

  // Without logins there are no people to hold out, and each model's own estimate must do.
  const [before, after] = next.verified
    ? await assessModels([current.model, next], profiles, {
        ...options,
        loginShare: next.loginShare?.estimate,
      })
    : [current.model.quality, next.quality];
  const noise = noiseOf((before.f1 + after.f1) / 2, profiles, next.verified);
  const note = `F1 ${points(after.f1)} against ${points(before.f1)} for ${version}, with noise of ${points(noise)}`;
  if (Math.abs(after.f1 - before.f1) > noise)
    return { outcome: after.f1 > before.f1 ? 'promoted' : 'worse', note };
  const stale = whyStale(current, candidate);
  return stale
    ? { outcome: 'promoted', note: `${note}; ${version} ${stale}` }
    : { outcome: 'no_better', note };
}
