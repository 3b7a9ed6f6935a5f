import type { Cookie, Group } from '../cookies.js';
import type { CandidateGraph } from '../graph.js';

const MOST_STRONGEST = 32;
const MOST_ODDS = 10_000;
/** Most groups have no more edges than this, and are searched in order. */
const FEW = 24;
const [SCORE, ODDS, ROOT_ODDS, HAS_LOGIN, FIGURES] = [0, 1, 2, 3, 4];

export function oddsOf(score: number): number {
  return Math.min(MOST_ODDS, score / (1 - score));
}

/**
 * What the edges of a group say of each cookie outside it. Each figure is a mean over the group's cookies, and is 0 for
 * a cookie that they do not reach. Thousands of these are cached, so they hold a few arrays and no object for an edge.
 */
export class GroupEdges {
  readonly hasLogin: boolean;
  /** The places of the few that can matter most, best first. */
  readonly strongest: number[];
  /** The summed odds of the anonymous cookies, and of those with a login. */
  readonly anonymousOdds: number;
  readonly loginOdds: number;
  /** By place. */
  readonly others: Cookie[] = [];
  private readonly figures: number[] = [];
  private places: Map<Cookie, number> | undefined = undefined;

  constructor(group: Group, graph: CandidateGraph) {
    const { others, figures } = this;
    const { length } = group;
    const members = length > FEW ? new Set(group) : undefined;
    this.hasLogin = group.some((cookie) => graph.knownLogin(cookie) !== 0);
    for (const cookie of group) {
      for (const { other, score } of graph.edges(cookie)) {
        let place = this.placeOf(other);
        if (place < 0) {
          const hasLogin = graph.knownLogin(other) !== 0;
          // Two logins are two people, however alike.
          if ((this.hasLogin && hasLogin) || (members?.has(other) ?? group.includes(other))) continue;
          place = this.add(other, hasLogin);
        }
        const odds = oddsOf(score);
        figures[FIGURES * place + SCORE] += score / length;
        figures[FIGURES * place + ODDS] += odds / length;
        figures[FIGURES * place + ROOT_ODDS] += Math.sqrt(odds) / length;
      }
    }
    let anonymousOdds = 0;
    let loginOdds = 0;
    for (let place = 0; place < others.length; place++) {
      if (this.hasLoginAt(place)) loginOdds += this.oddsAt(place);
      else anonymousOdds += this.oddsAt(place);
    }
    this.anonymousOdds = anonymousOdds;
    this.loginOdds = loginOdds;
    this.strongest = others.map((_, place) => place);
    // A lone cookie's edges are in order already.
    if (length > 1) this.strongest.sort((a, b) => this.oddsAt(b) - this.oddsAt(a));
    if (others.length > MOST_STRONGEST) this.strongest.length = MOST_STRONGEST;
  }

  /** -1 if no edge leads to it. */
  placeOf(other: Cookie): number {
    return this.places ? (this.places.get(other) ?? -1) : this.others.indexOf(other);
  }

  scoreOf(other: Cookie): number {
    return this.figureOf(other, SCORE);
  }

  rootOddsOf(other: Cookie): number {
    return this.figureOf(other, ROOT_ODDS);
  }

  oddsAt(place: number): number {
    return this.figures[FIGURES * place + ODDS];
  }

  hasLoginAt(place: number): boolean {
    return this.figures[FIGURES * place + HAS_LOGIN] === 1;
  }

  private figureOf(other: Cookie, figure: number): number {
    const place = this.placeOf(other);
    return place < 0 ? 0 : this.figures[FIGURES * place + figure];
  }

  private add(other: Cookie, hasLogin: boolean): number {
    const place = this.others.push(other) - 1;
    this.figures.push(0, 0, 0, Number(hasLogin));
    if (place === FEW) this.places = new Map(this.others.map((one, at) => [one, at]));
    this.places?.set(other, place);
    return place;
  }
}
