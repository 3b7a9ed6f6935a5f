import { SmallMap } from '../../support/small-map.js';
import type { Cookie } from '../graph.js';

/** The chance that an anonymous cookie belongs to each login. */
export type LoginChances = ReadonlyMap<string, number>;

export const NO_CHANCES: LoginChances = new Map();

/** Every anonymous cookie's login chances, by cookie and by login. */
export class Claims {
  private readonly byCookie = new Map<Cookie, LoginChances>();
  private readonly byLogin = new Map<string, SmallMap<Cookie, number>>();

  of(cookie: Cookie): LoginChances {
    return this.byCookie.get(cookie) ?? NO_CHANCES;
  }

  /** The cookies that belong to a login with at least the given chance. */
  on(login: string, atLeast: number): Cookie[] {
    const cookies: Cookie[] = [];
    this.byLogin.get(login)?.forEach((chance, cookie) => {
      if (chance >= atLeast) cookies.push(cookie);
    });
    return cookies;
  }

  /** Returns whether anything changed. */
  set(cookie: Cookie, chances: LoginChances): boolean {
    const before = this.of(cookie);
    if (before.size === chances.size && [...before].every(([login, chance]) => chances.get(login) === chance))
      return false;
    for (const login of before.keys()) {
      const claimants = this.byLogin.get(login);
      claimants?.delete(cookie);
      if (claimants?.size === 0) this.byLogin.delete(login);
    }
    if (chances.size === 0) this.byCookie.delete(cookie);
    else this.byCookie.set(cookie, chances);
    chances.forEach((chance, login) => {
      this.byLogin.set(
        login,
        (this.byLogin.get(login) ?? new SmallMap<Cookie, number>()).set(cookie, chance),
      );
    });
    return true;
  }
}
