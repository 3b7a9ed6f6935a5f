import type { Correction } from './decisions.js';

/** The latest ruling on each pair, by cookie id, so that it can come before the cookies do. */
export class Corrections {
  private readonly rulings = new Map<string, Map<string, Correction['kind']>>();

  set({ kind, cookieId, otherCookieId }: Correction): void {
    if (cookieId === otherCookieId) return;
    for (const [from, to] of [
      [cookieId, otherCookieId],
      [otherCookieId, cookieId],
    ]) {
      this.rulings.set(from, (this.rulings.get(from) ?? new Map<string, Correction['kind']>()).set(to, kind));
    }
  }

  between(cookieId: string, otherCookieId: string): Correction['kind'] | undefined {
    return this.rulings.get(cookieId)?.get(otherCookieId);
  }

  of(cookieId: string, kind: Correction['kind']): string[] {
    const rulings = this.rulings.get(cookieId);
    return rulings ? [...rulings.keys()].filter((other) => rulings.get(other) === kind) : [];
  }
}
