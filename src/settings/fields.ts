import { z } from 'zod';

// Flags and the environment give text, and a settings file gives typed values. These accept both.

export const toggle = z.union([z.boolean(), z.stringbool()], { error: 'expected true or false' });

export const list = z.union([
  z.array(z.string()),
  z.string().transform((text) =>
    text
      .split(',')
      .map((item) => item.trim())
      .filter((item) => item !== ''),
  ),
]);

export function integer(min: number, max: number = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  return z.coerce.number({ error: 'expected a number' }).int().min(min).max(max);
}

export const probability = z.coerce.number({ error: 'expected a number' }).gt(0).lt(1);
