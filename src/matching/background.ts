import { z } from 'zod';

/**
 * How common the common keys were in the pool that a model was trained on. In a smaller pool, such as that
 * of a new deployment, they stand in for the missing cookies: otherwise "economy class" would look rare.
 */
export const backgroundSchema = z.object({
  cookies: z.int().min(1),
  /** Pairs of little-endian 32-bit integers: a key, and the number of its holders. */
  holders: z.base64().refine((text) => Buffer.byteLength(text, 'base64') % 8 === 0, 'it is cut short'),
});

export type Background = z.infer<typeof backgroundSchema>;

/** No key of fewer cookies enters a model, so a model holds nothing of any one person. */
export const LEAST_HOLDERS = 10;
const MOST_KEYS = 30_000;

export function packBackground(cookies: number, counts: [key: number, holders: number][]): Background {
  const kept = counts.toSorted((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, MOST_KEYS);
  const bytes = Buffer.alloc(kept.length * 8);
  kept.flat().forEach((value, at) => bytes.writeInt32LE(value, at * 4));
  return { cookies, holders: bytes.toString('base64') };
}

export function unpackBackground({ holders }: Background): Map<number, number> {
  const bytes = Buffer.from(holders, 'base64');
  const counts = new Map<number, number>();
  for (let at = 0; at < bytes.length; at += 8) counts.set(bytes.readInt32LE(at), bytes.readInt32LE(at + 4));
  return counts;
}
