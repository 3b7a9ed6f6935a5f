/** A fixed table from keys to whole numbers. It is asked about every key of every cookie, and a Map takes twice as long. */
export class KeyTable {
  /** An open hash table: a key, and its value plus one. */
  private readonly cells: Int32Array;
  private readonly mask: number;

  /** No value may be negative. Without `valueAt`, a key's value is its place in the list. */
  constructor(keys: readonly number[], valueAt: (at: number) => number = (at) => at) {
    this.mask = (2 << (32 - Math.clz32(keys.length))) - 1;
    this.cells = new Int32Array(2 * (this.mask + 1));
    keys.forEach((key, at) => this.cells.set([key, valueAt(at) + 1], this.cellOf(key)));
  }

  /** Below 0 for a key that it lacks. */
  get(key: number): number {
    return this.cells[this.cellOf(key) + 1] - 1;
  }

  private cellOf(key: number): number {
    const { cells, mask } = this;
    let place = key & mask;
    while (cells[2 * place + 1] !== 0 && cells[2 * place] !== key) place = (place + 1) & mask;
    return 2 * place;
  }
}
