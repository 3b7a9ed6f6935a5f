import type { Changes, Pair } from '../../linking/decisions.js';
import type { LoginShare } from '../../linking/login-share.js';
import { isOverused, type Life } from '../../linking/logins.js';
import { append } from '../../support/append.js';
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
  /** Null for a cookie that is known and anonymous. */
  private readonly logins = new Map<string, string | null>();
  private readonly cookiesByLogin = new Map<string, Map<string, Life>>();
  private labelled = 0;
  private counts: LiveCounts = { confirmed: 0, refuted: 0, missed: 0 };
  private tests: Record<LinkKind, Test[]> = { with_login: [], anonymous: [] };
  /** For an anonymous cookie, those that were linked to it until they logged in. Its own login will test those links. */
  private readonly awaited = new Map<string, { cookieId: string; test: Test }[]>();
  /** The links that stand: in all, and by their newer cookie. */
  private readonly links: Record<LinkKind, number> = { with_login: 0, anonymous: 0 };
  private readonly linksByCookie = {
    with_login: new Map<string, number>(),
    anonymous: new Map<string, number>(),
  };
  private readonly toRecount = new Set<string>();
  /** Logged in since the linker last decided, so their links were made without that login. */
  private readonly fresh = new Set<string>();

  constructor(
    private readonly maxCookies: number,
    private readonly pairsOf: (cookieId: string) => readonly Pair[],
  ) {}

  /** Call it before the linker hears of the login. */
  observe({ cookieId, login, firstSeen, lastSeen }: Life & { cookieId: string; login?: string }): void {
    const before = this.logins.get(cookieId);
    if (login !== undefined && before === null) this.mark(cookieId, login);
    if (before !== (login ?? null)) this.remove(cookieId);
    this.logins.set(cookieId, login ?? null);
    if (login === undefined) return;
    if (before !== login) this.labelled++;
    const cookies = this.cookiesByLogin.get(login) ?? new Map<string, Life>();
    this.cookiesByLogin.set(login, cookies.set(cookieId, { firstSeen, lastSeen }));
  }

  /** Call it before the linker hears of the removal. */
  remove(cookieId: string): void {
    this.touch(this.pairsOf(cookieId));
    const login = this.loginOf(cookieId);
    this.logins.delete(cookieId);
    this.awaited.delete(cookieId);
    if (login === undefined) return;
    this.labelled--;
    const cookies = this.cookiesByLogin.get(login);
    if (cookies?.delete(cookieId) && cookies.size === 0) this.cookiesByLogin.delete(login);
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
    const site = { loginShare, labelled: this.labelled / (this.logins.size || 1) };
    return { counts, precision: livePrecision(this.links, this.tests, site) };
  }

  private loginOf(cookieId: string): string | undefined {
    return this.logins.get(cookieId) ?? undefined;
  }

  /** A shared account proves nothing. */
  private isShared(login: string): boolean {
    return isOverused(this.cookiesByLogin.get(login)?.values() ?? [], this.maxCookies);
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
    for (const kind of LINK_KINDS) {
      const byCookie = this.linksByCookie[kind];
      this.links[kind] += own[kind] - (byCookie.get(cookieId) ?? 0);
      if (own[kind] > 0) byCookie.set(cookieId, own[kind]);
      else byCookie.delete(cookieId);
    }
  }

  private mark(cookieId: string, login: string): void {
    if (this.isShared(login)) return;
    this.fresh.add(cookieId);
    const kind = this.kindOf(cookieId);
    const test: Test = { links: 0, right: 0, wrong: 0 };
    let unfound = this.cookiesByLogin.get(login)?.size ?? 0;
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
