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
import { byAge, CandidateGraph, type Cookie } from '../../linking/graph.js';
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
    this.hidden = new Map(cookies.map((cookie) => [cookie, cookie.login ?? '']));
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
    if ((other.login ?? this.hidden.get(other)) !== this.hidden.get(cookie)) return 0;
    return this.weightOf(cookie, other) * (other.login === undefined ? this.likeAnonymous(other) : 1);
  }

  /** What it teaches if a hidden cookie is paired with another. */
  lessonOn(cookie: Cookie, other: Cookie): Lesson | undefined {
    const { coverage } = this.cast;
    const login = other.login ?? this.hidden.get(other);
    const lesson =
      login === undefined
        ? other.shortlist && coverage.anonymous(other.shortlist, this.hides)
        : coverage.labelled(login === this.hidden.get(cookie));
    return lesson && { label: lesson.label, weight: lesson.weight * this.weightOf(cookie, other) };
  }

  /** Two anonymous cookies are met from both sides. */
  private weightOf(cookie: Cookie, other: Cookie): number {
    return (this.weight * this.likeAnonymous(cookie)) / (other.login === undefined ? 2 : 1);
  }

  private likeAnonymous({ shortlist }: Cookie): number {
    return shortlist ? this.cast.coverage.weightOf(shortlist) : 0;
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
  readonly byLogin = new Map<string, Cookie[]>();
  private readonly rounds: Round[];
  private readonly oldest: ReadonlyMap<string, Aged>;

  /** Only the scores of `unseen` people may be used to tell how many log in. */
  constructor(
    shortlists: Iterable<Shortlist>,
    readonly options: RehearsalOptions,
    unseen: Range,
  ) {
    const graph = (this.graph = new CandidateGraph(options.maxTravellerCookies));
    for (const shortlist of shortlists) graph.replace(graph.ensure(shortlist.cookieId), shortlist);
    graph.screenCookies();
    const linkable = [...graph.all()].filter((cookie) => cookie.linkable);
    const labelled = linkable.filter((cookie) => graph.knownLogin(cookie) !== undefined).sort(byAge);
    const anonymous = linkable.filter(({ login }) => login === undefined);
    const lives = (cookies: Cookie[]): Shortlist[] => cookies.flatMap(({ shortlist }) => shortlist ?? []);
    this.oldest = oldestByLogin(lives([...graph.all()]));
    const rates = new LoginRates(lives(labelled), lives(anonymous));
    const site = new Site(rates.overall, options.kept);
    const witnesses = labelled.filter(({ login = '' }) => within(this.placeOf(login), unseen));
    this.loginShare = estimateLoginShare(this.sightingsOf(witnesses, rates), site, options.loginShare);
    this.coverage = new Coverage(rates, site, this.loginShare.estimate);
    for (const cookie of labelled) append(this.byLogin, cookie.login ?? '', cookie);
    // One member with hundreds of cookies must not speak for all.
    const sizes = Array.from(this.byLogin.values(), ({ length }) =>
      Math.min(length, options.maxTravellerCookies),
    );
    const partners = sizes.reduce((sum, size) => sum + size * (size - 1), 0) / Math.max(1, labelled.length);
    this.prior = priorOf(partners, site.labelled, this.loginShare.estimate, sizeOddsOf(sizes));
    this.rounds = planRounds(labelled, this);
  }

  /** The place of the person who has a login of the graph. */
  placeOf(login: string, lot?: string): number {
    return placeOf(this.oldest.get(login) as Aged, lot);
  }

  /** Plays every round, with the hidden cookies of the given people as its players. */
  play(people: Range, visit: (players: Cookie[], round: Round) => void): void {
    const { graph } = this;
    for (const round of this.rounds) {
      for (const cookie of round.hidden.keys()) graph.setLogin(cookie, undefined);
      visit(
        [...round.hidden.keys()].filter((cookie) => within(round.personOf(cookie), people)),
        round,
      );
      round.hidden.forEach((login, cookie) => graph.setLogin(cookie, login));
    }
  }

  private sightingsOf(witnesses: Cookie[], rates: LoginRates): Sighting[] {
    return witnesses.flatMap((cookie) =>
      this.graph.edges(cookie).flatMap(({ other, score }): Sighting[] => {
        const login = this.graph.knownLogin(other);
        if (other.shortlist === undefined || login !== other.login) return [];
        const same = login === undefined ? undefined : login === cookie.login;
        return [
          { cookieId: cookie.id, login: cookie.login ?? '', score, rate: rates.of(other.shortlist), same },
        ];
      }),
    );
  }
}

function planRounds(labelled: Cookie[], cast: Cast): Round[] {
  const { coverage } = cast;
  const alike = { partners: RANDOM_SHARE, strangers: RANDOM_SHARE };
  const drawn = labelled.filter(({ id }) => unitHash(id) < RANDOM_SHARE);
  if (coverage.isSparse) {
    // Most anonymous cookies belong to people who never log in, so all cookies of a person are hidden together.
    const whole = Array.from({ length: PARTS_OF_PEOPLE }, (_, part) => {
      const cookies = labelled.filter(
        ({ login = '' }) => Math.floor(PARTS_OF_PEOPLE * cast.placeOf(login, 'part')) === part,
      );
      return new Round(cookies, cast, 1 - coverage.members, { partners: 1, strangers: 1 / PARTS_OF_PEOPLE });
    });
    return [...whole, new Round(drawn, cast, coverage.members / RANDOM_SHARE, alike)];
  }
  // Most new cookies come after the known ones, some long after. The start of the timeline is the mirror of that.
  const [third, half] = [0.3, 0.5].map((share) => Math.ceil(labelled.length * share));
  return [labelled.slice(-third), labelled.slice(-half), labelled.slice(0, third), drawn].map(
    (cookies) => new Round(cookies, cast, 1, alike),
  );
}
