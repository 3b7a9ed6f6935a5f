import { loginOf, type Profile } from '../profiles/profile.js';
import type { Scorer, Shortlist } from './scorer.js';

const BATCH = 512;

/** Scores every cookie. Anonymous ones get at least `atLeast` candidates, where so many can be found. */
export function shortlistAll(
  scorer: Scorer,
  profiles: readonly Profile[],
  atLeast: number,
  onProgress?: (done: number) => void,
): Shortlist[] {
  const shortlists: Shortlist[] = [];
  for (const anonymous of [true, false]) {
    const ids = profiles
      .filter((profile) => (loginOf(profile) === undefined) === anonymous)
      .map(({ cookieId }) => cookieId);
    for (let at = 0; at < ids.length; at += BATCH) {
      shortlists.push(...scorer.shortlist(ids.slice(at, at + BATCH), anonymous ? atLeast : 0));
      onProgress?.(shortlists.length);
    }
  }
  return shortlists;
}
