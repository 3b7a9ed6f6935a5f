import type { Membership, Pair } from '../linking/decisions.js';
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
import { placedCookies } from '../training/pairs/placed.js';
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
  /** In the order of the shortlists. */
  memberships: Membership[];
}

export type Matched = Linked & Scored;

export interface ScoringOptions {
  threads?: Threads;
  /** With this, a large pool's known cookies get no candidates of their own: see `placedCookies`. */
  known?: Pick<LinkingSettings, 'maxTravellerCookies'> & { many?: number };
  /** Score these cookies alone, against all. */
  only?: ReadonlySet<string>;
  /** How many candidates to list for each anonymous cookie. Those that could be linked are listed in any case. */
  listAtLeast?: number;
  onProgress?: TrainOptions['onProgress'];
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
  const pool = rule && new Pool(shard);
  const placed = pool
    ? placedCookies(pool, new Labels(pool, rule.maxTravellerCookies), rule.many)
    : new Set();
  const all = only
    ? [...only].flatMap((cookieId) => shard.get(cookieId) ?? [])
    : (pool?.all() ?? [...shard.entries()]);
  const entries = neighbourly(all, shard.views);
  const shortlists = await score(entries.filter((entry) => !placed.has(entry)));
  for (const entry of entries) if (placed.has(entry)) shortlists.push(shortlistOf(entry, []));
  return { scorer, shortlists };
}

export type TrainAndScoreSettings = LinkingSettings &
  TrainingSettings &
  Partial<BatchSettings & Pick<TrainOptions, 'rulings'>>;

/** Scores every cookie, with a model that it first trains on them unless it is given one. The index is let go. */
export function trainAndScore(
  profiles: ProfileList,
  given: Model | undefined,
  settings: TrainAndScoreSettings,
  onProgress?: TrainOptions['onProgress'],
): Promise<{ model: Model; scored: Pick<Scored, 'shortlists'> }> {
  const listAtLeast = settings.candidates === false ? 0 : RANKED_CANDIDATES;
  return withThreads(profiles.length, settings, async (threads) => {
    const options = { ...settings, threads, listAtLeast, onProgress };
    const { model, scored }: Training = given ? { model: given } : await train(profiles, options);
    const { shortlists } =
      scored ?? (await scoreAll(profiles, model, { threads, known: settings, listAtLeast, onProgress }));
    return { model, scored: { shortlists } };
  });
}

/** An engine's results, in order of cookie id, so that they do not depend on the runs that led to them. */
export function linkedOf(engine: Engine): Linked {
  const { linker } = engine;
  const cookieIds = [...engine.shortlists.keys()].sort();
  const before = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
  return {
    linker,
    shortlists: cookieIds.map((cookieId) => engine.shortlists.get(cookieId) as Shortlist),
    pairs: [...linker.pairs()].sort(
      (a, b) => before(a.cookieId, b.cookieId) || before(a.matchedCookieId, b.matchedCookieId),
    ),
    memberships: cookieIds.map((cookieId) => linker.membership(cookieId) as Membership),
  };
}

export function linkAll<Given extends Pick<Scored, 'shortlists'>>(
  scored: Given,
  model: Model,
  linking: LinkingSettings,
): Given & Linked {
  const engine = new Engine({ linking });
  engine.useModel(model, scored);
  return { ...scored, ...linkedOf(engine) };
}

/** Matches every cookie against all the others. */
export async function matchAll(
  profiles: ProfileList,
  model: Model,
  settings: LinkingSettings,
): Promise<Matched> {
  return linkAll(await scoreAll(profiles, model), model, settings);
}
