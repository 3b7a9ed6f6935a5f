import type { CandidateGraph, Cookie } from './graph.js';
import type { Judge } from './judge.js';
import { type LoginChances, sameLoginChance } from './rivals.js';

const NO_CHANCES: LoginChances = new Map();

/** The final probability of every plausible pair, kept up to date as the graph changes. */
export class Beliefs {
  private readonly logins = new Map<Cookie, LoginChances>();
  /** The reverse of `logins`. */
  private readonly claimants = new Map<string, Set<Cookie>>();
  private readonly anonymous = new Map<Cookie, Map<Cookie, number>>();

  constructor(
    private readonly graph: CandidateGraph,
    public judge: Judge,
  ) {}

  /** Judges again all that can see a touched cookie, and returns those cookies. */
  revise(touched: ReadonlySet<Cookie>): Set<Cookie> {
    const { graph, judge } = this;
    const revised = new Set(touched);
    for (const cookie of touched) for (const { other } of graph.edges(cookie)) revised.add(other);
    // A login's size matters also to cookies that reach it only over a bridge.
    for (const cookie of touched) {
      if (cookie.login === undefined) continue;
      for (const { other } of graph.edges(cookie)) {
        if (graph.knownLogin(other) !== undefined || touched.has(other)) continue;
        for (const onward of graph.edges(other)) revised.add(onward.other);
      }
    }

    const open = (cookie: Cookie): boolean => cookie.linkable && graph.knownLogin(cookie) === undefined;
    for (const cookie of revised) {
      this.setLogins(cookie, open(cookie) ? judge.loginChances(graph, cookie) : NO_CHANCES);
      this.clearAnonymous(cookie);
    }
    const loginChancesOf = (cookie: Cookie): LoginChances => this.loginChances(cookie);
    for (const cookie of revised) {
      if (!open(cookie)) continue;
      const unjudged = (other: Cookie): boolean => !this.anonymous.get(cookie)?.has(other);
      judge.anonymousChances(graph, cookie, loginChancesOf, unjudged).forEach((chance, other) => {
        this.setAnonymous(cookie, other, chance);
        this.setAnonymous(other, cookie, chance);
      });
    }
    return revised;
  }

  /** Undefined if nothing connects the two. */
  probability(a: Cookie, b: Cookie): number | undefined {
    const first = this.graph.knownLogin(a);
    const second = this.graph.knownLogin(b);
    if (first !== undefined && second !== undefined) return Number(first === second);
    if (first !== undefined) return this.logins.get(b)?.get(first);
    if (second !== undefined) return this.logins.get(a)?.get(second);
    return (
      this.anonymous.get(a)?.get(b) ??
      (sameLoginChance(this.loginChances(a), this.loginChances(b)) || undefined)
    );
  }

  /** The cookies judged against this one with at least the given probability. The relation is symmetric. */
  likely(cookie: Cookie, atLeast: number): Cookie[] {
    const found: Cookie[] = [];
    const login = this.graph.knownLogin(cookie);
    if (login !== undefined) {
      for (const other of this.claimants.get(login) ?? []) {
        if ((this.logins.get(other)?.get(login) ?? 0) >= atLeast) found.push(other);
      }
    }
    this.logins.get(cookie)?.forEach((chance, claimed) => {
      if (chance >= atLeast) found.push(...this.graph.withLogin(claimed));
    });
    this.anonymous.get(cookie)?.forEach((chance, other) => {
      if (chance >= atLeast) found.push(other);
    });
    return found;
  }

  private loginChances(cookie: Cookie): LoginChances {
    return this.logins.get(cookie) ?? NO_CHANCES;
  }

  private setLogins(cookie: Cookie, chances: LoginChances): void {
    for (const login of this.loginChances(cookie).keys()) {
      const claimants = this.claimants.get(login);
      claimants?.delete(cookie);
      if (claimants?.size === 0) this.claimants.delete(login);
    }
    if (chances.size === 0) this.logins.delete(cookie);
    else this.logins.set(cookie, chances);
    for (const login of chances.keys()) {
      this.claimants.set(login, (this.claimants.get(login) ?? new Set<Cookie>()).add(cookie));
    }
  }

  private setAnonymous(cookie: Cookie, other: Cookie, chance: number): void {
    this.anonymous.set(cookie, (this.anonymous.get(cookie) ?? new Map<Cookie, number>()).set(other, chance));
  }

  private clearAnonymous(cookie: Cookie): void {
    for (const other of this.anonymous.get(cookie)?.keys() ?? []) this.anonymous.get(other)?.delete(cookie);
    this.anonymous.delete(cookie);
  }
}
