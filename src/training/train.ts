import { createHash } from 'node:crypto';
import { bestPoint, thinCurve } from '../support/ml/quality.js';
import type { Ruling } from '../linking/ruling.js';
import { batchesOf, type Threads, ONE_THREAD } from '../scoring/threads.js';
import { type Model, MODEL_FORMAT } from './model.js';
import { Shard } from '../index/shard.js';
import type { Entry } from '../index/entry.js';
import { neighbourly } from '../index/neighbourly.js';
import { shortlistOf } from '../scoring/multi-view-scorer.js';
import { within } from '../support/ml/committee.js';
import { placedCookies } from './pairs/placed.js';
import { Pool } from './pairs/pool.js';
import type { Scorer, Shortlist } from '../scoring/scorer.js';
import type { View } from '../index/signals/view.js';
import { trainPaper } from './paper/train.js';
import { LOGIN_BAG } from '../profiles/logins.js';
import { countsIn, PackedProfiles, type ProfileList } from '../profiles/packed.js';
import { loginOf, type Profile } from '../profiles/profile.js';
import { linkingSettings } from '../settings/groups/linking.js';
import { type TrainingSettings, trainingSettings } from '../settings/groups/training.js';
import { loadSettings } from '../settings/load.js';
import type { Headway } from '../support/headway.js';
import { chooseViews } from './pairs/choose-views.js';
import { planFor } from './pairs/folds.js';
import { cutAtPauses } from './pairs/halves.js';
import { Labels, LEAST_PEOPLE, tooFewLabels, withRulings } from './pairs/labels.js';
import { trainPairStage } from './pairs/pair-stage.js';
import { ALL_KEPT, type Kept } from '../linking/login-share.js';
import { CURVE_POINTS, qualityOf, trainLinking } from './links/train.js';

export interface TrainOptions extends TrainingSettings {
  /** A login on more cookies than this is a shared account, and no label. */
  maxTravellerCookies: number;
  identifierTypes?: string[];
  rulings: readonly Ruling[];
  /** How many candidates to list for each anonymous cookie, in `Training.scored`. */
  listAtLeast: number;
  /** How much of the site the profiles are, if they are a sample. */
  kept: Kept;
  /** Those of the model that is being served. They are kept unless others are clearly better, and so is its index. */
  viewsInUse: readonly string[];
  /** For measuring what a signal adds: whether to do without the view of this name, or without `kinds`. */
  leaveOut(this: void, name: string): boolean;
  threads: Threads;
  onProgress(this: void, stage: string, headway?: Headway): void;
}

export interface Training {
  model: Model;
  /** Where training has scored the very profiles given, a batch need not do so again. See `placedCookies`. */
  scored?: { scorer: Scorer; shortlists: Shortlist[] };
}

type Unsealed<Kind> = Kind extends Model ? Omit<Kind, 'format' | 'version' | 'trainedAt'> : never;

function seal(content: Unsealed<Model>): Model {
  const version = createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, 12);
  return { format: MODEL_FORMAT, version, trainedAt: new Date().toISOString(), ...content };
}

export function census(logins: readonly (string | undefined)[]): Model['trainedOn'] {
  const known = logins.filter((login) => login !== undefined);
  return { cookies: logins.length, labelledCookies: known.length, people: new Set(known).size };
}

function hasLogin(profiles: ProfileList): boolean {
  for (const profile of countsIn(profiles, LOGIN_BAG)) if (loginOf(profile) !== undefined) return true;
  return false;
}

async function trainPaperModel(
  profiles: Profile[],
  method: 'paper' | 'reduced',
  options: TrainOptions,
): Promise<Model> {
  const { paper, threshold, curve, importance } = await trainPaper(profiles, { ...options, method });
  const quality = qualityOf(curve, bestPoint(curve));
  const summary = { verified: true, trainedOn: census(profiles.map(loginOf)), threshold, quality };
  return seal({ method, ...summary, curve: thinCurve(curve, CURVE_POINTS), importance, paper });
}

function requireEnough({ peopleWithSeveral }: Labels, verified: boolean): void {
  if (peopleWithSeveral >= LEAST_PEOPLE) return;
  throw tooFewLabels(
    verified
      ? `${peopleWithSeveral} logins are on two or more cookies, and ${LEAST_PEOPLE} are needed. Add labels, or give none to train an unverified model`
      : `no cookie has a login, and only ${peopleWithSeveral} came back on another day, where ${LEAST_PEOPLE} are needed. Add labels or more history`,
  );
}

async function trainDefaultModel(
  given: ProfileList,
  verified: boolean,
  options: TrainOptions,
): Promise<Training> {
  const { seed, onProgress, maxTravellerCookies } = options;
  const indexing = 'Indexing cookies';
  onProgress(indexing);
  const profiles = verified ? given : cutAtPauses(given, seed);
  // Halves never overlap in time, so their gaps would teach a falsehood.
  const timeGaps = options.timeGaps && verified;
  const allowed = ({ name, timed }: View): boolean => (timeGaps || !timed) && !options.leaveOut(name);
  const views = chooseViews(profiles, allowed, options.viewsInUse, options.identifierTypes);
  if (views.length === 0) throw tooFewLabels('there are no cookies');
  const shard = new Shard({ views, foldsByCookie: true });
  await options.threads.fill(shard, profiles, (headway) => onProgress(indexing, headway));
  shard.refresh();
  const pool = new Pool(shard);
  const labels = new Labels(pool, maxTravellerCookies, options.rulings);
  requireEnough(labels, verified);
  // Both halves of a cookie are always labelled, so they say nothing of how many people log in.
  const loginShare = verified ? options.loginShare : 1;
  const plan = planFor(labels.entries.length, pool.size);

  // Cookies that are placed already are searched for only if the rehearsal hides their logins.
  const placed = placedCookies(pool, labels);
  const isWanted = (entry: Entry): boolean =>
    !placed.has(entry) || within(entry.person, plan.rehearsedPeople);
  const order = neighbourly(pool.all(), views);
  const toScore = order.filter(isWanted);
  const pairOptions = { ...options, timeGaps, loginShare, toScore };
  const { part: pairs, scorer, importance } = await trainPairStage(pool, profiles, labels, plan, pairOptions);

  const stage = 'Scoring candidates';
  onProgress(stage);
  const batches = batchesOf(toScore, verified ? options.listAtLeast : 0);
  const shortlists = await options.threads.shortlist(scorer, batches, (headway) =>
    onProgress(stage, headway),
  );

  for (const entry of order) if (!isWanted(entry)) shortlists.push(shortlistOf(entry, []));

  onProgress('Calibrating on hidden logins');
  await options.threads.rest();
  const linking = trainLinking(
    shortlists,
    plan,
    { ...options, loginShare },
    verified ? undefined : labels.entries.length / pool.size,
  );
  const trainedOn = verified
    ? census(pool.all().map(({ login }) => login))
    : { cookies: given.length, labelledCookies: 0, people: 0 };
  const model = seal({ method: 'default', verified, trainedOn, ...linking, importance, pairs });
  if (!verified) return { model };
  const inUse = shortlists.map((list) => {
    const entry = pool.get(list.cookieId) as Entry;
    return placed.has(entry) ? shortlistOf(entry, []) : list;
  });
  return { model, scored: { scorer, shortlists: inUse } };
}

/** Trains on the logins in the profiles. With no login at all, the default method trains an unverified model. */
export async function train(given: ProfileList, partial: Partial<TrainOptions> = {}): Promise<Training> {
  const options: TrainOptions = {
    ...loadSettings({ ...trainingSettings, ...linkingSettings }, { flags: partial }),
    rulings: partial.rulings ?? [],
    kept: partial.kept ?? ALL_KEPT,
    viewsInUse: partial.viewsInUse ?? [],
    leaveOut: partial.leaveOut ?? (() => false),
    listAtLeast: partial.listAtLeast ?? 0,
    threads: partial.threads ?? ONE_THREAD,
    onProgress: partial.onProgress ?? (() => undefined),
  };
  // In order of id, so that a model depends on the profiles and not on how they were gathered.
  const sorted =
    given instanceof PackedProfiles ? given : [...given].sort((a, b) => (a.cookieId < b.cookieId ? -1 : 1));
  const verified = hasLogin(sorted);
  const profiles = verified ? withRulings(sorted, options.rulings) : sorted;
  if (options.method !== 'default')
    return { model: await trainPaperModel([...profiles], options.method, options) };
  const training = await trainDefaultModel(profiles, verified, options);
  return profiles === sorted ? training : { model: training.model };
}

export async function trainModel(profiles: ProfileList, options: Partial<TrainOptions> = {}): Promise<Model> {
  return (await train(profiles, options)).model;
}
