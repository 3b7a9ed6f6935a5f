import { createHash } from 'node:crypto';

export const SOURCES = ['model', 'traveller', 'login', 'manual'] as const;
export type MatchSource = (typeof SOURCES)[number];

/** What a link rests on. */
export const BASES = ['login', 'identifier', 'behaviour', 'ruling'] as const;
export type Basis = (typeof BASES)[number];

/** Two cookies of one traveller. `cookieId` is the one first seen later. */
export interface Pair {
  cookieId: string;
  matchedCookieId: string;
  probability: number;
  source: MatchSource;
  basis: Basis;
}

export interface Membership {
  cookieId: string;
  travellerId: string;
  /** When the traveller's oldest cookie was first seen, as of the day that it got this id. */
  since: number;
}

export const CHANGES = ['created', 'merged', 'split'] as const;

export interface MembershipChange extends Membership {
  change: (typeof CHANGES)[number];
  previousTravellerId?: string;
  /** The id that the cookie gives to a traveller of which it is the oldest, where that is not its hash. */
  exception?: string;
}

/** What must be published to bring subscribers up to date. */
export interface Changes {
  /** New pairs, and pairs whose source or probability has moved. */
  matches: Pair[];
  retractions: Pair[];
  memberships: MembershipChange[];
  /** Cookies that were removed, and so belong to no traveller. */
  removed: string[];
}

export type Refusal =
  | 'unknown_cookie'
  | 'shared_device'
  | 'crawler'
  | 'crowd'
  | 'different_logins'
  | 'unlinked'
  | 'size_cap'
  | 'not_a_candidate'
  | 'low_probability'
  | 'weak_link';

/** A cookie that bears on a verdict, with its score against the other side. */
export interface ScoredCookie {
  cookieId: string;
  score: number;
}

/** One step on the way from a pair's score to its probability, with the probability after it. */
export type Step = { probability: number } & (
  | { kind: 'calibration' | 'known' | 'different_logins' | 'published' }
  // The ratio says how much likelier the evidence is for one person than for two.
  | { kind: 'evidence'; groups: [number, number]; cookies: ScoredCookie[]; ratio?: number }
  | { kind: 'prior'; priorOdds: number; cookiesPerPerson: number; loginOdds?: number }
  | { kind: 'rivals'; cookies: ScoredCookie[] }
);

/** Where there is a probability, the steps end at it. A weak link has the probability of its two travellers as `wholes`. */
export type Verdict = { steps?: Step[] } & (
  | { kind: 'linked'; travellerId: string; probability: number; source: MatchSource; basis: Basis }
  | { kind: 'apart'; reason: Refusal; probability?: number; wholes?: number }
);

/** Depends only on the unordered pair. */
export function matchId(cookieId: string, otherCookieId: string): string {
  const pair = JSON.stringify([cookieId, otherCookieId].sort());
  return createHash('sha256').update(pair).digest('hex').slice(0, 32);
}
