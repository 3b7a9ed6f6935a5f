import type { ProfileList } from '../profiles/packed.js';
import type { Headway } from '../support/headway.js';
import type { Entry } from '../index/entry.js';
import type { HitMemo } from '../index/hit-memo.js';
import type { SearchOptions } from '../index/plan.js';
import type { Shard } from '../index/shard.js';
import type { Scorer, Shortlist } from './scorer.js';
import type { Siamese } from './siamese/siamese.js';

const BATCH = 256;

export interface Batch {
  cookieIds: string[];
  atLeast: number;
}

export type OnCookies = (headway: Headway) => void;

export function cookiesOf(done: number, total: number): Headway {
  return { done, total, unit: 'cookie' };
}

export function cookiesIn(batches: readonly Batch[]): number {
  return batches.reduce((sum, { cookieIds }) => sum + cookieIds.length, 0);
}

/** Does the long steps of a batch, with whatever threads it has. Any number of threads gives the same results. */
export interface Threads {
  readonly count: number;
  /** Adds the profiles to the shard, in order. */
  fill(shard: Shard, profiles: ProfileList, onProgress?: OnCookies): Promise<void>;
  /** May fill in the memo for these entries in the background, so the shard must not change from here on. */
  rankAhead(shard: Shard, memo: HitMemo, options: SearchOptions, entries: readonly Entry[]): void;
  /** Adds the whole shard to an empty index. */
  encode(shard: Shard, siamese: Siamese): Promise<void>;
  /** Scores batches of cookies, and returns their shortlists in order. */
  shortlist(scorer: Scorer, batches: Batch[], onProgress?: OnCookies): Promise<Shortlist[]>;
}

/** Anonymous cookies come first, and get at least `atLeast` candidates where so many can be found. */
export function batchesOf(
  cookies: readonly { cookieId: string; login: string | undefined }[],
  atLeast: number,
): Batch[] {
  return [true, false].flatMap((anonymous) => {
    const ids = cookies
      .filter(({ login }) => (login === undefined) === anonymous)
      .map(({ cookieId }) => cookieId);
    return Array.from({ length: Math.ceil(ids.length / BATCH) }, (_, at) => ({
      cookieIds: ids.slice(at * BATCH, (at + 1) * BATCH),
      atLeast: anonymous ? atLeast : 0,
    }));
  });
}

export const ONE_THREAD: Threads = {
  count: 1,
  async fill(shard, profiles, onProgress) {
    for (const profile of profiles) {
      shard.insert(shard.pack(profile));
      if (shard.size % BATCH === 0) onProgress?.(cookiesOf(shard.size, profiles.length));
    }
  },
  rankAhead: () => undefined,
  async encode(shard, siamese) {
    for (const entry of shard.entries()) siamese.add(entry);
  },
  async shortlist(scorer, batches, onProgress) {
    const shortlists: Shortlist[] = [];
    const total = cookiesIn(batches);
    for (const { cookieIds, atLeast } of batches) {
      shortlists.push(...scorer.shortlist(cookieIds, atLeast));
      onProgress?.(cookiesOf(shortlists.length, total));
    }
    return shortlists;
  },
};
