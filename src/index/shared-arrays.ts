// All that a shard holds lies in arrays that other threads can read in place.

/** An address is a page's number, and then so many bits for a word in that page. */
export const PAGE_BITS = 20;
export const IN_PAGE = (1 << PAGE_BITS) - 1;
const FIRST_PAGE_WORDS = 4096;
const GROWTH = 1.5;

export function sharedInts(length: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * length));
}

/** The array itself if it is long enough, and otherwise a longer copy. */
export function withRoom(array: Int32Array, length: number): Int32Array {
  if (array.length >= length) return array;
  const grown = sharedInts(Math.max(length, Math.ceil(GROWTH * array.length)));
  grown.set(array);
  return grown;
}

/**
 * The page to add after so many, with room for at least `words`. The large arrays grow by pages and are never copied,
 * since the garbage collector does not count shared memory, and so is in no hurry to free an old copy.
 */
export function nextPage(pages: number, words: number): Int32Array {
  if (pages >= 2 ** (31 - PAGE_BITS)) throw new RangeError('a shard has outgrown 8 GB of keys');
  return sharedInts(Math.max(words, Math.min(FIRST_PAGE_WORDS * 2 ** pages, IN_PAGE + 1)));
}
