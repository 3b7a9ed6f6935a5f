// From the links that logins have tested to the precision of all that stand.
import { type LoginShare, Z_90 } from '../../linking/login-share.js';
import { lowerBound } from '../../support/ml/quality.js';

/** A link by behaviour is in a traveller with a login, or in one with none. The first are few and easy, and one login tests them. */
export const LINK_KINDS = ['with_login', 'anonymous'] as const;
export type LinkKind = (typeof LINK_KINDS)[number];

/** The links that a cookie had when it logged in, and how many of them logins have shown to be right and wrong. */
export interface Test {
  links: number;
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

const WIDEST = 0.25;
/** Members are taken to leave at least this share of their cookies without a login. */
const LEAST_ANONYMOUS = 0.1;

type Bound = 'low' | 'high' | 'estimate';

/**
 * For how many wrong links a refuted one stands. Only members log in, so a wrong link is tested only if its stranger
 * happens to be one. Among the cookies that stay anonymous, members are fewer than among people. A traveller with no
 * login may be new, and then as likely a member as anybody, so its weight lies between those two.
 */
function weightOf(kind: LinkKind, bound: Bound, { loginShare, labelled }: Site): number {
  const share = Math.max(1e-3, loginShare?.[loginShare.given ? 'estimate' : bound] ?? 1);
  const known = Math.min(labelled, share * (1 - LEAST_ANONYMOUS));
  const members = (share - known) / (1 - known);
  if (kind === 'with_login') return 1 / members;
  // Right links between members also leave this kind sooner than wrong ones, as their logins come.
  const ofNew = Math.min(1 / share, (1 - known) ** 2 / (share * (1 - share) + (share - known) ** 2));
  return { low: 1 / members, high: ofNew, estimate: Math.sqrt(ofNew / members) }[bound];
}

function sum<Item>(items: readonly Item[], of: (item: Item) => number): number {
  return items.reduce((total, item) => total + of(item), 0);
}

/** The share of some links that proved right. One cookie's links are right or wrong together, so they are one trial. */
function rightAmong(tests: readonly Test[], linksOf: (test: Test) => number): Record<Bound, number> {
  const links = sum(tests, linksOf);
  if (links === 0) return { low: 0, high: 1, estimate: 0.5 };
  const estimate = sum(tests, ({ right }) => right) / links;
  const trials = links ** 2 / sum(tests, (test) => linksOf(test) ** 2);
  return {
    low: lowerBound(estimate, trials, Z_90),
    high: 1 - lowerBound(1 - estimate, trials, Z_90),
    estimate,
  };
}

function ofKind(kind: LinkKind, tests: readonly Test[], site: Site): Record<Bound, number> {
  const seen = rightAmong(tests, ({ right, wrong }) => right + wrong);
  const weighed = (bound: Bound): number =>
    seen[bound] / (seen[bound] + (1 - seen[bound]) * weightOf(kind, bound, site));
  const high = weighed('high');
  // Were every link wrong that still awaits its second login, this many would be right. It needs no weight.
  const proven = kind === 'anonymous' ? rightAmong(tests, ({ links }) => links).low : 0;
  const low = Math.min(high, Math.max(weighed('low'), proven));
  return { low, high, estimate: Math.max(low, weighed('estimate')) };
}

/** The kinds are weighed by how many links of each stand, however many of each were tested. */
export function livePrecision(
  links: Record<LinkKind, number>,
  tests: Record<LinkKind, readonly Test[]>,
  site: Site,
): LivePrecision {
  const byKind = {
    with_login: ofKind('with_login', tests.with_login, site),
    anonymous: ofKind('anonymous', tests.anonymous, site),
  };
  const among = (...kinds: LinkKind[]): Precision => {
    const standing = sum(kinds, (kind) => links[kind]);
    const [low, high, estimate] = (['low', 'high', 'estimate'] as const).map((bound) =>
      sum(kinds, (kind) => byKind[kind][bound] * (standing > 0 ? links[kind] / standing : 1 / kinds.length)),
    );
    const sample = {
      links: standing,
      tests: sum(kinds, (kind) => tests[kind].filter(({ right, wrong }) => right + wrong > 0).length),
    };
    return { ...sample, low, high, ...(high - low <= WIDEST && { estimate }) };
  };
  return { with_login: among('with_login'), anonymous: among('anonymous'), all: among(...LINK_KINDS) };
}
