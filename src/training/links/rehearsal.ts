import { append } from '../../support/append.js';
import { unitHash } from '../../support/hash.js';
import { type Aged, oldestByLogin, placeOf } from '../../index/people.js';
import type { Shortlist } from '../../scoring/scorer.js';
import { Coverage, type Lesson, type Seen } from '../pairs/coverage.js';
import { LoginRates } from '../pairs/login-rates.js';
import {
  estimateLoginShare,
  type Kept,
  type LoginShare,
  type Sighting,
  Site,
} from '../../linking/login-share.js';
import { type Range, within } from '../../support/ml/committee.js';
import type { Cookie } from '../../linking/cookies.js';
import { CandidateGraph } from '../../linking/graph.js';
import { type Prior, priorOf, sizeOddsOf } from '../../linking/people/prior.js';

const RANDOM_SHARE = 0.3;
const PARTS_OF_PEOPLE = 3;

export interface RehearsalOptions {
  maxTravellerCookies: number;
  loginShare?: number;
  kept?: Kept;
  identifierTypes?: string[];
}

/** What all rounds know of the people who log in. */
interface Cast {
  coverage: Coverage;
  /** By cookie. */
  shortlists: readonly Shortlist[];
  byLogin: ReadonlyMap<string, Cookie[]>;
  placeOf(login: string, lot?: string): number;
}

/** Some labelled cookies pose as anonymous, and their logins are the answers. */
export class Round {
  readonly hidden: ReadonlyMap<Cookie, string>;

  constructor(
    cookies: Cookie[],
    private readonly cast: Cast,
    /** For how many anonymous cookies of the pool each hidden one stands, against those of other rounds. */
    private readonly weight: number,
    /** The chance that a labelled cookie is hidden, if it is a hidden one's partner, and if not. */
    private readonly hides: Seen,
  ) {
    this.hidden = new Map(cookies.map((cookie) => [cookie, cast.shortlists[cookie].login ?? '']));
  }

  /** The place of a hidden cookie's owner. */
  personOf(cookie: Cookie): number {
    return this.cast.placeOf(this.hidden.get(cookie) ?? '');
  }

  /** The other cookies of a hidden one's login, hidden or not. */
  partnersOf(cookie: Cookie): Cookie[] {
    return this.cast.byLogin.get(this.hidden.get(cookie) ?? '')?.filter((other) => other !== cookie) ?? [];
  }

  /** What a hidden cookie's pair with another weighs among the true pairs, or 0 unless logins show it to be one. */
  truePair(cookie: Cookie, other: Cookie): number {
    if (this.cast.shortlists[other].login !== this.hidden.get(cookie)) return 0;
    return this.weightOf(cookie, other) * (this.hidden.has(other) ? this.likeAnonymous(other) : 1);
  }

  /** What it teaches if a hidden cookie is paired with another. */
  lessonOn(cookie: Cookie, other: Cookie): Lesson | undefined {
    const { coverage, shortlists } = this.cast;
    const { login } = shortlists[other];
    const lesson =
      login === undefined
        ? coverage.anonymous(shortlists[other], this.hides)
        : coverage.labelled(login === this.hidden.get(cookie));
    return lesson && { label: lesson.label, weight: lesson.weight * this.weightOf(cookie, other) };
  }

  /** Two anonymous cookies are met from both sides. */
  private weightOf(cookie: Cookie, other: Cookie): number {
    const isAnonymous = this.hidden.has(other) || this.cast.shortlists[other].login === undefined;
    return (this.weight * this.likeAnonymous(cookie)) / (isAnonymous ? 2 : 1);
  }

  private likeAnonymous(cookie: Cookie): number {
    return this.cast.coverage.weightOf(this.cast.shortlists[cookie]);
  }
}

/**
 * Rehearses live use on labelled cookies. Each round hides some logins, so that linking meets what it will meet
 * in use: anonymous cookies among known travellers and all the other anonymous cookies of the pool.
 */
export class Rehearsal {
  readonly graph: CandidateGraph;
  readonly loginShare: LoginShare;
  readonly coverage: Coverage;
  readonly prior: Prior;
  readonly shortlists: Shortlist[] = [];
  readonly byLogin = new Map<string, Cookie[]>();
  private readonly rounds: Round[];
  private readonly oldest: ReadonlyMap<string, Aged>;

  /**
   * Only the scores of `unseen` people may be used to tell how many log in. Only the logins of `searched` people are
   * hidden, as the others' cookies may have no candidates of their own.
   */
  constructor(
    shortlists: Iterable<Shortlist>,
    readonly options: RehearsalOptions,
    unseen: Range,
    searched: Range = [0, 1],
  ) {
    const graph = (this.graph = new CandidateGraph(options.maxTravellerCookies));
    const { cookies } = graph;
    const given = [...shortlists];
    for (const shortlist of given) this.shortlists[cookies.ensure(shortlist.cookieId)] = shortlist;
    this.shortlists.forEach((shortlist, cookie) => graph.replace(cookie, shortlist));
    graph.screenCookies();
    const linkable = [...cookies.all()].filter(cookies.isLinkable);
    const labelled = linkable.filter((cookie) => graph.knownLogin(cookie) !== 0).sort(cookies.byAge);
    const anonymous = linkable.filter((cookie) => cookies.logins.of(cookie) === 0);
    const lives = (some: Cookie[]): Shortlist[] => some.map((cookie) => this.shortlists[cookie]);
    const loginOf = (cookie: Cookie): string => this.shortlists[cookie].login ?? '';
    this.oldest = oldestByLogin(given);
    const rates = new LoginRates(lives(labelled), lives(anonymous));
    const site = new Site(rates.overall, options.kept);
    const witnesses = labelled.filter((cookie) => within(this.placeOf(loginOf(cookie)), unseen));
    this.loginShare = estimateLoginShare(this.sightingsOf(witnesses, rates), site, options.loginShare);
    this.coverage = new Coverage(rates, site, this.loginShare.estimate);
    for (const cookie of labelled) append(this.byLogin, loginOf(cookie), cookie);
    // One member with hundreds of cookies must not speak for all.
    const sizes = Array.from(this.byLogin.values(), ({ length }) =>
      Math.min(length, options.maxTravellerCookies),
    );
    const partners = sizes.reduce((sum, size) => sum + size * (size - 1), 0) / Math.max(1, labelled.length);
    this.prior = priorOf(partners, site.labelled, this.loginShare.estimate, sizeOddsOf(sizes));
    this.rounds = planRounds(
      labelled.filter((cookie) => within(this.placeOf(loginOf(cookie)), searched)),
      this,
      searched[1] - searched[0],
    );
  }

  /** The place of the person who has a login of the graph. */
  placeOf(login: string, lot?: string): number {
    return placeOf(this.oldest.get(login) as Aged, lot);
  }

  /** Plays every round, with the hidden cookies of the given people as its players. */
  play(people: Range, visit: (players: Cookie[], round: Round) => void): void {
    const { logins } = this.graph.cookies;
    for (const round of this.rounds) {
      for (const cookie of round.hidden.keys()) logins.setOne(cookie, undefined);
      visit(
        [...round.hidden.keys()].filter((cookie) => within(round.personOf(cookie), people)),
        round,
      );
      round.hidden.forEach((login, cookie) => logins.setOne(cookie, login));
    }
  }

  /** From their own lists alone, since others' searches do not find them all alike. */
  private sightingsOf(witnesses: Cookie[], rates: LoginRates): Sighting[] {
    return witnesses.flatMap((cookie) =>
      this.graph.edges(cookie).flatMap(({ other }): Sighting[] => {
        const score = this.graph.cookies.scoreFrom(cookie, other);
        const [{ cookieId, login = '' }, seen] = [this.shortlists[cookie], this.shortlists[other]];
        if (score === 0 || (seen.login !== undefined && this.graph.knownLogin(other) === 0)) return [];
        const same = seen.login === undefined ? undefined : seen.login === login;
        return [{ cookieId, login, score, rate: rates.of(seen), same }];
      }),
    );
  }
}

/** `labelled` are the cookies that may be hidden, and `share` is theirs of all that have a login. */
function planRounds(labelled: Cookie[], cast: Cast, share: number): Round[] {
  const { coverage, shortlists } = cast;
  const alike = { partners: RANDOM_SHARE, strangers: share * RANDOM_SHARE };
  const drawn = labelled.filter((cookie) => unitHash(shortlists[cookie].cookieId) < RANDOM_SHARE);
  if (coverage.isSparse) {
    // Most anonymous cookies belong to people who never log in, so all cookies of a person are hidden together.
    const whole = Array.from({ length: PARTS_OF_PEOPLE }, (_, part) => {
      const cookies = labelled.filter(
        (cookie) =>
          Math.floor(PARTS_OF_PEOPLE * cast.placeOf(shortlists[cookie].login ?? '', 'part')) === part,
      );
      return new Round(cookies, cast, 1 - coverage.members, {
        partners: 1,
        strangers: share / PARTS_OF_PEOPLE,
      });
    });
    return [...whole, new Round(drawn, cast, coverage.members / RANDOM_SHARE, alike)];
  }
  // Most new cookies come after the known ones, some long after. The start of the timeline is the mirror of that.
  const [third, half] = [0.3, 0.5].map((part) => Math.ceil(labelled.length * part));
  return [labelled.slice(-third), labelled.slice(-half), labelled.slice(0, third), drawn].map(
    (cookies) => new Round(cookies, cast, 1, alike),
  );
}
