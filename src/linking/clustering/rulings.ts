import type { Ruling } from '../../matching/ruling.js';

/** The latest ruling on each pair, by cookie id, so that it can come before the cookies do. */
export class Rulings {
  private readonly rulings = new Map<string, Map<string, Ruling['kind']>>();

  set({ kind, cookieId, otherCookieId }: Ruling): void {
    if (cookieId === otherCookieId) return;
    for (const [from, to] of [
      [cookieId, otherCookieId],
      [otherCookieId, cookieId],
    ]) {
      this.rulings.set(from, (this.rulings.get(from) ?? new Map<string, Ruling['kind']>()).set(to, kind));
    }
  }

  between(cookieId: string, otherCookieId: string): Ruling['kind'] | undefined {
    return this.rulings.get(cookieId)?.get(otherCookieId);
  }

  of(cookieId: string, kind: Ruling['kind']): string[] {
    const rulings = this.rulings.get(cookieId);
    return rulings ? [...rulings.keys()].filter((other) => rulings.get(other) === kind) : [];
  }
}
