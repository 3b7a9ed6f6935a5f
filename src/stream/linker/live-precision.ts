// From the links that logins have tested to the precision of all that stand.
import type { LoginShare } from '../../linking/login-share.js';
import { lowerBound } from '../../support/ml/quality.js';

/** A link by behaviour has a login on one side or on none. The first are few and easy, and one login tests them. */
export const LINK_KINDS = ['with_login', 'anonymous'] as const;
export type LinkKind = (typeof LINK_KINDS)[number];

/** What one login showed of its cookie's links of one kind. */
export interface Test {
  right: number;
  wrong: number;
}

export interface Precision {
  /** The links that stand, and the logins that have tested such links. */
  links: number;
  tests: number;
  /** A 90% interval. */
  low: number;
  high: number;
  /** Absent while the interval is too wide for one figure to mean anything. */
  estimate?: number;
}

export type LivePrecision = Record<LinkKind | 'all', Precision>;

export interface Site {
  loginShare: LoginShare | undefined;
  /** The share of cookies that have a login. */
  labelled: number;
}

const Z_90 = 1.645;
const WIDEST = 0.25;
/** Members are taken to leave at least this share of their cookies without a login. */
const LEAST_ANONYMOUS = 0.1;

/**
 * How much likelier a right link is to be tested than a wrong one, and so for how many a refuted link stands. Only
 * members log in. The anonymous cookie of a right link to a login is always a member's, and that of a wrong one only by chance.
 */
function weightOf(kind: LinkKind, loginShare: number, labelledShare: number): number {
  const share = Math.max(loginShare, 1e-3);
  const labelled = Math.min(labelledShare, share * (1 - LEAST_ANONYMOUS));
  const members = (share - labelled) / (1 - labelled);
  if (kind === 'with_login') return 1 / members;
  const memberPairs = share * (1 - labelled / share) ** 2;
  return memberPairs / (memberPairs + 1 - share) / members ** 2;
}

function sum<Item>(items: readonly Item[], of: (item: Item) => number): number {
  return items.reduce((total, item) => total + of(item), 0);
}

function ofKind(
  kind: LinkKind,
  tests: readonly Test[],
  { loginShare, labelled }: Site,
): Record<'low' | 'high' | 'estimate', number> {
  if (tests.length === 0) return { low: 0, high: 1, estimate: 0.5 };
  const tested = sum(tests, ({ right, wrong }) => right + wrong);
  const seen = sum(tests, ({ right }) => right) / tested;
  // One cookie's links are right or wrong together, so they are one trial.
  const trials = tested ** 2 / sum(tests, ({ right, wrong }) => (right + wrong) ** 2);
  const weighed = (right: number, share: number = 1): number =>
    right / (right + (1 - right) * weightOf(kind, share, labelled));
  const shares = loginShare?.given ? undefined : loginShare;
  return {
    low: weighed(lowerBound(seen, trials, Z_90), shares?.low ?? loginShare?.estimate),
    high: weighed(1 - lowerBound(1 - seen, trials, Z_90), shares?.high ?? loginShare?.estimate),
    estimate: weighed(seen, loginShare?.estimate),
  };
}

/** The kinds are weighed by how many links of each stand, however many of each were tested. */
export function livePrecision(
  links: Record<LinkKind, number>,
  tests: Record<LinkKind, readonly Test[]>,
  site: Site,
): LivePrecision {
  const among = (...kinds: LinkKind[]): Precision => {
    const standing = sum(kinds, (kind) => links[kind]);
    const [low, high, estimate] = (['low', 'high', 'estimate'] as const).map((bound) =>
      sum(
        kinds,
        (kind) =>
          ofKind(kind, tests[kind], site)[bound] * (standing > 0 ? links[kind] / standing : 1 / kinds.length),
      ),
    );
    const sample = { links: standing, tests: sum(kinds, (kind) => tests[kind].length) };
    return { ...sample, low, high, ...(high - low <= WIDEST && { estimate }) };
  };
  return { with_login: among('with_login'), anonymous: among('anonymous'), all: among(...LINK_KINDS) };
}
