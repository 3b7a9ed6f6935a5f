import { z } from 'zod';
import { KeyTable } from './key-table.js';

/**
 * How common the common keys were in the pool that a model was trained on. In a smaller pool, such as that
 * of a new deployment, they stand in for the missing cookies: otherwise "economy class" would look rare.
 */
export const backgroundSchema = z.object({
  cookies: z.int().min(1),
  /** Pairs of little-endian 32-bit integers: a key, and the number of its holders. */
  holders: z.base64().refine((text) => Buffer.byteLength(text, 'base64') % 8 === 0, 'it is cut short'),
  /** Where two cookies share a key that is not listed: how many more usually hold it. */
  unlisted: z.number().min(0).optional(),
});

export type Background = z.infer<typeof backgroundSchema>;

/** No key of fewer cookies enters a model, so a model holds nothing of any one person. */
export const LEAST_HOLDERS = 10;
const MOST_KEYS = 30_000;

/** A mean over the pairs of holders, on the scale of IDF. */
function usualOthers(counts: number[]): number {
  let [pairs, logs] = [1, Math.log(3)];
  for (const holders of counts) {
    pairs += holders * (holders - 1);
    logs += holders * (holders - 1) * Math.log(holders + 1);
  }
  return Math.max(0, Math.round(Math.exp(logs / pairs) - 3));
}

/** `shared` has every key with two holders or more. */
export function packBackground(cookies: number, shared: [key: number, holders: number][]): Background {
  const kept = shared
    .filter(([, holders]) => holders >= LEAST_HOLDERS)
    .sort((a, b) => b[1] - a[1] || a[0] - b[0])
    .slice(0, MOST_KEYS);
  const rarest = kept.length < MOST_KEYS ? LEAST_HOLDERS : kept[MOST_KEYS - 1][1];
  const unlisted = usualOthers(shared.map(([, holders]) => holders).filter((holders) => holders < rarest));
  const bytes = Buffer.alloc(kept.length * 8);
  kept.flat().forEach((value, at) => bytes.writeInt32LE(value, at * 4));
  return { cookies, holders: bytes.toString('base64'), unlisted };
}

/** A background's counts by key. */
export class UsualHolders {
  readonly cookies: number;
  private readonly listed: KeyTable;
  private readonly unlisted: number;

  constructor(background: Background | undefined) {
    const bytes = Buffer.from(background?.holders ?? '', 'base64');
    const keys = Array.from({ length: bytes.length / 8 }, (_, at) => bytes.readInt32LE(8 * at));
    this.listed = new KeyTable(keys, (at) => bytes.readInt32LE(8 * at + 4));
    this.cookies = background?.cookies ?? 0;
    this.unlisted = background?.unlisted ?? 0;
  }

  of(key: number): number {
    const holders = this.listed.get(key);
    return holders > 0 ? holders : this.unlisted;
  }
}
