import type { Scorer, Shortlist } from './scorer.js';

const BATCH = 256;

export interface Batch {
  cookieIds: string[];
  atLeast: number;
}

/** Scores batches of cookies, and returns their shortlists in order. */
export type Shortlister = (
  scorer: Scorer,
  batches: Batch[],
  onProgress?: (cookies: number) => void,
) => Promise<Shortlist[]>;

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

export const shortlistHere: Shortlister = async (scorer, batches, onProgress) => {
  const shortlists: Shortlist[] = [];
  for (const { cookieIds, atLeast } of batches) {
    shortlists.push(...scorer.shortlist(cookieIds, atLeast));
    onProgress?.(shortlists.length);
  }
  return shortlists;
};
