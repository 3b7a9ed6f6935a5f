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
      // V8 keeps the whole of a string alive for the sake of a slice, so the key is a copy.
      const kept = typeof key === 'string' ? (` ${key}`.slice(1) as Key) : key;
      value = compute(kept);
      results.set(kept, value);
    }
    return value;
  };
}
