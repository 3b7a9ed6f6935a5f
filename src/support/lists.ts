const NONE: readonly never[] = [];

/**
 * A short list for each of very many keys, in the least memory: a lone item is held as it is, and an array has no
 * room to spare. A list is replaced and never changed, so one that has been handed out stays as it was.
 * Items must not be arrays.
 */
export class Lists<Key, Item extends string | object> {
  private readonly lists = new Map<Key, Item | readonly Item[]>();

  has(key: Key): boolean {
    return this.lists.has(key);
  }

  keys(): IterableIterator<Key> {
    return this.lists.keys();
  }

  of(key: Key): readonly Item[] {
    const held = this.lists.get(key) ?? NONE;
    return Array.isArray(held) ? (held as Item[]) : [held as Item];
  }

  /** Puts an item in the place of another, or else last. Returns the list's length. */
  put(key: Key, item: Item, replaced?: Item): number {
    const list = this.of(key);
    const at = replaced === undefined ? -1 : list.indexOf(replaced);
    return this.hold(key, at < 0 ? list.concat([item]) : list.with(at, item));
  }

  /** Returns the list's length. */
  drop(key: Key, item: Item): number {
    const list = this.of(key);
    const at = list.indexOf(item);
    return at < 0 ? list.length : this.hold(key, list.toSpliced(at, 1));
  }

  private hold(key: Key, list: readonly Item[]): number {
    if (list.length === 0) this.lists.delete(key);
    else this.lists.set(key, list.length === 1 ? list[0] : list);
    return list.length;
  }
}
