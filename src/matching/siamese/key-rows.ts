export const NO_ROW = -1;

/** Each key's place in a list. It is asked for every key of every cookie, and a Map takes twice as long. */
export class KeyRows {
  /** An open hash table: a key, and its row plus one. */
  private readonly cells: Int32Array;
  private readonly mask: number;

  constructor(keys: readonly number[]) {
    this.mask = (4 << (32 - Math.clz32(keys.length))) - 1;
    this.cells = new Int32Array(2 * (this.mask + 1));
    keys.forEach((key, row) => this.cells.set([key, row + 1], this.cellOf(key)));
  }

  rowOf(key: number): number {
    return this.cells[this.cellOf(key) + 1] - 1;
  }

  private cellOf(key: number): number {
    const { cells, mask } = this;
    let place = key & mask;
    while (cells[2 * place + 1] !== 0 && cells[2 * place] !== key) place = (place + 1) & mask;
    return 2 * place;
  }
}
