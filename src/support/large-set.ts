/** Half of the 16.7 million entries at which V8's Set throws, so that no single growth of a table is a long pause. */
const PART_ITEMS = 2 ** 23;

/** A set that only grows, and that only memory limits. It keeps the order of insertion. */
export class LargeSet<Item> {
  private readonly full: Set<Item>[] = [];
  private last = new Set<Item>();

  constructor(
    items: Iterable<Item> = [],
    private readonly partItems: number = PART_ITEMS,
  ) {
    for (const item of items) this.add(item);
  }

  get size(): number {
    return this.full.length * this.partItems + this.last.size;
  }

  has(item: Item): boolean {
    return this.last.has(item) || this.full.some((part) => part.has(item));
  }

  add(item: Item): void {
    if (this.has(item)) return;
    if (this.last.size === this.partItems) {
      this.full.push(this.last);
      this.last = new Set();
    }
    this.last.add(item);
  }

  *[Symbol.iterator](): IterableIterator<Item> {
    for (const part of this.full) yield* part;
    yield* this.last;
  }
}
