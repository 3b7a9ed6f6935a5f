/**
 * Remembers a function's results. When full it starts afresh: on hot paths that is several times cheaper
 * than tracking which entry is the oldest.
 */
export function memoise<Key, Value extends NonNullable<unknown> | null>(
  capacity: number,
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const results = new Map<Key, Value>();
  // One visit's events mostly repeat a text, and comparing it is cheaper than hashing it.
  let lastKey: Key | undefined;
  let lastValue: Value | undefined;
  return (key) => {
    if (key === lastKey && lastValue !== undefined) return lastValue;
    let value = results.get(key);
    if (value === undefined) {
      if (results.size >= capacity) results.clear();
      // A slice keeps the whole of its string alive, and is slow to compare, so the key is a copy.
      const kept = structuredClone(key);
      value = compute(kept);
      results.set(kept, value);
    }
    lastKey = key;
    return (lastValue = value);
  };
}
