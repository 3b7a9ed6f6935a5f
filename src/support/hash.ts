// Profiles and models store these hashes, so changing one means a new format version of both.

export const FNV_OFFSET = 0x811c9dc5 | 0;
export const FNV_PRIME = 0x01000193;

/** Spreads the bits of a 32-bit value (the finaliser of MurmurHash3). */
export function avalanche(value: number): number {
  let hash = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/** A signed 32-bit hash. It is fast, not secret: never use it to hide a value. */
export function hashText(text: string): number {
  return hashStart(text, text.length);
}

/** The hash of the first so many characters, which costs less than cutting them off. */
export function hashStart(text: string, length: number): number {
  const prime = FNV_PRIME | 0;
  let hash = FNV_OFFSET;
  for (let at = 0; at < length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), prime);
  return avalanche(hash);
}

/** The hash of an ordered pair of hashes or small integers. */
export function hashPair(first: number, second: number): number {
  return avalanche((Math.imul(first, 0x9e3779b1) + avalanche(second ^ 0x7f4a7c15)) | 0);
}

/** A stable position in [0, 1), for samples and folds that must not move when data is added. */
export function unitHash(text: string): number {
  return (hashText(text) >>> 0) / 2 ** 32;
}
