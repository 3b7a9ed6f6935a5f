// The chance that two groups of cookies are one person. It reads only their own edges, so a change stays local.
import { sigmoid } from '../../support/ml/forest.js';
import type { Cookie, Group } from '../cookies.js';
import type { CandidateGraph, Edge } from '../graph.js';
import { type Calibration, cookiesPerPerson, type Prior, sizeOddsAt, UNCALIBRATED } from './prior.js';
import { GroupEdges, oddsOf } from './group-edges.js';

/** Behaviour is never certain. */
const MOST_PROBABILITY = 0.9999;
/** Groups are tried against each other only across one of an anonymous cookie's best edges. */
const LEADING_EDGES = 8;
/**
 * Nor unless that edge, or its two known groups, reach this share of the threshold, or the lesser share across a
 * cookie's very best edge. So few edges join strangers that a change regroups only a few cookies.
 */
const REACH = { leading: 0.6, best: 0.1 };
const MOST_CACHED = 20_000;

/** The parts of a merge's log-odds, before calibration. */
export interface Terms {
  /** The mean odds of the pairs across. */
  evidence: number;
  /** What the prior adds to the odds that the pairs' scores began from. */
  prior: number;
  /** What the groups' other candidates take away. It is never positive. */
  rivals: number;
  /** The logarithm of the number of pairs across. */
  pairs: number;
  /** 1 if either group has a login. */
  login: number;
}

/** The paper's methods have no prior. */
export interface PeopleModel {
  prior?: Prior;
  calibration?: Calibration;
}

export function logOddsOf(terms: Terms, weights: Calibration): number {
  return (
    (weights.trust ?? 1) *
    (terms.prior +
      weights.shift +
      weights.login * terms.login +
      weights.evidence * terms.evidence +
      weights.pairs * terms.pairs +
      weights.rivals * terms.rivals)
  );
}

/** How many of a cookie's leading edges have a higher score. */
function placeAmong(edges: readonly Edge[], score: number): number {
  let place = 0;
  while (place < LEADING_EDGES && place < edges.length && edges[place].score > score) place++;
  return place;
}

/** Call `forget` whenever the graph has changed. */
export class Judge {
  private readonly prior: Prior | undefined;
  private readonly calibration: Calibration;
  private readonly logLift: number = 0;
  private readonly edges = new Map<Group, GroupEdges>();
  private readonly known = new Map<number, Group>();

  /** `shareHeld` is the share of people's cookies that the pool holds, against the pool that the model knew. */
  constructor(
    private readonly graph: CandidateGraph,
    { prior, calibration = UNCALIBRATED }: PeopleModel,
    shareHeld: number = 1,
  ) {
    this.prior = prior;
    this.calibration = calibration;
    if (prior === undefined) return;
    // A lack of rivals speaks for a pair only as far as they would be in the pool.
    const lift = cookiesPerPerson(prior) * Math.exp(calibration.shift);
    this.logLift = Math.log(Math.min(lift, 1 + (lift - 1) * shareHeld)) - calibration.shift;
  }

  forget(): void {
    if (this.edges.size > 0) this.edges.clear();
    if (this.known.size > 0) this.known.clear();
  }

  /** The cookies that are known to be one person with this one: those of its login, or itself alone. */
  knownGroupOf(cookie: Cookie): Group {
    const { cookies } = this.graph;
    const login = this.graph.knownLogin(cookie);
    const key = login === 0 ? cookie : -login;
    let group = this.known.get(key);
    if (group === undefined) {
      if (this.known.size >= MOST_CACHED) this.forget();
      this.known.set(
        key,
        (group = login === 0 ? [cookie] : cookies.logins.holdersOf(login).sort(cookies.byAge)),
      );
    }
    return group;
  }

  /** The cookies whose groups are worth trying against this one's at a threshold. The relation is symmetric. */
  likely(cookie: Cookie, threshold: number): Cookie[] {
    const own = this.knownGroupOf(cookie);
    const likely: Cookie[] = [];
    const edges = this.graph.edges(cookie);
    const isOpen = this.graph.isOpen(cookie);
    for (const { other, score } of edges) {
      const place = Math.min(
        isOpen ? placeAmong(edges, score) : Infinity,
        this.graph.isOpen(other) ? placeAmong(this.graph.edges(other), score) : Infinity,
      );
      if (place >= LEADING_EDGES) continue;
      const atLeast = threshold * (place === 0 ? REACH.best : REACH.leading);
      if (score >= threshold * REACH.leading || this.probability(own, this.knownGroupOf(other)) >= atLeast)
        likely.push(other);
    }
    return likely;
  }

  /** `faintScore` stands in where the groups have no edge. */
  probability(first: Group, second: Group, faintScore: number = 0): number {
    if (this.prior === undefined)
      return Math.min(MOST_PROBABILITY, this.meanScore(first, second) || faintScore);
    const terms = this.terms(first, second, faintScore);
    return terms ? Math.min(MOST_PROBABILITY, sigmoid(logOddsOf(terms, this.calibration))) : 0;
  }

  /** Undefined if nothing speaks for the two, or the model has no prior. */
  terms(first: Group, second: Group, faintScore: number = 0): Terms | undefined {
    // Always from the older side, so that even the rounding is the same from both.
    if (this.graph.cookies.byAge(first[0], second[0]) > 0) return this.terms(second, first, faintScore);
    const [own, theirs] = [this.edgesOf(first), this.edgesOf(second)];
    if (this.prior === undefined || (own.hasLogin && theirs.hasLogin)) return undefined;
    // A mean of roots, so that one strong pair among many absent ones can't chain two groups.
    let rootOdds = 0;
    for (const cookie of second) rootOdds += own.rootOddsOf(cookie) / second.length;
    const odds = rootOdds ** 2 || oddsOf(faintScore);
    if (odds === 0) return undefined;
    const login = Number(own.hasLogin || theirs.hasLogin);
    const { loginOdds } = this.prior;
    const sizeOdds = sizeOddsAt(this.prior, first.length) * sizeOddsAt(this.prior, second.length);
    return {
      evidence: Math.log(odds),
      prior: this.logLift + Math.log(sizeOdds * loginOdds ** login),
      rivals: -Math.log(
        (1 + rivalOdds(own, second, theirs, loginOdds)) * (1 + rivalOdds(theirs, first, own, loginOdds)),
      ),
      pairs: Math.log(first.length * second.length),
      login,
    };
  }

  /** The candidates of either group that take most from their odds, strongest first. */
  rivals(first: Group, second: Group): Edge[] {
    const [own, theirs] = [this.edgesOf(first), this.edgesOf(second)];
    const against = (edges: GroupEdges, others: GroupEdges): (Edge & { odds: number })[] =>
      edges.strongest.flatMap((place) => {
        const other = edges.others[place];
        if (first.includes(other) || second.includes(other)) return [];
        const odds = edges.oddsAt(place) * (1 - Math.sqrt(others.scoreOf(other)));
        return { other, score: edges.scoreOf(other), odds };
      });
    return [...against(own, theirs), ...against(theirs, own)]
      .sort((a, b) => b.odds - a.odds)
      .filter(({ other }, at, all) => all.findIndex((edge) => edge.other === other) === at);
  }

  private edgesOf(group: Group): GroupEdges {
    let edges = this.edges.get(group);
    if (edges === undefined) {
      if (this.edges.size >= MOST_CACHED) this.forget();
      this.edges.set(group, (edges = new GroupEdges(group, this.graph)));
    }
    return edges;
  }

  /** The paper knows no rivals: a pair's score stands as it is, and a login is as likely as its best cookie. */
  private meanScore(first: Group, second: Group): number {
    const { graph } = this;
    const [older, newer] = [first, second].sort((a, b) => graph.cookies.byAge(a[0], b[0]));
    const sumFrom = (group: Group, others: Group): number => {
      const known = others.filter((other) => !graph.isOpen(other)).length;
      let sum = 0;
      for (const cookie of group.filter((one) => graph.isOpen(one))) {
        const edges = graph.edges(cookie).filter(({ other }) => others.includes(other));
        sum += known * (edges.find(({ other }) => !graph.isOpen(other))?.score ?? 0);
        for (const { other, score } of edges) if (graph.isOpen(other)) sum += score / 2;
      }
      return sum;
    };
    return (sumFrom(older, newer) + sumFrom(newer, older)) / (first.length * second.length);
  }
}

/** The summed odds of a group's other candidates. One that is alike to the partner too is no rival, as far as it is. */
function rivalOdds(own: GroupEdges, partner: Group, theirs: GroupEdges, loginOdds: number): number {
  const weighted = (place: number): number => (own.hasLoginAt(place) ? loginOdds : 1) * own.oddsAt(place);
  let odds = own.anonymousOdds + loginOdds * own.loginOdds;
  for (const cookie of partner) {
    const place = own.placeOf(cookie);
    if (place >= 0) odds -= weighted(place);
  }
  for (const place of own.strongest) odds -= weighted(place) * Math.sqrt(theirs.scoreOf(own.others[place]));
  return Math.max(0, odds);
}
