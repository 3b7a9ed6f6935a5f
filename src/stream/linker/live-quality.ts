import type { Pair } from '../../linking/decisions.js';

export const LIVE_OUTCOMES = ['confirmed', 'refuted', 'missed'] as const;
export type LiveCounts = Record<(typeof LIVE_OUTCOMES)[number], number>;

/** Counts an anonymous cookie's pairs as right or wrong, by a login that `others` cookies had already. */
export function markSignIn(
  counts: LiveCounts,
  { cookieId, login, others }: { cookieId: string; login: string; others: number },
  pairs: readonly Pair[],
  loginOf: (cookieId: string) => string | undefined,
): void {
  let unfound = others;
  for (const pair of pairs) {
    const otherLogin = loginOf(pair.cookieId === cookieId ? pair.matchedCookieId : pair.cookieId);
    if (otherLogin === login) unfound--;
    if (otherLogin === undefined || pair.source === 'manual') continue;
    counts[otherLogin === login ? 'confirmed' : 'refuted']++;
  }
  counts.missed += Math.max(0, unfound);
}

/** Marks the decisions that were made about an anonymous cookie, at the moment when it logs in. */
export class LiveQuality {
  /** Null for a cookie that is known and anonymous. */
  private readonly logins = new Map<string, string | null>();
  private readonly cookiesByLogin = new Map<string, number>();
  private counts: LiveCounts = { confirmed: 0, refuted: 0, missed: 0 };

  /** A login on more cookies than `maxCookies` is a shared account, and proves nothing. */
  constructor(private readonly maxCookies: number) {}

  /** Call it before the linker hears of the login. */
  observe(cookieId: string, login: string | undefined, pairsOf: (cookieId: string) => Pair[]): void {
    if (login !== undefined && this.logins.get(cookieId) === null)
      this.mark(cookieId, login, pairsOf(cookieId));
    this.remove(cookieId);
    this.logins.set(cookieId, login ?? null);
    if (login !== undefined) this.cookiesByLogin.set(login, (this.cookiesByLogin.get(login) ?? 0) + 1);
  }

  remove(cookieId: string): void {
    const login = this.logins.get(cookieId);
    this.logins.delete(cookieId);
    if (typeof login !== 'string') return;
    const left = (this.cookiesByLogin.get(login) ?? 0) - 1;
    if (left > 0) this.cookiesByLogin.set(login, left);
    else this.cookiesByLogin.delete(login);
  }

  /** The pairs marked since the last call. */
  take(): LiveCounts {
    const { counts } = this;
    this.counts = { confirmed: 0, refuted: 0, missed: 0 };
    return counts;
  }

  private mark(cookieId: string, login: string, pairs: Pair[]): void {
    const others = this.cookiesByLogin.get(login) ?? 0;
    if (others <= this.maxCookies)
      markSignIn(this.counts, { cookieId, login, others }, pairs, (id) => this.logins.get(id) ?? undefined);
  }
}
