import { z } from 'zod';

/**
 * Which values of one view go together in one person's cookies, such as an iPhone and a Mac. A cookie's kind is the
 * place of its main key in `keys`, or one past the last for any other key.
 */
export const kindsSchema = z
  .object({
    view: z.string(),
    keys: z.array(z.int32()),
    /** A square, by kind and kind: the log of how much more often one person has the two than two strangers do. */
    odds: z.array(z.number()),
  })
  .refine(({ keys, odds }) => odds.length === (keys.length + 1) ** 2, 'its odds do not fit its keys');

export type Kinds = z.infer<typeof kindsSchema>;

export function kindOf(keys: readonly number[], key: number): number {
  let kind = 0;
  while (kind < keys.length && keys[kind] !== key) kind++;
  return kind;
}
