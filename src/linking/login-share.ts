import { z } from 'zod';

const share = z.number().min(0).max(1);

/** The share of people who ever log in, with its 90% interval. If it was given, `low` is what was given. */
export const loginShareSchema = z.object({ estimate: share, low: share, high: share, given: z.boolean() });
export type LoginShare = z.infer<typeof loginShareSchema>;

/** The normal quantile of a 90% interval. */
export const Z_90 = 1.645;

/** The standard error of the share's logarithm. */
export function errorOf(share: LoginShare | undefined): number {
  return share && !share.given && share.low > 0 ? Math.log(share.high / share.low) / (2 * Z_90) : 0;
}

/** What share of a site's cookies with a login, and without one, the pool holds. A sample keeps logins whole. */
export interface Kept {
  labelled: number;
  anonymous: number;
}

export const ALL_KEPT: Kept = { labelled: 1, anonymous: 1 };

/** A candidate of a cookie that has a login. */
export interface Sighting {
  cookieId: string;
  /** The login of that cookie. Sightings of one person vary together. */
  login: string;
  /** The chance that the two are one person. It must not depend on whether the candidate has a login. */
  score: number;
  /** How often cookies like the candidate have a login. */
  rate: number;
  /** Whether the candidate has the same login, or undefined if it has none. */
  same: boolean | undefined;
}

/** People who log in are taken to do so on at least this share of their cookies. */
const LEAST_COVERAGE = 0.1;
/** Two strangers with logins are each other's sighting, so their residuals are not independent. */
const SEEN_TWICE = 1.5;
const GRID = 400;

/** Converts between the site and the pool that was sampled from it. */
export class Site {
  /** The share of the site's cookies that have a login. */
  readonly labelled: number;

  constructor(
    private readonly labelledInPool: number,
    private readonly kept: Kept = ALL_KEPT,
  ) {
    this.labelled = this.rateOnSite(labelledInPool);
  }

  rateOnSite(rateInPool: number): number {
    const labelled = rateInPool / this.kept.labelled;
    return labelled / (labelled + (1 - rateInPool) / this.kept.anonymous);
  }

  /** For how many of the site's candidates a sighting stands. */
  weightOf({ same }: Sighting): number {
    return same === undefined ? 1 / this.kept.anonymous : same ? 1 : 1 / this.kept.labelled;
  }

  /** The chance that a cookie of the pool has a login, if its owner has one on another. */
  coverageInPool(rateInPool: number, loginShare: number): number {
    const coverage = Math.min(1, this.rateOnSite(rateInPool) / loginShare);
    return coverage / (coverage + this.kept.anonymous * (1 - coverage));
  }

  /** How much less often a stranger in the pool has a login than another cookie of somebody who logs in. */
  shareInPool(loginShare: number): number {
    return this.labelledInPool / this.coverageInPool(this.labelledInPool, loginShare);
  }
}

function sumBy(
  key: 'cookieId' | 'login',
  sightings: readonly Sighting[],
  valueOf: (sighting: Sighting, at: number) => number,
): Map<string, number> {
  const sums = new Map<string, number>();
  sightings.forEach((one, at) => sums.set(one[key], (sums.get(one[key]) ?? 0) + valueOf(one, at)));
  return sums;
}

/**
 * A stranger has a login at the usual rate, and another cookie of the same person at that rate over the share.
 * So the rates of any candidates add up to the strangers with logins, plus the share times the true partners.
 * This is Elkan and Noto's estimate (2008), with a rate for each cookie. Surer pairs weigh more.
 */
function measure(
  sightings: readonly Sighting[],
  site: Site,
  guess: number,
): { value: number; error: number } {
  const sureness = sightings.map(({ score }) => score / (score + (3 * (1 - score)) / guess));
  // One person with many cookies, or two who look alike, must not outweigh the rest. The total is
  // by cookie: one by login would grow with the login's cookies, and so count partners with logins for less.
  const totals = sumBy('cookieId', sightings, (_, at) => sureness[at]);
  const weights = sightings.map(
    (one, at) => (site.weightOf(one) * sureness[at]) / (1 + (totals.get(one.cookieId) ?? 0)),
  );
  let [unexplained, partners] = [0, 1e-9];
  sightings.forEach(({ rate, same }, at) => {
    unexplained += weights[at] * (site.rateOnSite(rate) - Number(same === false));
    partners += weights[at] * Number(same === true);
  });
  const value = unexplained / partners;
  const residuals = sumBy(
    'login',
    sightings,
    ({ rate, same }, at) =>
      weights[at] * (site.rateOnSite(rate) - (same === undefined ? 0 : same ? value : 1)),
  );
  // Strangers with logins are rare among sure pairs, so allow for one that happened not to be seen.
  let squares = guess / 9;
  for (const residual of residuals.values()) squares += SEEN_TWICE * residual * residual;
  return { value, error: Math.sqrt(squares) / partners };
}

/** Before any evidence: people who log in seldom do so on nearly none of their cookies, or on every one. */
function priorOf(coverage: number): number {
  return coverage * (1.001 - coverage);
}

/** Weighs every share that the count of labelled cookies allows by how well it explains the sightings. */
export function estimateLoginShare(sightings: readonly Sighting[], site: Site, given?: number): LoginShare {
  if (given !== undefined) {
    // No fewer log in than have been seen to.
    const estimate = Math.max(given, Number(site.labelled.toPrecision(3)));
    return { estimate, low: given, high: estimate, given: true };
  }
  const least = Math.max(site.labelled, LEAST_COVERAGE);
  const shares = Array.from({ length: GRID + 1 }, (_, at) => site.labelled / (1 - ((1 - least) * at) / GRID));
  let [low, estimate, high] = [0, shares[GRID / 2], 1];
  for (let pass = 0; pass < 3; pass++) {
    const { value, error } = measure(sightings, site, estimate);
    const misfits = shares.map((candidate) => ((candidate - value) / error) ** 2 / 2);
    const best = Math.min(...misfits);
    let total = 0;
    const sums = misfits.map(
      (misfit, at) => (total += priorOf(site.labelled / shares[at]) * Math.exp(best - misfit)),
    );
    [low, estimate, high] = [0.05, 0.5, 0.95].map((part) =>
      Number(Math.min(1, shares[sums.findIndex((sum) => sum >= part * total)]).toPrecision(3)),
    );
  }
  return { estimate, low, high, given: false };
}
