import type { Cookie, Cookies } from '../cookies.js';
import type { Ruling } from '../ruling.js';

/** A ruling with its author and its time, in milliseconds since the epoch. Older stored rulings have no author. */
export interface SignedRuling extends Ruling {
  by?: string;
  at?: number;
}

/** The withdrawal of the ruling on a pair. */
export type Undo = Omit<Ruling, 'kind'> & { kind: 'undo' };

export type RulingChange = SignedRuling | Undo;

export function otherCookieOf({ cookieId, otherCookieId }: Ruling, own: string): string {
  return cookieId === own ? otherCookieId : cookieId;
}

/** The latest ruling on each pair, by cookie id, so that it can come before the cookies do. */
export class Rulings {
  private readonly byCookie = new Map<string, Map<string, SignedRuling>>();

  get isEmpty(): boolean {
    return this.byCookie.size === 0;
  }

  set(change: RulingChange): void {
    const { cookieId, otherCookieId } = change;
    if (cookieId === otherCookieId) return;
    for (const [from, to] of [
      [cookieId, otherCookieId],
      [otherCookieId, cookieId],
    ]) {
      const rulings = this.byCookie.get(from) ?? new Map<string, SignedRuling>();
      if (change.kind === 'undo') rulings.delete(to);
      else rulings.set(to, change);
      if (rulings.size > 0) this.byCookie.set(from, rulings);
      else this.byCookie.delete(from);
    }
  }

  /** Drops every ruling that names a cookie. */
  erase(cookieId: string): void {
    for (const ruling of this.list(cookieId)) this.set({ ...ruling, kind: 'undo' });
  }

  get(cookieId: string, otherCookieId: string): SignedRuling | undefined {
    return this.byCookie.get(cookieId)?.get(otherCookieId);
  }

  between(cookieId: string, otherCookieId: string): Ruling['kind'] | undefined {
    return this.get(cookieId, otherCookieId)?.kind;
  }

  /** Those that name a cookie or, without one, all. */
  list(cookieId?: string): SignedRuling[] {
    if (cookieId !== undefined) return [...(this.byCookie.get(cookieId)?.values() ?? [])];
    return [...new Set([...this.byCookie.values()].flatMap((rulings) => [...rulings.values()]))];
  }

  of(cookieId: string, kind: Ruling['kind']): string[] {
    const rulings = this.byCookie.get(cookieId);
    return rulings ? [...rulings.keys()].filter((other) => rulings.get(other)?.kind === kind) : [];
  }
}

/** The cookies that a ruling of one kind names together with this one. Those that are set aside are left out. */
export function ruledWith(
  cookie: Cookie,
  kind: Ruling['kind'],
  rulings: Rulings,
  cookies: Cookies,
): Cookie[] {
  if (!cookies.isLinkable(cookie)) return [];
  const numberOf = (cookieId: string): Cookie =>
    cookieId === cookies.guestId ? cookies.guest : cookies.find(cookieId);
  return rulings.of(cookies.idOf(cookie), kind).map(numberOf).filter(cookies.isLinkable);
}
