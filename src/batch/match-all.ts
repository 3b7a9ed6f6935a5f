import type { Membership, Pair } from '../linking/decisions.js';
import { Linker } from '../linking/linker.js';
import { createScorer } from '../matching/create-scorer.js';
import { batchesOf, type Crew, ONE_THREAD } from '../matching/crew.js';
import type { Model } from '../matching/model.js';
import { MultiViewScorer } from '../matching/multi-view-scorer.js';
import { neighbourly } from '../matching/neighbourly.js';
import type { Scorer, Shortlist } from '../matching/scorer.js';
import type { ProfileList } from '../profiles/packed.js';
import { loginOf } from '../profiles/profile.js';
import type { LinkingSettings } from '../settings/groups/linking.js';

/** How many candidates a batch ranks for each anonymous cookie. */
export const RANKED_CANDIDATES = 50;

export interface Scored {
  scorer: Scorer;
  shortlists: Shortlist[];
}

export interface Matched {
  scorer: Scorer;
  linker: Linker;
  pairs: Pair[];
  memberships: Membership[];
}

/** Returns the cookies, in the order in which they are best scored. */
async function fill(
  scorer: Scorer,
  profiles: ProfileList,
  crew: Crew,
): Promise<Parameters<typeof batchesOf>[0]> {
  if (scorer instanceof MultiViewScorer) {
    await scorer.fill(profiles, crew);
    return neighbourly(scorer.pool.all(), scorer.pool.views);
  }
  return Array.from(profiles, (profile) => {
    scorer.upsert(profile);
    return { cookieId: profile.cookieId, login: loginOf(profile) };
  });
}

export async function scoreAll(
  profiles: ProfileList,
  model: Model,
  onProgress?: (done: number) => void,
  crew: Crew = ONE_THREAD,
): Promise<Scored> {
  const scorer = await createScorer(model);
  const batches = batchesOf(await fill(scorer, profiles, crew), RANKED_CANDIDATES);
  scorer.refresh?.();
  return { scorer, shortlists: await crew.shortlist(scorer, batches, onProgress) };
}

export function linkAll({ scorer, shortlists }: Scored, model: Model, settings: LinkingSettings): Matched {
  const linker = new Linker(model, settings);
  for (const shortlist of shortlists) linker.update(shortlist);
  const { matches, memberships } = linker.settle();
  return { scorer, linker, pairs: matches, memberships };
}

/** Matches every cookie against all the others. */
export async function matchAll(
  profiles: ProfileList,
  model: Model,
  settings: LinkingSettings,
): Promise<Matched> {
  return linkAll(await scoreAll(profiles, model), model, settings);
}
