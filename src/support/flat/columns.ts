// A number for each of very many rows. Pages are made when first written to, and are never copied.

const PAGE_BITS = 12;
const IN_PAGE = (1 << PAGE_BITS) - 1;

/** Whole numbers of 32 bits. A row that was never set holds 0. */
export class Ints {
  private readonly pages: Int32Array[] = [];

  get(row: number): number {
    const page = row >> PAGE_BITS;
    return page < this.pages.length ? this.pages[page][row & IN_PAGE] : 0;
  }

  set(row: number, value: number): void {
    const page = row >> PAGE_BITS;
    if (page >= this.pages.length && value === 0) return;
    while (page >= this.pages.length) this.pages.push(new Int32Array(IN_PAGE + 1));
    this.pages[page][row & IN_PAGE] = value;
  }
}

/** The same for any numbers. The two share no code, since reads are several times slower where they meet both kinds. */
export class Floats {
  private readonly pages: Float64Array[] = [];

  get(row: number): number {
    const page = row >> PAGE_BITS;
    return page < this.pages.length ? this.pages[page][row & IN_PAGE] : 0;
  }

  set(row: number, value: number): void {
    const page = row >> PAGE_BITS;
    while (page >= this.pages.length) this.pages.push(new Float64Array(IN_PAGE + 1));
    this.pages[page][row & IN_PAGE] = value;
  }
}

/** Gives out rows from 1 up, so that 0 can mean none, and gives out again those that come back. */
export class Rows {
  /** One past the highest so far. */
  end: number = 1;
  private readonly free: number[] = [];

  get size(): number {
    return this.end - 1 - this.free.length;
  }

  take(): number {
    return this.free.pop() ?? this.end++;
  }

  giveBack(row: number): void {
    this.free.push(row);
  }
}

/** A yes or no for each row. */
export class Bits {
  private readonly words = new Ints();

  has(row: number): boolean {
    return (this.words.get(row >> 5) & (1 << row)) !== 0;
  }

  set(row: number, value: boolean): void {
    const word = this.words.get(row >> 5);
    this.words.set(row >> 5, value ? word | (1 << row) : word & ~(1 << row));
  }
}

/** A set of rows, in the order in which they were added. */
export class RowSet {
  private readonly bits = new Bits();
  private rows: number[] = [];

  has(row: number): boolean {
    return this.bits.has(row);
  }

  add(row: number): void {
    if (this.has(row)) return;
    this.bits.set(row, true);
    this.rows.push(row);
  }

  /** Rows that are added meanwhile are visited too. */
  [Symbol.iterator](): Iterator<number> {
    return this.rows.values();
  }

  /** Empties it, and returns what it held. */
  take(): number[] {
    const { rows } = this;
    for (const row of rows) this.bits.set(row, false);
    this.rows = [];
    return rows;
  }
}
