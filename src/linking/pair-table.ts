import { Ints, Rows } from '../support/flat/columns.js';
import { IntLists } from '../support/flat/int-lists.js';
import { type Cookie, PARTS } from './cookies.js';
import { BASES, type Pair, SOURCES } from './decisions.js';

/** A pair, with its cookies as numbers. */
export interface Link extends Omit<Pair, 'cookieId' | 'matchedCookieId'> {
  newer: Cookie;
  older: Cookie;
}

export function pairOf(
  { newer, older, probability, source, basis }: Link,
  idOf: (cookie: Cookie) => string,
): Pair {
  return { cookieId: idOf(newer), matchedCookieId: idOf(older), probability, source, basis };
}

/** Very many links in flat arrays, each in a row. The row 0 stands for none. */
export class PairTable {
  private readonly rows = new Rows();
  private readonly newers = new Ints();
  private readonly olders = new Ints();
  private readonly probabilities = new Ints();
  private readonly reasons = new Ints();
  private readonly byCookie = new IntLists();

  *all(): Generator<number> {
    for (let row = 1; row < this.rows.end; row++) if (this.newers.get(row) !== 0) yield row;
  }

  rowsOf(cookie: Cookie): number[] {
    return this.byCookie.of(cookie);
  }

  /** The cookie at a row's other end. */
  otherIn(row: number, cookie: Cookie): Cookie {
    return this.newers.get(row) ^ this.olders.get(row) ^ cookie;
  }

  between(a: Cookie, b: Cookie): number {
    if (this.byCookie.length(a) > this.byCookie.length(b)) return this.between(b, a);
    return this.rowsOf(a).find((row) => this.otherIn(row, a) === b) ?? 0;
  }

  get(row: number): Link {
    const reason = this.reasons.get(row);
    return {
      newer: this.newers.get(row),
      older: this.olders.get(row),
      probability: this.probabilities.get(row) / PARTS,
      source: SOURCES[reason % SOURCES.length],
      basis: BASES[Math.floor(reason / SOURCES.length)],
    };
  }

  /** `row` is the one that these cookies have, if any. Returns the one that they have now. */
  set(row: number, { newer, older, probability, source, basis }: Link): number {
    if (row === 0) {
      row = this.rows.take();
      this.byCookie.push(newer, row);
      this.byCookie.push(older, row);
    }
    this.newers.set(row, newer);
    this.olders.set(row, older);
    this.probabilities.set(row, Math.round(probability * PARTS));
    this.reasons.set(row, BASES.indexOf(basis) * SOURCES.length + SOURCES.indexOf(source));
    return row;
  }

  delete(row: number): void {
    this.byCookie.drop(this.newers.get(row), row);
    this.byCookie.drop(this.olders.get(row), row);
    this.newers.set(row, 0);
    this.rows.giveBack(row);
  }
}
