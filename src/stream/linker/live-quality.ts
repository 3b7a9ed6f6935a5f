import type { Cookies } from '../../linking/cookies.js';
import type { Changes, Pair } from '../../linking/decisions.js';
import type { LoginShare } from '../../linking/login-share.js';
import { isOverused } from '../../linking/logins.js';
import { append } from '../../support/append.js';
import { Ints } from '../../support/flat/columns.js';
import { LINK_KINDS, type LinkKind, type LivePrecision, livePrecision, type Test } from './live-precision.js';

export const LIVE_OUTCOMES = ['confirmed', 'refuted', 'missed'] as const;
export type LiveCounts = Record<(typeof LIVE_OUTCOMES)[number], number>;

export interface Live {
  /** The pairs marked since the last time. */
  counts: LiveCounts;
  precision: LivePrecision;
}

/** Of each kind, the latest. */
const MOST_TESTS = 2000;

function otherOf(pair: Pair, cookieId: string): string {
  return pair.cookieId === cookieId ? pair.matchedCookieId : pair.cookieId;
}

/** Marks the decisions that were made about an anonymous cookie, at the moment when it logs in. */
export class LiveQuality {
  private counts: LiveCounts = { confirmed: 0, refuted: 0, missed: 0 };
  private tests: Record<LinkKind, Test[]> = { with_login: [], anonymous: [] };
  /** For an anonymous cookie, those that were linked to it until they logged in. Its own login will test those links. */
  private readonly awaited = new Map<string, { cookieId: string; test: Test }[]>();
  /** The links that stand: in all, and by their newer cookie. */
  private readonly links: Record<LinkKind, number> = { with_login: 0, anonymous: 0 };
  private readonly linksByCookie = { with_login: new Ints(), anonymous: new Ints() };
  private readonly toRecount = new Set<string>();
  /** Logged in since the linker last decided, so their links were made without that login. */
  private readonly fresh = new Set<string>();

  constructor(
    private readonly maxCookies: number,
    /** The linker's. */
    private readonly cookies: Cookies,
    private readonly pairsOf: (cookieId: string) => readonly Pair[],
  ) {
    for (const cookie of cookies.all()) this.recount(cookies.idOf(cookie));
  }

  /** Call it before the linker hears of a cookie's new shortlist, with the login in it. */
  observe(cookieId: string, login: string | undefined): void {
    const cookie = this.cookies.find(cookieId);
    const before = this.cookies.logins.textOf(cookie);
    if (login !== undefined && before === undefined && this.cookies.isLinkable(cookie))
      this.mark(cookieId, login);
    if (before !== login || !this.cookies.isKnown(cookie)) this.forget(cookieId);
  }

  /** Call it before the linker hears of the removal. */
  forget(cookieId: string): void {
    this.touch(this.pairsOf(cookieId));
    this.setLinks(cookieId, { with_login: 0, anonymous: 0 });
    this.awaited.delete(cookieId);
  }

  /** What logins showed of one model's links says little of the next one's. */
  restartSample(): void {
    this.tests = { with_login: [], anonymous: [] };
    this.awaited.clear();
  }

  /** Call it with what the linker has just settled. */
  take({ matches, retractions }: Pick<Changes, 'matches' | 'retractions'>, loginShare?: LoginShare): Live {
    this.touch(matches);
    this.touch(retractions);
    this.fresh.clear();
    for (const cookieId of this.toRecount) this.recount(cookieId);
    this.toRecount.clear();
    const { counts } = this;
    this.counts = { confirmed: 0, refuted: 0, missed: 0 };
    const site = { loginShare, labelled: this.cookies.logins.holderCount / (this.cookies.size || 1) };
    return { counts, precision: livePrecision(this.links, this.tests, site) };
  }

  private loginOf(cookieId: string): string | undefined {
    return this.cookies.logins.textOf(this.cookies.find(cookieId));
  }

  /** A shared account proves nothing. */
  private isShared(login: string): boolean {
    return isOverused(this.cookies.livesOf(this.cookies.logins.find(login)), this.maxCookies);
  }

  private touch(pairs: readonly Pair[]): void {
    for (const { cookieId, matchedCookieId } of pairs) this.toRecount.add(cookieId).add(matchedCookieId);
  }

  /** By its traveller, since one login keeps the strangers who have another away from all its cookies. */
  private kindOf(cookieId: string): LinkKind {
    const cookieIds = [cookieId, ...this.pairsOf(cookieId).map((pair) => otherOf(pair, cookieId))];
    const hasLogin = cookieIds.some((id) => this.loginOf(id) !== undefined && !this.fresh.has(id));
    return hasLogin ? 'with_login' : 'anonymous';
  }

  private recount(cookieId: string): void {
    const own = { with_login: 0, anonymous: 0 };
    own[this.kindOf(cookieId)] = this.pairsOf(cookieId).filter(
      (pair) => pair.cookieId === cookieId && pair.basis === 'behaviour',
    ).length;
    this.setLinks(cookieId, own);
  }

  private setLinks(cookieId: string, own: Record<LinkKind, number>): void {
    const cookie = this.cookies.find(cookieId);
    for (const kind of LINK_KINDS) {
      this.links[kind] += own[kind] - this.linksByCookie[kind].get(cookie);
      this.linksByCookie[kind].set(cookie, own[kind]);
    }
  }

  private mark(cookieId: string, login: string): void {
    if (this.isShared(login)) return;
    this.fresh.add(cookieId);
    const kind = this.kindOf(cookieId);
    const test: Test = { links: 0, right: 0, wrong: 0 };
    let unfound = this.cookies.logins.count(this.cookies.logins.find(login));
    for (const pair of this.pairsOf(cookieId)) {
      const other = otherOf(pair, cookieId);
      const outcome = this.outcomeOf(login, other);
      if (outcome === 'right') unfound--;
      if (outcome && pair.source !== 'manual') this.counts[outcome === 'right' ? 'confirmed' : 'refuted']++;
      if (pair.basis !== 'behaviour' || this.fresh.has(other)) continue;
      if (kind === 'anonymous') append(this.awaited, other, { cookieId, test });
      else if (outcome) test[outcome]++;
      else continue;
      test.links++;
    }
    this.counts.missed += Math.max(0, unfound);
    if (test.links > 0 && this.tests[kind].push(test) > MOST_TESTS) this.tests[kind].shift();
    for (const earlier of this.awaited.get(cookieId) ?? []) {
      const outcome = this.outcomeOf(login, earlier.cookieId);
      if (outcome) earlier.test[outcome]++;
    }
  }

  /** What a link of this login to a cookie is, if the cookie's own login tells. */
  private outcomeOf(login: string, cookieId: string): 'right' | 'wrong' | undefined {
    const other = this.loginOf(cookieId);
    if (other === login) return 'right';
    return other === undefined || this.isShared(other) ? undefined : 'wrong';
  }
}
