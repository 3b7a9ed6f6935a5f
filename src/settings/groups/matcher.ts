import { z } from 'zod';
import { integer, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const matcherSettings = {
  model: z
    .string()
    .min(1)
    .optional()
    .describe('Folder of a model from `train`, used in place of the models that the trainer publishes'),
  pool: z
    .enum(['memory', 'shared'])
    .default('memory')
    .describe('memory or shared. For now both keep the whole pool in the memory of every matcher'),
  quietMs: integer(0, 3_600_000)
    .default(2000)
    .describe('Match a cookie once it has had no event for this long'),
  maxWaitMs: integer(0, 86_400_000)
    .default(30_000)
    .describe('Match a cookie that never goes quiet after this long'),
  maxPoolCookies: integer(1, 16_000_000)
    .default(5_000_000)
    .describe('Most cookies in a pool in memory. A matcher stops with a message rather than take in more'),
  shadow: toggle.default(false).describe('Score every cookie and report metrics, but publish nothing'),
};

export type MatcherSettings = SettingsOf<typeof matcherSettings>;
