import { SmallMap } from '../../support/small-map.js';
import { sameLoginChance } from './anonymous-rivals.js';
import { Claims, NO_CHANCES } from './claims.js';
import type { CandidateGraph, Cookie } from '../graph.js';
import type { Judge } from './judge.js';
import { BRIDGE } from './rivals.js';

/** The final probability of every plausible pair, kept up to date as the graph changes. */
export class Beliefs {
  readonly claims = new Claims();
  private readonly anonymous = new Map<Cookie, SmallMap<Cookie, number>>();

  constructor(
    private readonly graph: CandidateGraph,
    public judge: Judge,
  ) {}

  /**
   * Judges again all that can see a touched cookie. It returns those cookies, and the ones that were at least
   * this `likely` to be their partners before, whose travellers may have been shaped by them.
   */
  revise(touched: ReadonlySet<Cookie>, likely: number): Set<Cookie> {
    const { graph } = this;
    // A cookie's login chances read its own edges, and those of the anonymous cookies a bridge away.
    const reached = new Set(touched);
    for (const cookie of touched) {
      if (!graph.isOpen(cookie)) continue;
      for (const { other, score } of graph.edges(cookie))
        if (score >= BRIDGE && graph.isOpen(other)) reached.add(other);
    }
    const revised = new Set(touched);
    const former = new Set<Cookie>();
    for (const cookie of reached) {
      for (const other of this.suitors(cookie, likely)) former.add(other);
      if (this.judgeLogins(cookie)) revised.add(cookie);
    }
    for (const cookie of revised) this.clearAnonymous(cookie);
    for (const cookie of revised) this.judgeAnonymous(cookie);
    for (const cookie of former) revised.add(cookie);
    return revised;
  }

  /** Returns whether the cookie's chances changed. */
  judgeLogins(cookie: Cookie): boolean {
    const { graph, judge, claims } = this;
    return claims.set(cookie, graph.isOpen(cookie) ? judge.loginChances(graph, cookie) : NO_CHANCES);
  }

  /** Judges the cookie's pairs with other anonymous cookies, but for those judged already. Logins go first. */
  judgeAnonymous(cookie: Cookie, wanted: (other: Cookie) => boolean = () => true): void {
    const { graph, judge, claims } = this;
    if (!graph.isOpen(cookie)) return;
    const judged = this.anonymous.get(cookie);
    const unjudged = (other: Cookie): boolean => !judged?.has(other) && wanted(other);
    judge.anonymousChances(graph, cookie, claims, unjudged).forEach((chance, other) => {
      this.setAnonymous(cookie, other, chance);
      this.setAnonymous(other, cookie, chance);
    });
  }

  /** Forgets all that was judged of a cookie. */
  drop(cookie: Cookie): void {
    this.claims.set(cookie, NO_CHANCES);
    this.clearAnonymous(cookie);
  }

  /** Undefined if nothing connects the two. */
  probability(a: Cookie, b: Cookie): number | undefined {
    const first = this.graph.knownLogin(a);
    const second = this.graph.knownLogin(b);
    if (first !== undefined && second !== undefined) return Number(first === second);
    if (first !== undefined) return this.claims.of(b).get(first);
    if (second !== undefined) return this.claims.of(a).get(second);
    return (
      this.anonymous.get(a)?.get(b) ?? (sameLoginChance(this.claims.of(a), this.claims.of(b)) || undefined)
    );
  }

  /** The cookies judged against this one with at least the given probability. The relation is symmetric. */
  likely(cookie: Cookie, atLeast: number): Cookie[] {
    const login = this.graph.knownLogin(cookie);
    return login === undefined ? this.suitors(cookie, atLeast) : this.claims.on(login, atLeast);
  }

  /** `likely`, for a cookie that was anonymous when it was last judged. */
  private suitors(cookie: Cookie, atLeast: number): Cookie[] {
    const found: Cookie[] = [];
    this.claims.of(cookie).forEach((chance, claimed) => {
      if (chance >= atLeast) found.push(...this.graph.withLogin(claimed));
    });
    this.anonymous.get(cookie)?.forEach((chance, other) => {
      if (chance >= atLeast) found.push(other);
    });
    return found;
  }

  private setAnonymous(cookie: Cookie, other: Cookie, chance: number): void {
    if (!this.anonymous.get(cookie)?.set(other, chance))
      this.anonymous.set(cookie, new SmallMap<Cookie, number>().set(other, chance));
  }

  private clearAnonymous(cookie: Cookie): void {
    for (const other of this.anonymous.get(cookie)?.keys() ?? []) this.anonymous.get(other)?.delete(cookie);
    this.anonymous.delete(cookie);
  }
}
