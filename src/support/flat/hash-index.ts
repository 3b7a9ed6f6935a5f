const MOST_LOAD = 0.8;

/** Finds rows by a hash of what they hold. It keeps only their numbers, none of which may be 0. */
export class HashIndex {
  private slots = new Int32Array(16);
  private size = 0;

  constructor(private readonly hashOf: (row: number) => number) {}

  /** The first row that passes the test, among some that include all with this hash. It is 0 if none does. */
  find(hash: number, test: (row: number) => boolean): number {
    const { slots } = this;
    const mask = slots.length - 1;
    let at = hash & mask;
    while (slots[at] !== 0 && !test(slots[at])) at = (at + 1) & mask;
    return slots[at];
  }

  add(row: number): void {
    if (++this.size > MOST_LOAD * this.slots.length) {
      const held = this.slots;
      this.slots = new Int32Array(2 * held.length);
      for (const other of held) if (other !== 0) this.place(other);
    }
    this.place(row);
  }

  /** Call it while the row still has the hash with which it was added. */
  delete(row: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    let at = this.hashOf(row) & mask;
    while (slots[at] !== 0 && slots[at] !== row) at = (at + 1) & mask;
    if (slots[at] === 0) return;
    this.size--;
    slots[at] = 0;
    // Those behind it may have been pushed there by it.
    for (at = (at + 1) & mask; slots[at] !== 0; at = (at + 1) & mask) {
      const other = slots[at];
      slots[at] = 0;
      this.place(other);
    }
  }

  private place(row: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    let at = this.hashOf(row) & mask;
    while (slots[at] !== 0) at = (at + 1) & mask;
    slots[at] = row;
  }
}
