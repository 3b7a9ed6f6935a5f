import type { Changes, Pair } from './decisions.js';

/** A smaller move of a probability is not worth an event. */
export const NOTABLE_MOVE = 0.02;

/** The pairs that subscribers have been told of. */
export class PublishedPairs {
  private readonly byCookie = new Map<string, Map<string, Pair>>();

  constructor(pairs: Iterable<Pair>) {
    for (const pair of pairs) this.set(pair);
  }

  of(cookieId: string): Pair[] {
    return [...(this.byCookie.get(cookieId)?.values() ?? [])];
  }

  between(cookieId: string, otherCookieId: string): Pair | undefined {
    return this.byCookie.get(cookieId)?.get(otherCookieId);
  }

  /** Records a pair that holds, and adds it to the changes if that is news. */
  affirm(pair: Pair, changes: Changes): void {
    const known = this.between(pair.cookieId, pair.matchedCookieId);
    if (
      known?.source === pair.source &&
      known.basis === pair.basis &&
      Math.abs(known.probability - pair.probability) < NOTABLE_MOVE
    )
      return;
    this.set(pair);
    changes.matches.push(pair);
  }

  /** Retracts the cookie's pairs with all but its companions. */
  retractOutside(cookieId: string, companions: readonly string[], changes: Changes): void {
    this.byCookie.get(cookieId)?.forEach((pair, otherId) => {
      if (companions.includes(otherId)) return;
      this.delete(cookieId, otherId);
      this.delete(otherId, cookieId);
      changes.retractions.push(pair);
    });
  }

  private set(pair: Pair): void {
    const ends = [pair.cookieId, pair.matchedCookieId];
    ends.forEach((cookieId, side) => {
      this.byCookie.set(
        cookieId,
        (this.byCookie.get(cookieId) ?? new Map<string, Pair>()).set(ends[1 - side], pair),
      );
    });
  }

  private delete(cookieId: string, otherId: string): void {
    const pairs = this.byCookie.get(cookieId);
    pairs?.delete(otherId);
    if (pairs?.size === 0) this.byCookie.delete(cookieId);
  }
}
