import type { Membership, Pair } from '../linking/decisions.js';
import { LEAST_DOUBTED_LOGIN } from '../linking/crowds/screen.js';
import { Engine } from '../engine/engine.js';
import type { Linker } from '../linking/linker.js';
import { createScorer } from '../training/create-scorer.js';
import { batchesOf, type OnCookies, type Threads, ONE_THREAD } from '../scoring/threads.js';
import { PaperScorer } from '../training/paper/scorer.js';
import type { Model } from '../training/model.js';
import { MultiViewScorer, shortlistOf } from '../scoring/multi-view-scorer.js';
import { neighbourly } from '../index/neighbourly.js';
import type { Scorer, Shortlist } from '../scoring/scorer.js';
import type { ProfileList } from '../profiles/packed.js';
import { loginOf } from '../profiles/profile.js';
import type { BatchSettings } from '../settings/groups/batch.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import { train, type Training, type TrainOptions } from '../training/train.js';
import type { TrainingSettings } from '../settings/groups/training.js';
import { withThreads } from './threads.js';
import { PLENTY } from '../training/pairs/folds.js';
import { Labels } from '../training/pairs/labels.js';
import { Pool } from '../training/pairs/pool.js';

/** How many candidates a batch ranks for each anonymous cookie. */
export const RANKED_CANDIDATES = 50;

export interface Scored {
  scorer: Scorer;
  shortlists: Shortlist[];
}

export interface Linked {
  shortlists: Shortlist[];
  linker: Linker;
  pairs: Pair[];
  memberships: Membership[];
}

export type Matched = Linked & Scored;

export interface KnownRule {
  maxTravellerCookies: number;
  /** How many known cookies make a pool large. */
  many?: number;
}

export interface ScoringOptions {
  threads?: Threads;
  /** With this, a large pool's known cookies get no candidates of their own: see `knownInLargePool`. */
  known?: KnownRule;
  /** Score these cookies alone, against all. */
  only?: ReadonlySet<string>;
  /** How many candidates to list for each anonymous cookie. Those that could be linked are listed in any case. */
  listAtLeast?: number;
  onProgress?: TrainOptions['onProgress'];
}

/**
 * A cookie with a trusted login is placed already. A stream scores it too, to reach anonymous cookies that came
 * before it. In a batch those find it themselves, nearly always, so in a large one the time is saved.
 */
function knownInLargePool(scorer: Scorer, rule: KnownRule | undefined): Set<string> {
  if (rule === undefined || !(scorer instanceof MultiViewScorer)) return new Set();
  const { maxTravellerCookies, many = PLENTY } = rule;
  if (scorer.size <= many) return new Set();
  const pool = new Pool(scorer.shard);
  const known = new Labels(pool, maxTravellerCookies).entries;
  if (known.length <= many) return new Set();
  // The linker checks that the cookies of a large login are alike, for which it needs their candidates.
  const undoubted = known.filter(({ login = '' }) => pool.withLogin(login).size < LEAST_DOUBTED_LOGIN);
  return new Set(undoubted.map(({ cookieId }) => cookieId));
}

/** What `scoreAll` gives, from shortlists that were made for every cookie. */
export function withoutKnownCandidates({ scorer, shortlists }: Scored, rule: KnownRule): Scored {
  const known = knownInLargePool(scorer, rule);
  return {
    scorer,
    shortlists: shortlists.map((list) => (known.has(list.cookieId) ? { ...list, candidates: [] } : list)),
  };
}

export async function scoreAll(
  profiles: ProfileList,
  model: Model,
  {
    threads = ONE_THREAD,
    known: rule,
    only,
    listAtLeast = RANKED_CANDIDATES,
    onProgress,
  }: ScoringOptions = {},
): Promise<Scored> {
  const scorer = await createScorer(model);
  const isWanted = ({ cookieId }: { cookieId: string }): boolean => only?.has(cookieId) ?? true;
  const score = (cookies: Parameters<typeof batchesOf>[0]): Promise<Shortlist[]> => {
    scorer.refresh?.();
    const batches = batchesOf(cookies, listAtLeast);
    const onCookies: OnCookies = (headway) => onProgress?.('Matching cookies', headway);
    return scorer instanceof PaperScorer
      ? scorer.shortlistAll(batches, threads.count, onCookies)
      : threads.shortlist(scorer, batches, onCookies);
  };
  const indexing = 'Indexing cookies';
  onProgress?.(indexing);
  if (!(scorer instanceof MultiViewScorer)) {
    const cookies = Array.from(profiles, (profile) => {
      scorer.upsert(profile);
      return { cookieId: profile.cookieId, login: loginOf(profile) };
    });
    return { scorer, shortlists: await score(cookies.filter(isWanted)) };
  }
  const { shard, finders } = scorer;
  await threads.fill(shard, profiles, (headway) => onProgress?.(indexing, headway));
  if (finders.siamese) await threads.encode(shard, finders.siamese);
  const entries = neighbourly([...shard.entries()].filter(isWanted), shard.views);
  const known = knownInLargePool(scorer, rule);
  const scored = await score(entries.filter(({ cookieId }) => !known.has(cookieId)));
  const unscored = entries
    .filter(({ cookieId }) => known.has(cookieId))
    .map((entry) => shortlistOf(entry, []));
  return { scorer, shortlists: [...scored, ...unscored] };
}

export type TrainAndScoreSettings = LinkingSettings &
  TrainingSettings &
  Partial<BatchSettings & Pick<TrainOptions, 'rulings'>>;

/** Scores every cookie, with a model that it first trains on them unless it is given one. */
export function trainAndScore(
  profiles: ProfileList,
  given: Model | undefined,
  settings: TrainAndScoreSettings,
  onProgress?: TrainOptions['onProgress'],
): Promise<{ model: Model; scored: Scored }> {
  const listAtLeast = settings.candidates === false ? 0 : RANKED_CANDIDATES;
  return withThreads(profiles.length, settings, async (threads) => {
    const options = { ...settings, threads, listAtLeast, onProgress };
    const { model, scored }: Training = given ? { model: given } : await train(profiles, options);
    if (scored) return { model, scored: withoutKnownCandidates(scored, settings) };
    return {
      model,
      scored: await scoreAll(profiles, model, { threads, known: settings, listAtLeast, onProgress }),
    };
  });
}

/** An engine's results, in order of cookie id, so that they do not depend on the runs that led to them. */
export function linkedOf(engine: Engine): Linked {
  const { linker } = engine;
  const cookieIds = [...engine.shortlists.keys()].sort();
  const pairsOf = (cookieId: string): Pair[] =>
    linker
      .pairsOf(cookieId)
      .filter((pair) => pair.cookieId === cookieId)
      .sort((a, b) => (a.matchedCookieId < b.matchedCookieId ? -1 : 1));
  return {
    linker,
    shortlists: cookieIds.map((cookieId) => engine.shortlists.get(cookieId) as Shortlist),
    pairs: cookieIds.flatMap(pairsOf),
    memberships: cookieIds.flatMap((cookieId) => linker.membership(cookieId) ?? []),
  };
}

export function linkAll(scored: Scored, model: Model, linking: LinkingSettings): Matched {
  const engine = new Engine({ linking });
  engine.useModel(model, scored);
  return { ...linkedOf(engine), scorer: scored.scorer };
}

/** Matches every cookie against all the others. */
export async function matchAll(
  profiles: ProfileList,
  model: Model,
  settings: LinkingSettings,
): Promise<Matched> {
  return linkAll(await scoreAll(profiles, model), model, settings);
}
