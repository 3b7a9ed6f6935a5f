import type { Cookie, Cookies } from './cookies.js';
import type { Changes, Pair } from './decisions.js';
import { type Link, pairOf, PairTable } from './pair-table.js';

/** A smaller move of a probability is not worth an event. */
export const NOTABLE_MOVE = 0.02;

/** The pairs that subscribers have been told of. */
export class PublishedPairs {
  readonly table = new PairTable();

  constructor(private readonly cookies: Cookies) {}

  /** Takes in one that was published before. */
  recall(link: Link): void {
    this.table.set(this.table.between(link.newer, link.older), link);
  }

  of(cookie: Cookie): Pair[] {
    return this.table.rowsOf(cookie).map((row) => this.pairIn(row));
  }

  between(a: Cookie, b: Cookie): Pair | undefined {
    const row = this.table.between(a, b);
    return row === 0 ? undefined : this.pairIn(row);
  }

  pairIn(row: number): Pair {
    return pairOf(this.table.get(row), this.cookies.idOf);
  }

  /** Records a link that holds, and adds it to the changes if that is news. */
  affirm(link: Link, threshold: number, changes: Changes): void {
    const row = this.table.between(link.newer, link.older);
    const known = row === 0 ? undefined : this.table.get(row);
    if (
      known?.source === link.source &&
      known.basis === link.basis &&
      // What was published under a lower threshold must not stand below this one.
      (known.probability >= threshold || known.probability === link.probability) &&
      Math.abs(known.probability - link.probability) < NOTABLE_MOVE
    )
      return;
    this.table.set(row, link);
    changes.matches.push(pairOf(link, this.cookies.idOf));
  }

  /** Retracts the cookie's pairs with all but its companions. */
  retractOutside(cookie: Cookie, isCompanion: (other: Cookie) => boolean, changes: Changes): void {
    for (const row of this.table.rowsOf(cookie)) {
      if (isCompanion(this.table.otherIn(row, cookie))) continue;
      changes.retractions.push(this.pairIn(row));
      this.table.delete(row);
    }
  }
}
