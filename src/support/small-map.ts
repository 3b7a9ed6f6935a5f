/** Past this many entries, a search in order is slower than a hash. */
const MOST_IN_A_ROW = 16;
const EMPTY: readonly never[] = [];

/**
 * As much of a Map as the linker needs, in the same order, and in half the memory while it holds a few entries.
 * The linker has several for each cookie. Keys are objects, and none may be a value too.
 */
export class SmallMap<Key extends object, Value extends object | number> {
  /** Keys and values by turns, or else a Map. */
  private entries: readonly (Key | Value)[] | Map<Key, Value> = EMPTY;

  get size(): number {
    const { entries } = this;
    return entries instanceof Map ? entries.size : entries.length >> 1;
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  get(key: Key): Value | undefined {
    const { entries } = this;
    if (entries instanceof Map) return entries.get(key);
    for (let at = 0; at < entries.length; at += 2) if (entries[at] === key) return entries[at + 1] as Value;
    return undefined;
  }

  set(key: Key, value: Value): this {
    const { entries } = this;
    if (entries instanceof Map) {
      entries.set(key, value);
      return this;
    }
    const at = entries.indexOf(key);
    if (at >= 0) this.entries = entries.with(at + 1, value);
    else if (this.size < MOST_IN_A_ROW) this.entries = entries.toSpliced(entries.length, 0, key, value);
    else {
      const map = new Map<Key, Value>();
      this.forEach((heldValue, heldKey) => map.set(heldKey, heldValue));
      this.entries = map.set(key, value);
    }
    return this;
  }

  delete(key: Key): boolean {
    const { entries } = this;
    if (entries instanceof Map) return entries.delete(key);
    const at = entries.indexOf(key);
    if (at >= 0) this.entries = entries.toSpliced(at, 2);
    return at >= 0;
  }

  /** `visit` must not change this map. */
  forEach(visit: (value: Value, key: Key) => void): void {
    const { entries } = this;
    if (entries instanceof Map) return entries.forEach(visit);
    for (let at = 0; at < entries.length; at += 2) visit(entries[at + 1] as Value, entries[at] as Key);
  }

  keys(): Iterable<Key> {
    const { entries } = this;
    return entries instanceof Map ? entries.keys() : (entries.filter((_, at) => at % 2 === 0) as Key[]);
  }

  values(): Iterable<Value> {
    const { entries } = this;
    return entries instanceof Map ? entries.values() : (entries.filter((_, at) => at % 2 === 1) as Value[]);
  }
}
