import { z } from 'zod';

/** What is known of a site's people before any two cookies are compared. */
export const priorSchema = z.object({
  /** How many other cookies the owner of a cookie has, on average. */
  partners: z.number().min(0),
  /** For each of `SIZES`: how readily a cookie in a group of that size gains a partner, against a lone one. */
  sizeOdds: z.array(z.number().positive()),
  /** The odds that an anonymous cookie is a given login's, against those for an anonymous cookie just as alike. */
  loginOdds: z.number().positive(),
});
export type Prior = z.infer<typeof priorSchema>;

/** The weights of a merge's terms. Training fits them to hidden logins, starting from `UNCALIBRATED`. */
export const calibrationSchema = z.object({
  shift: z.number(),
  login: z.number(),
  evidence: z.number(),
  pairs: z.number(),
  rivals: z.number(),
  /** The log-odds are multiplied by this, which is the further below 1 the less sure the weights are. */
  trust: z.number().positive().max(1).optional(),
});
export type Calibration = z.infer<typeof calibrationSchema>;

/**
 * About what the benchmark sets give where everybody logs in. Rivals count for less than in full, since some of them
 * are further cookies of the same person.
 */
export const UNCALIBRATED: Calibration = { shift: 0.1, login: 0, evidence: 1, pairs: 0.2, rivals: 0.7 };

/** For a pool without logins: a cookie has one partner on average. */
export const PRIOR_WITHOUT_LOGINS: Prior = { partners: 1, sizeOdds: [], loginOdds: 1 };

const LEAST_LOGIN_ODDS = 0.05;
/** The least sizes of the classes of groups. */
const SIZES = [1, 2, 3, 5];
/** So many imagined cookies in each class keep a few logins from setting it far from the rest. */
const STEADYING_COOKIES = 40;

function classOf(size: number): number {
  return SIZES.findLastIndex((least) => size >= least);
}

/** By Robbins' formula: the cookies in logins one larger, over those in logins of the size. */
export function sizeOddsOf(loginSizes: readonly number[]): number[] {
  const [cookies, larger] = [SIZES.map(() => 0), SIZES.map(() => 0)];
  for (const size of loginSizes) {
    cookies[classOf(size)] += size;
    if (size > 1) larger[classOf(size - 1)] += size;
  }
  const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 1);
  const usual = sum(larger) / sum(cookies);
  const rates = SIZES.map(
    (_, at) => (larger[at] + STEADYING_COOKIES * usual) / (cookies[at] + STEADYING_COOKIES),
  );
  return rates.map((rate) => Number((rate / rates[0]).toPrecision(3)));
}

export function sizeOddsAt({ sizeOdds }: Prior, size: number): number {
  return sizeOdds[classOf(size)] ?? 1;
}

/**
 * `partners` is what a cookie with a login has among such cookies, `labelled` their share of all cookies, and
 * `loginShare` the share of people who ever log in.
 */
export function priorOf(
  partners: number,
  labelled: number,
  loginShare: number,
  sizeOdds: number[] = [],
): Prior {
  const coverage = Math.min(1, labelled / loginShare);
  // A member's cookie is anonymous less often than anybody's.
  const loginOdds = labelled < 1 ? Math.max(LEAST_LOGIN_ODDS, (1 - coverage) / (1 - labelled)) : 1;
  return {
    partners: Number((partners / coverage).toPrecision(3)),
    sizeOdds,
    loginOdds: Number(loginOdds.toPrecision(3)),
  };
}

/**
 * A pair's score allows for rivals that it can't see. Where there are none, the odds are higher by about the number
 * of cookies that the owner of a typical cookie has.
 */
export function cookiesPerPerson({ partners }: Prior): number {
  return 1 + partners;
}

/** The share of its people's cookies that a pool may be taken to hold. It moves in steps, as each regroups the pool. */
export function shareHeld(poolSize: number, trainedCookies: number): number {
  return poolSize * 2 >= trainedCookies
    ? 1
    : 4 ** Math.round(Math.log2(poolSize / trainedCookies) / 2 - 0.25);
}
