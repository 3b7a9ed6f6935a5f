// Brings a state's model and shortlists up to date, with as little work as will do.
import { TripstitchError } from '../../support/errors.js';
import { LEAST_DOUBTED_LOGIN } from '../../linking/crowds/screen.js';
import type { Shortlist } from '../../scoring/scorer.js';
import type { Model } from '../../training/model.js';
import { decodeProfile } from '../../profiles/codec.js';
import { loginOf } from '../../profiles/profile.js';
import { scoreAll, type Steps, trainAndScore, type TrainAndScoreSettings } from '../match-all.js';
import { withThreads } from '../two-threads.js';
import type { Fit, HeldCookie, State } from './state.js';

/** A refit is due once the cookies that came since the last, or the new logins, are this share of what it saw. */
const GROWTH = 0.25;

export interface RescoreOptions extends Steps {
  /** A model to use in place of the state's. It is never refitted. */
  given?: Model;
  refit?: boolean;
  note(this: void, text: string): void;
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
  changed: ReadonlySet<string>,
  settings: TrainAndScoreSettings,
  { given, refit, note, ...steps }: RescoreOptions,
): Promise<number> {
  const profiles = state.profiles();
  const logins = new Map<string, string>();
  for (const [cookieId, { shortlist, profile, events }] of state.cookies) {
    const login = changed.has(cookieId) ? loginOf(decodeProfile(profile)) : shortlist?.login;
    if (login !== undefined) logins.set(cookieId, login);
    if (state.fit && events > 0 && shortlist === undefined) state.fit.added++;
  }
  const { method, loginShare, seed, timeGaps, siameseBudgetMs, identifierTypes } = settings;
  const training = JSON.stringify({ method, loginShare, seed, timeGaps, siameseBudgetMs, identifierTypes });
  const fit: Fit = { cookies: profiles.length, labelled: logins.size, added: 0, training };
  const isAnother = given !== undefined && given.version !== state.model?.version;
  const due = refit ? '--refit was given' : isAnother ? 'the model is another' : whyDue(state.fit, fit);

  let shortlists: Shortlist[] = [];
  if (due !== undefined) {
    note(`${given ? 'Scoring' : 'Training on'} all cookies, because ${due}.`);
    const current = state.model;
    const run = (model?: Model): ReturnType<typeof trainAndScore> =>
      trainAndScore(profiles, model, { ...settings, rulings: state.rulings.list() }, steps);
    const result = await run(given ?? (current?.verified && logins.size === 0 ? current : undefined)).catch(
      (error: unknown) => {
        if (!current || !(error instanceof TripstitchError) || error.code !== 'TRIPSTITCH_TOO_FEW_LABELS')
          throw error;
        note(`warning: the model is kept, because ${error.message}`);
        return run(current);
      },
    );
    Object.assign(state, { model: result.model, fit });
    ({ shortlists } = result.scored);
  } else if (changed.size > 0) {
    const options = { only: toScore(changed, logins), onProgress: steps.onMatching() };
    ({ shortlists } = await withThreads(options.only.size, (threads) =>
      scoreAll(profiles, state.model as Model, { ...options, threads }),
    ));
  }
  for (const shortlist of shortlists)
    (state.cookies.get(shortlist.cookieId) as HeldCookie).shortlist = shortlist;
  return shortlists.length;
}
