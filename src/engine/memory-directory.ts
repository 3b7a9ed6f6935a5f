import { profileVector } from '../scoring/vector.js';
import { type AuditEntry, withoutErased } from './audit.js';
import type { Directory } from './directory.js';
import type { EmbeddedMatcher } from './embedded-matcher.js';
import { Feed } from './feed.js';

export interface MemoryDirectory extends Directory {
  /** Settles the matcher, and adds its decisions to the feed. */
  settle(): void;
}

/** Puts an embedded matcher behind the HTTP API. `audit` is the record so far, if one was kept. */
export function createMemoryDirectory(
  matcher: EmbeddedMatcher,
  { synthetic, audit = [] }: { synthetic: boolean; audit?: readonly AuditEntry[] },
): MemoryDirectory {
  const { model } = matcher;
  const feed = new Feed();
  const isErased = (cookieId: string): boolean => matcher.isForgotten(cookieId);
  let entries = [...audit];
  const cleanEntries = (): AuditEntry[] => (entries = entries.map((entry) => withoutErased(entry, isErased)));
  const settle = (): void => {
    feed.add(matcher.settle(), Date.now());
    cleanEntries();
  };
  return {
    ...matcher.resolver,
    settle,
    status: () => ({
      cookies: matcher.size,
      waiting: matcher.waiting,
      model: { version: model.version, verified: model.verified, threshold: matcher.threshold },
      synthetic,
    }),
    cookiesOfLogin: (login) => matcher.cookiesOfLogin(login),
    members: (travellerId) => matcher.members(travellerId),
    heirsOf: (travellerId) => matcher.heirsOf(travellerId),
    links: () => matcher.links(),
    verdict: (cookieId, otherCookieId) => matcher.verdict(cookieId, otherCookieId),
    explain: (cookieId, otherCookieId) => matcher.explain(cookieId, otherCookieId),
    candidates: (cookieId, count) => matcher.candidates(cookieId, count),
    vector: (profiles) => profileVector(profiles),
    rulings: (cookieId) => matcher.rulings(cookieId),
    audit: cleanEntries,
    recent: () => feed.recent(),
    record: (entry) => void entries.push(entry),
    rule(change, entry) {
      if (change.kind === 'undo') matcher.undo(change.cookieId, change.otherCookieId);
      else matcher.rule(change);
      entries.push(entry);
      settle();
    },
    forget(cookieIds, entry) {
      for (const cookieId of cookieIds) matcher.forget(cookieId);
      entries.push(entry);
      settle();
    },
  };
}
