/** Above the most keys that a capped profile can give one view. */
const CAPACITY = 1024;
const MASK = 4 * CAPACITY - 1;

/** Counts by integer key, for one view of one cookie at a time. Reusing it spares thirty Maps a cookie. */
export class KeyCounts {
  size: number = 0;
  readonly keys: Int32Array = new Int32Array(CAPACITY);
  readonly counts: Int32Array = new Int32Array(CAPACITY);
  /** An open hash table from key to its index plus one, and each key's place in it. */
  private readonly table = new Uint16Array(MASK + 1);
  private readonly places = new Uint16Array(CAPACITY);

  clear(): void {
    while (this.size > 0) this.table[this.places[--this.size]] = 0;
  }

  add(key: number, count: number): void {
    const { table, keys } = this;
    let place = key & MASK;
    while (table[place] !== 0 && keys[table[place] - 1] !== key) place = (place + 1) & MASK;
    if (table[place] !== 0) {
      this.counts[table[place] - 1] += count;
    } else if (this.size < CAPACITY) {
      keys[this.size] = key;
      this.counts[this.size] = count;
      this.places[this.size] = place;
      table[place] = ++this.size;
    }
  }

  /** The indexes of the most frequent keys. Ties go by key, not by order of arrival. */
  mostFrequent(most: number): number[] {
    const indexes: number[] = [];
    for (let index = 0; index < this.size; index++) indexes.push(index);
    if (this.size <= most) return indexes;
    const { keys, counts } = this;
    return indexes.sort((a, b) => counts[b] - counts[a] || keys[a] - keys[b]).slice(0, most);
  }
}
