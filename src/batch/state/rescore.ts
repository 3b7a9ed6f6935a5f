// Brings a state's model and shortlists up to date, with as little work as will do.
import { TripstitchError } from '../../support/errors.js';
import { LEAST_DOUBTED_LOGIN } from '../../linking/crowds/screen.js';
import type { Model } from '../../training/model.js';
import type { TrainOptions } from '../../training/train.js';
import { LOGIN_BAG } from '../../profiles/logins.js';
import { loginOf, type Profile } from '../../profiles/profile.js';
import { scoreAll, trainAndScore, type TrainAndScoreSettings } from '../match-all.js';
import { withThreads } from '../threads.js';
import type { Fit, State } from './state.js';

/** A refit is due once the cookies that came since the last, or the new logins, are this share of what it saw. */
const GROWTH = 0.25;

export interface RescoreOptions extends Partial<Pick<TrainOptions, 'onProgress'>> {
  /** A model to use in place of the state's. It is never refitted. */
  given?: Model;
  refit?: boolean;
  note(this: void, text: string): void;
}

/** See `Fit`. */
export function trainingOf(settings: Omit<TrainAndScoreSettings, 'rulings'>): string {
  const { method, loginShare, seed, timeGaps, siameseBudgetMs, identifierTypes } = settings;
  return JSON.stringify({ method, loginShare, seed, timeGaps, siameseBudgetMs, identifierTypes });
}

function whyDue(last: Fit | undefined, now: Fit): string | undefined {
  if (last === undefined) return 'the state is new';
  if (last.training !== now.training) return 'the training settings have changed';
  if (last.added > GROWTH * last.cookies) return 'the cookies have grown by a quarter';
  return now.labelled > (1 + GROWTH) * last.labelled
    ? 'the cookies with logins have grown by a quarter'
    : undefined;
}

/** The changed cookies, and those of their logins that are large enough for the linker to check by their candidates. */
function toScore(changed: ReadonlySet<string>, logins: ReadonlyMap<string, string>): Set<string> {
  const byLogin = new Map<string | undefined, string[]>();
  for (const [cookieId, login] of logins)
    if (!byLogin.get(login)?.push(cookieId)) byLogin.set(login, [cookieId]);
  const touched = new Set(Array.from(changed, (cookieId) => byLogin.get(logins.get(cookieId)) ?? []));
  return new Set([...changed, ...[...touched].filter(({ length }) => length >= LEAST_DOUBTED_LOGIN).flat()]);
}

/** Returns how many cookies it scored. */
export async function rescore(
  state: State,
  settings: TrainAndScoreSettings,
  { given, refit, note, onProgress }: RescoreOptions,
): Promise<number> {
  const { engine } = state;
  const { waiting, shortlists } = engine;
  const profiles = engine.profiles.pool;
  const current = engine.hasModel ? engine.model : undefined;
  const logins = new Map<string, string>();
  for (const cookieId of profiles.cookieIds()) {
    const shortlist = shortlists.get(cookieId);
    const login = waiting.has(cookieId)
      ? loginOf(profiles.get(cookieId, LOGIN_BAG) as Profile)
      : shortlist?.login;
    if (login !== undefined) logins.set(cookieId, login);
    // A snapshot has ids but no shortlists.
    if (state.fit && shortlist === undefined && !engine.memberships.has(cookieId)) state.fit.added++;
  }
  const fit: Fit = {
    cookies: profiles.length,
    labelled: logins.size,
    added: 0,
    training: trainingOf(settings),
  };
  const isAnother = given !== undefined && given.version !== current?.version;
  const due = refit ? '--refit was given' : isAnother ? 'the model is another' : whyDue(state.fit, fit);

  if (due === undefined) {
    if (waiting.size === 0) return 0;
    const options = { only: toScore(waiting, logins), onProgress };
    const scored = await withThreads(profiles.length, settings, (threads) =>
      scoreAll(profiles, engine.model, { ...options, threads }),
    );
    engine.useModel(engine.model, scored);
    return scored.shortlists.length;
  }
  note(`${given ? 'Scoring' : 'Training on'} all cookies, because ${due}.`);
  // A state keeps all candidates, since a later run may be asked for them.
  const all = { ...settings, candidates: true, rulings: engine.register.rulings.list() };
  const run = (model?: Model): ReturnType<typeof trainAndScore> =>
    trainAndScore(profiles, model, all, onProgress);
  const { model, scored } = await run(
    given ?? (current?.verified && logins.size === 0 ? current : undefined),
  ).catch((error: unknown) => {
    if (!current || !(error instanceof TripstitchError) || error.code !== 'TRIPSTITCH_TOO_FEW_LABELS')
      throw error;
    note(`warning: the model is kept, because ${error.message}`);
    return run(current);
  });
  state.fit = fit;
  engine.useModel(model, scored);
  return scored.shortlists.length;
}
