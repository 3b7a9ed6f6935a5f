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
import { Beliefs } from '../../linking/rescoring/beliefs.js';
import type { Judge } from '../../linking/rescoring/judge.js';

const RANDOM_SHARE = 0.3;
/** How often a cookie is hidden, on average, in the rounds that leave its owner's other logins. */
const TIMES_HIDDEN = 1.4;
const PARTS_OF_PEOPLE = 3;

export interface RehearsalOptions {
  maxTravellerCookies: number;
  loginShare?: number;
  kept?: Kept;
  identifierTypes?: string[];
}

/** Some labelled cookies pose as anonymous, and their logins are the answers. */
export class Round {
  readonly hidden: ReadonlyMap<Cookie, string>;

  constructor(
    cookies: Cookie[],
    private readonly coverage: Coverage,
    /** For how many anonymous cookies of the pool each hidden one stands, against those of other rounds. */
    private readonly weight: number,
    /** The chance that a labelled cookie like this one is hidden, if it is a hidden one's partner, and if not. */
    private readonly hides: (cookie: Cookie) => Seen,
  ) {
    this.hidden = new Map(cookies.map((cookie) => [cookie, cookie.login ?? '']));
  }

  weightOf({ shortlist }: Cookie): number {
    return this.weight * (shortlist ? this.coverage.weightOf(shortlist) : 0);
  }

  /** Whether pairs with this cookie teach anything. */
  teaches(other: Cookie): boolean {
    return this.hidden.has(other) || (this.coverage.isSparse && other.login === undefined);
  }

  /** What it teaches if a hidden cookie is said to belong to a login. */
  lessonOnLogin(cookie: Cookie, login: string): Lesson {
    const { label, weight } = this.coverage.labelled(login === this.hidden.get(cookie));
    return { label, weight: weight * this.weightOf(cookie) };
  }

  /** What it teaches if a hidden cookie is paired with another. Two anonymous cookies are met from both sides. */
  lessonOn(cookie: Cookie, other: Cookie): Lesson | undefined {
    if (other.login !== undefined) return this.lessonOnLogin(cookie, other.login);
    const login = this.hidden.get(other);
    const lesson =
      login === undefined
        ? other.shortlist && this.coverage.anonymous(other.shortlist, this.hides(other))
        : this.coverage.labelled(login === this.hidden.get(cookie));
    return lesson && { label: lesson.label, weight: (lesson.weight * this.weightOf(cookie)) / 2 };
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
  /** The weight of the rounds that stand for anonymous cookies whose owner logs in elsewhere. */
  readonly memberWeight: number;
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
    this.memberWeight = this.coverage.isSparse ? this.coverage.members / TIMES_HIDDEN : 1;
    this.rounds = planRounds(labelled, this.coverage, this.memberWeight, (login) =>
      this.placeOf(login, 'part'),
    );
  }

  /** The place of the person who has a login of the graph. */
  placeOf(login: string, lot?: string): number {
    return placeOf(this.oldest.get(login) as Aged, lot);
  }

  /**
   * Plays every round, with the hidden cookies of the given people as its players. With a judge, the beliefs
   * hold the login chances of the players and of the cookies around them.
   */
  play(
    people: Range,
    judge: Judge,
    visit: (players: Cookie[], round: Round, beliefs: Beliefs) => void,
  ): void {
    const { graph } = this;
    for (const round of this.rounds) {
      round.hidden.forEach((login, cookie) => {
        graph.setLogin(cookie, undefined);
        cookie.person = this.placeOf(login);
      });
      const players = [...round.hidden.keys()].filter(({ person }) => within(person, people));
      const beliefs = new Beliefs(graph, judge);
      const near = players.flatMap((cookie) => [cookie, ...graph.edges(cookie).map(({ other }) => other)]);
      for (const cookie of new Set(near)) if (round.teaches(cookie)) beliefs.judgeLogins(cookie);
      visit(players, round, beliefs);
      round.hidden.forEach((login, cookie) => {
        graph.setLogin(cookie, login);
        cookie.person = NaN;
      });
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

function planRounds(
  labelled: Cookie[],
  coverage: Coverage,
  weight: number,
  lotOf: (login: string) => number,
): Round[] {
  const [third, half] = [0.3, 0.5].map((share) => Math.ceil(labelled.length * share));
  const alike = (share: number): Seen => ({ partners: share, strangers: share });
  // Most new cookies come after the known ones, some long after. The start of the timeline is the mirror of that.
  const spells = [labelled.slice(-third), labelled.slice(-half), labelled.slice(0, third)].map((cookies) => {
    const [from, to] = [cookies.at(0), cookies.at(-1)].map((cookie) => cookie?.firstSeen ?? 0);
    const hides = ({ firstSeen }: Cookie): Seen => alike(Number(firstSeen >= from && firstSeen <= to));
    return new Round(cookies, coverage, weight, hides);
  });
  const drawn = labelled.filter(({ id }) => unitHash(id) < RANDOM_SHARE);
  const rounds = [...spells, new Round(drawn, coverage, weight, () => alike(RANDOM_SHARE))];
  // The rest belong to people who never log in, so all cookies of a person are hidden together.
  for (let part = 0; coverage.isSparse && part < PARTS_OF_PEOPLE; part++) {
    const cookies = labelled.filter(({ login = '' }) => Math.floor(PARTS_OF_PEOPLE * lotOf(login)) === part);
    const hides = (): Seen => ({ partners: 1, strangers: 1 / PARTS_OF_PEOPLE });
    rounds.push(new Round(cookies, coverage, 1 - coverage.members, hides));
  }
  return rounds;
}
