import { profileVector } from '../../matching/scoring/vector.js';
import type { Directory } from '../../api/directory.js';
import type { EmbeddedMatcher } from './embedded-matcher.js';
import { Feed } from '../../api/feed.js';

export interface MemoryDirectory extends Directory {
  /** Settles the matcher, and adds its decisions to the feed. */
  settle(): void;
}

/** Puts an embedded matcher behind the HTTP API. */
export function createMemoryDirectory(
  matcher: EmbeddedMatcher,
  { synthetic }: { synthetic: boolean },
): MemoryDirectory {
  const { model } = matcher;
  const feed = new Feed();
  const settle = (): void => feed.add(matcher.settle(), Date.now());
  return {
    settle,
    status: () => ({
      cookies: matcher.size,
      waiting: matcher.waiting,
      model: { version: model.version, verified: model.verified, threshold: matcher.threshold },
      synthetic,
    }),
    profiles: (cookieIds) => cookieIds.flatMap((cookieId) => matcher.profile(cookieId) ?? []),
    membership: (cookieId) => matcher.membership(cookieId),
    members: (travellerId) => matcher.members(travellerId),
    pairsOf: (cookieId) => matcher.pairsOf(cookieId),
    verdict: (cookieId, otherCookieId) => matcher.verdict(cookieId, otherCookieId),
    explain: (cookieId, otherCookieId) => matcher.explain(cookieId, otherCookieId),
    candidates: (cookieId, count) => matcher.candidates(cookieId, count),
    vector: (profiles) => profileVector(profiles),
    rulingsOf: (cookieId) => matcher.correctionsOf(cookieId),
    recent: () => feed.recent(),
    rule(ruling) {
      matcher.correct(ruling);
      settle();
    },
    forget(cookieIds) {
      for (const cookieId of cookieIds) matcher.forget(cookieId);
      settle();
    },
  };
}
