import type { Profile } from '../profiles/profile.js';
import type { SetAsideReason } from '../profiles/set-aside.js';

export interface Candidate {
  cookieId: string;
  /** The candidate's event count when it was scored, which tells the linker when a score is stale. */
  events: number;
  /** The chance that the two are one person, from the pair alone: rivals are not yet weighed. */
  score: number;
}

/** What the linker needs to know of one cookie. It is plain JSON. */
export interface Shortlist {
  cookieId: string;
  events: number;
  firstSeen: number;
  lastSeen: number;
  login?: string;
  setAside?: SetAsideReason;
  /** See `identifiersIn`. */
  identifiers?: string[];
  /** See `lookOf`. Only the default method gives it. */
  look?: number;
  /** Best first. */
  candidates: Candidate[];
}

export interface Evidence {
  /** A stable name for the group of features. */
  feature: string;
  /** The reason in plain words. It never quotes a token, so it holds no personal data. */
  text: string;
  /** Its share of the pair's log-odds, summed along the trees' paths. Negative speaks against. */
  contribution: number;
}

export interface Explanation {
  score: number;
  /** Log-odds before any evidence. With the contributions, it adds up to the log-odds of `score`. */
  baseline: number;
  /** Strongest first, whether for or against. */
  evidence: Evidence[];
}

/** A pool of cookies, indexed for one model. */
export interface Scorer {
  readonly size: number;
  /** Adds a cookie or replaces it. The profile must be within its caps, and is not kept. */
  upsert(profile: Profile): void;
  remove(cookieId: string): void;
  /**
   * Scores cookies against the whole pool, skipping unknown ids. Hopeless candidates are left out,
   * unless they are needed to make up `atLeast`.
   */
  shortlist(cookieIds: readonly string[], atLeast?: number): Shortlist[];
  /** The shortlist that a profile would get. The pool is left as it was, with any earlier profile of the cookie. */
  preview(profile: Profile): Shortlist;
  /** Scores any pair, candidate or not, with at most `reasons` of evidence. Undefined if either cookie is unknown. */
  explain(cookieId: string, otherCookieId: string, reasons?: number): Explanation | undefined;
  /**
   * Weights may lag a little behind a changing pool. After this call, and until the next change, scores
   * depend only on the profiles held and not on the order in which they came.
   */
  refresh?(): void;
  /** Sizes of the bounded structures inside, by name, for metrics. */
  stats(): Record<string, number>;
}

/** A score below this is hopeless. */
export const SCORE_FLOOR = 0.02;

export function hopefulIn({ candidates }: Shortlist): Candidate[] {
  const end = candidates.findIndex(({ score }) => score < SCORE_FLOOR);
  return end < 0 ? candidates : candidates.slice(0, end);
}
