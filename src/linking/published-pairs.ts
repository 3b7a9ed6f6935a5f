import { Lists } from '../support/lists.js';
import type { Changes, Pair } from './decisions.js';

/** A smaller move of a probability is not worth an event. */
export const NOTABLE_MOVE = 0.02;

function otherOf({ cookieId, matchedCookieId }: Pair, own: string): string {
  return cookieId === own ? matchedCookieId : cookieId;
}

/** The pairs that subscribers have been told of. */
export class PublishedPairs {
  private readonly byCookie = new Lists<string, Pair>();

  constructor(pairs: Iterable<Pair>) {
    for (const pair of pairs) this.set(pair);
  }

  of(cookieId: string): Pair[] {
    return [...this.byCookie.of(cookieId)];
  }

  between(cookieId: string, otherCookieId: string): Pair | undefined {
    return this.byCookie.of(cookieId).find((pair) => otherOf(pair, cookieId) === otherCookieId);
  }

  /** Records a pair that holds, and adds it to the changes if that is news. */
  affirm(pair: Pair, threshold: number, changes: Changes): void {
    const known = this.between(pair.cookieId, pair.matchedCookieId);
    if (
      known?.source === pair.source &&
      known.basis === pair.basis &&
      // What was published under a lower threshold must not stand below this one.
      (known.probability >= threshold || known.probability === pair.probability) &&
      Math.abs(known.probability - pair.probability) < NOTABLE_MOVE
    )
      return;
    this.set(pair);
    changes.matches.push(pair);
  }

  /** Retracts the cookie's pairs with all but its companions. */
  retractOutside(cookieId: string, companions: ReadonlySet<string>, changes: Changes): void {
    for (const pair of this.byCookie.of(cookieId)) {
      if (companions.has(otherOf(pair, cookieId))) continue;
      for (const id of [pair.cookieId, pair.matchedCookieId]) this.byCookie.drop(id, pair);
      changes.retractions.push(pair);
    }
  }

  private set(pair: Pair): void {
    const known = this.between(pair.cookieId, pair.matchedCookieId);
    for (const id of [pair.cookieId, pair.matchedCookieId]) this.byCookie.put(id, pair, known);
  }
}
