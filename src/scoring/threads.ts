import type { ProfileList } from '../profiles/packed.js';
import type { CandidateMemo } from '../index/candidate-memo.js';
import type { SearchOptions } from '../index/candidates.js';
import type { Entry } from '../index/entry.js';
import type { Pool } from '../index/pool.js';
import type { Scorer, Shortlist } from './scorer.js';
import type { EncodedPool } from './siamese/encoded-pool.js';

const BATCH = 256;

export interface Batch {
  cookieIds: string[];
  atLeast: number;
}

/** Does the long steps of a batch, with whatever threads it has. Any number of threads gives the same results. */
export interface Threads {
  /** Adds the profiles to the pool, in order. */
  fill(pool: Pool, profiles: ProfileList): Promise<void>;
  /** May fill in the memo for these entries in the background, so the pool must not change from here on. */
  searchAhead(memo: CandidateMemo, search: SearchOptions, entries: readonly Entry[]): Promise<void>;
  /** Adds the whole pool to an empty `encoded`. The pool must not change from here on either. */
  encode(pool: Pool, encoded: EncodedPool): Promise<void>;
  /** Scores batches of cookies, and returns their shortlists in order. */
  shortlist(scorer: Scorer, batches: Batch[], onProgress?: (cookies: number) => void): Promise<Shortlist[]>;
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
  async fill(pool, profiles) {
    for (const profile of profiles) pool.upsert(profile);
  },
  searchAhead: () => Promise.resolve(),
  async encode(pool, encoded) {
    for (const entry of pool.all()) encoded.add(entry);
  },
  async shortlist(scorer, batches, onProgress) {
    const shortlists: Shortlist[] = [];
    for (const { cookieIds, atLeast } of batches) {
      shortlists.push(...scorer.shortlist(cookieIds, atLeast));
      onProgress?.(shortlists.length);
    }
    return shortlists;
  },
};
