import { Ints } from './columns.js';

/** An address is a page's number, and then so many bits for a word in that page. */
const PAGE_BITS = 16;
const IN_PAGE = (1 << PAGE_BITS) - 1;
const FIRST_PAGE_WORDS = 1024;

/** A block holds a list's length and its items. Long ones have up to an eighth to spare, so that they seldom move. */
function blockWords(length: number): number {
  const step = 1 << Math.max(0, 28 - Math.clz32(length));
  return (length + step) & -step;
}

/**
 * A list of whole numbers for each of very many rows, in 8 bytes and 4 for each item. An empty one takes 4.
 * What is taken out is wiped, as it may be an erased cookie's.
 */
export class IntLists {
  private readonly addresses = new Ints();
  /** Address 0 is the empty list. */
  private readonly pages: Int32Array[] = [new Int32Array(1)];
  private filling = 0;
  private filled = 1;
  /** By size, the first free block. Each holds the address of the next. */
  private readonly free = new Map<number, number>();

  /** The list lies in this from `start` on, until it is next changed. */
  page(row: number): Int32Array {
    return this.pages[this.addresses.get(row) >>> PAGE_BITS];
  }

  start(row: number): number {
    return (this.addresses.get(row) & IN_PAGE) + 1;
  }

  length(row: number): number {
    const address = this.addresses.get(row);
    return this.pages[address >>> PAGE_BITS][address & IN_PAGE];
  }

  /** A copy. */
  of(row: number): number[] {
    const page = this.page(row);
    const start = this.start(row);
    const items: number[] = [];
    for (let at = start, end = start + page[start - 1]; at < end; at++) items.push(page[at]);
    return items;
  }

  set(row: number, items: ArrayLike<number>, length: number = items.length): void {
    this.resize(row, length);
    const page = this.page(row);
    const start = this.start(row);
    for (let at = 0; at < length; at++) page[start + at] = items[at];
  }

  /** Returns the list's length. */
  push(row: number, item: number): number {
    const length = this.length(row);
    this.resize(row, length + 1);
    this.page(row)[this.start(row) + length] = item;
    return length + 1;
  }

  /** Takes out an item's last copy, if it has one. Returns the list's length. */
  drop(row: number, item: number): number {
    const page = this.page(row);
    const start = this.start(row);
    const length = page[start - 1];
    let at = start + length - 1;
    while (at >= start && page[at] !== item) at--;
    if (at < start) return length;
    page.copyWithin(at, at + 1, start + length);
    this.resize(row, length - 1);
    return length - 1;
  }

  private resize(row: number, length: number): void {
    const address = this.addresses.get(row);
    const page = this.page(row);
    const at = address & IN_PAGE;
    const before = page[at];
    if (blockWords(before) === blockWords(length)) {
      for (let item = length; item < before; item++) page[at + 1 + item] = 0;
      return void (page[at] = length);
    }
    const moved = length === 0 ? 0 : this.takeBlock(blockWords(length));
    const target = this.pages[moved >>> PAGE_BITS];
    const to = moved & IN_PAGE;
    for (let item = Math.min(before, length); item > 0; item--) target[to + item] = page[at + item];
    target[to] = length;
    this.addresses.set(row, moved);
    if (before === 0) return;
    for (let item = 1; item <= before; item++) page[at + item] = 0;
    page[at] = this.free.get(blockWords(before)) ?? 0;
    this.free.set(blockWords(before), address);
  }

  private takeBlock(words: number): number {
    const { pages, free } = this;
    const freed = free.get(words) ?? 0;
    if (freed !== 0) {
      free.set(words, pages[freed >>> PAGE_BITS][freed & IN_PAGE]);
      return freed;
    }
    if (this.filled + words > pages[this.filling].length) {
      if (pages.length > IN_PAGE) throw new RangeError('a table of lists has outgrown 16 GB');
      const usual = Math.min(FIRST_PAGE_WORDS * 2 ** pages.length, IN_PAGE + 1);
      const page = pages.push(new Int32Array(words > usual / 4 ? words : usual)) - 1;
      if (words > usual / 4) return page << PAGE_BITS;
      [this.filling, this.filled] = [page, 0];
    }
    this.filled += words;
    return (this.filling << PAGE_BITS) | (this.filled - words);
  }
}
