import { z } from 'zod';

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

/** A background's counts by key, in an open hash table: it is asked about every key of every cookie weighed. */
export class UsualHolders {
  /** Pairs of a key and its count. */
  private readonly cells: Int32Array;
  private readonly mask: number;
  private readonly unlisted: number;

  constructor(background: Background | undefined) {
    const bytes = Buffer.from(background?.holders ?? '', 'base64');
    this.unlisted = background?.unlisted ?? 0;
    this.mask = (2 << (32 - Math.clz32(bytes.length / 8))) - 1;
    this.cells = new Int32Array(2 * (this.mask + 1));
    for (let at = 0; at < bytes.length; at += 8) {
      const key = bytes.readInt32LE(at);
      this.cells.set([key, bytes.readInt32LE(at + 4)], this.cellOf(key));
    }
  }

  of(key: number): number {
    return this.cells[this.cellOf(key) + 1] || this.unlisted;
  }

  private cellOf(key: number): number {
    const { cells, mask } = this;
    let place = key & mask;
    while (cells[2 * place + 1] !== 0 && cells[2 * place] !== key) place = (place + 1) & mask;
    return 2 * place;
  }
}
