/**
 * Remembers a function's results. When full it starts afresh: on hot paths that is several times cheaper
 * than tracking which entry is the oldest.
 */
export function memoise<Key, Value extends NonNullable<unknown> | null>(
  capacity: number,
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const results = new Map<Key, Value>();
  return (key) => {
    let value = results.get(key);
    if (value === undefined) {
      if (results.size >= capacity) results.clear();
      // A slice keeps the whole of its string alive, and is slow to compare, so the key is a copy.
      const kept = structuredClone(key);
      value = compute(kept);
      results.set(kept, value);
    }
    return value;
  };
}
