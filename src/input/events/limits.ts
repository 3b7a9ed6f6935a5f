/** Input past these is refused. All lengths are in characters. */
export const LIMITS = {
  recordLength: 1_048_576,
  /** A record past its limit is passed over. If it runs on for this many bytes, its file is given up. */
  skippedBytes: 32 * 2 ** 20,
  nesting: 32,
  idLength: 256,
  urlLength: 16_384,
  textLength: 2048,
  attributes: 256,
  attributeValues: 64,
  identifiers: 16,
  earliestTime: Date.UTC(1995, 0, 1),
  latestTime: Date.UTC(2100, 0, 1),
} as const;

export function isTooDeep(value: unknown, depth: number = 0): boolean {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  if (depth >= LIMITS.nesting) return true;
  for (const inner of Object.values(value))
    if (typeof inner === 'object' && isTooDeep(inner, depth + 1)) return true;
  return false;
}
