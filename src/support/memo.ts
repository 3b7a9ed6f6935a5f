const RECENT_BITS = 10;

/** A Map calls into native code to hash a new string. Of a long text, every third character will do here. */
function slotOf(key: string | number): number {
  let hash = typeof key === 'number' ? key | 0 : key.length;
  if (typeof key === 'string') {
    const step = key.length > 48 ? 3 : 1;
    for (let at = 0; at < key.length; at += step) hash = ((hash << 5) + hash + key.charCodeAt(at)) | 0;
  }
  return Math.imul(hash, 0x9e3779b1) >>> (32 - RECENT_BITS);
}

/**
 * Remembers a function's results. When full it starts afresh: on hot paths that is several times cheaper
 * than tracking which entry is the oldest.
 */
export function memoise<Key extends string | number, Value extends NonNullable<unknown> | null>(
  capacity: number,
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const results = new Map<Key, { key: Key; value: Value }>();
  // Keys come in bursts, so most are found here, in memory that the processor has at hand.
  const recent = Array.from<{ key: Key; value: Value } | undefined>({ length: 1 << RECENT_BITS });
  return (key) => {
    const slot = slotOf(key);
    let result = recent[slot];
    if (result !== undefined && result.key === key) return result.value;
    result = results.get(key);
    if (result === undefined) {
      if (results.size >= capacity) results.clear();
      // A slice keeps the whole of its string alive, and is slow to compare, so the key is a copy.
      const kept = structuredClone(key);
      results.set(kept, (result = { key: kept, value: compute(kept) }));
    }
    recent[slot] = result;
    return result.value;
  };
}
