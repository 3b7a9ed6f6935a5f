import type { Label } from '../../support/ml/table.js';
import type { CookieLife, LoginRates } from './login-rates.js';
import type { Site } from '../../linking/login-share.js';

/** Below this share, strangers with logins are too few to learn from, and anonymous candidates must teach too. */
const SPARSE = 0.8;
/** An estimate can't pass 1, so where everybody logs in it falls a little short. */
const NEARLY_ALL = 0.95;
const MOST_COVERAGE = 0.99;
const MOST_WEIGHT = 4;

/** For how many wrong links one stands that two logins have refuted. A stranger has a login less often than a partner. */
export function wrongLinksPerRefutation(loginShare: number = 1): number {
  return loginShare > NEARLY_ALL ? 1 : 1 / loginShare;
}

/** What a pair teaches, and for how many pairs it stands. */
export interface Lesson {
  label: Label;
  weight: number;
}

/** What share of a cookie's labelled partners, and of labelled strangers, can be among its candidates. */
export interface Seen {
  partners: number;
  strangers: number;
}

/**
 * How logins cover a pool, and so what a pair says about the truth when one of its cookies has a login.
 * Training, calibration and every measure of quality read labels through this.
 */
export class Coverage {
  readonly isSparse: boolean;
  /** The share of the site's anonymous cookies whose owner logs in on some cookie. */
  readonly members: number;
  private readonly share: number;

  constructor(
    private readonly rates: LoginRates,
    private readonly site: Site,
    private readonly loginShare: number,
  ) {
    this.share = 1 / wrongLinksPerRefutation(site.shareInPool(loginShare));
    this.isSparse = this.share < SPARSE;
    this.members = Math.min(1, Math.max(0.01, (loginShare - site.labelled) / (1.0001 - site.labelled)));
  }

  /** The chance that such a cookie has a login, if its owner ever logs in. */
  of(cookie: CookieLife): number {
    return Math.min(MOST_COVERAGE, this.site.coverageInPool(this.rates.of(cookie), this.loginShare));
  }

  /** For how many cookies of its kind a labelled one stands. Quiet ones are seldom labelled. */
  weightOf(cookie: CookieLife): number {
    return this.isSparse ? Math.min(MOST_WEIGHT, this.rates.overall / this.rates.of(cookie)) : 1;
  }

  /** The lesson of two cookies with logins. Where anonymous strangers are left out, these stand for them. */
  labelled(same: boolean): Lesson {
    return { label: same, weight: same || this.isSparse ? 1 : 1 / this.share };
  }

  /**
   * The lesson of a candidate without a login: the owner's other cookies mostly have one, so that speaks against
   * it.
   */
  anonymous(cookie: CookieLife, seen: Seen = { partners: 1, strangers: 1 }): Lesson | undefined {
    if (!this.isSparse) return undefined;
    const chanceOfNone = (rate: number, part: number): number => (1 - rate) / (1 - rate + rate * part);
    const ifPartner = chanceOfNone(this.of(cookie), seen.partners);
    const ifStranger = chanceOfNone(Math.min(MOST_COVERAGE, this.rates.of(cookie)), seen.strangers);
    return { label: Math.log(ifPartner / ifStranger), weight: 1 };
  }
}
