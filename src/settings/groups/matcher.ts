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
    .describe(
      'memory keeps the whole pool in every matcher. shared gives each matcher the cookies of its own partitions',
    ),
  peerHost: z
    .string()
    .min(1)
    .optional()
    .describe(
      "With a shared pool, the name or address at which the other matchers reach this one. By default it is that of --http-host or, if that is every address, the machine's name",
    ),
  quietMs: integer(0, 3_600_000)
    .default(2000)
    .describe('Match a cookie once it has had no event for this long'),
  maxWaitMs: integer(0, 86_400_000)
    .default(30_000)
    .describe('Match a cookie that never goes quiet after this long'),
  maxPoolCookies: integer(1, 16_000_000)
    .default(5_000_000)
    .describe('Most cookies that one matcher holds. It stops with a message rather than take in more'),
  shadow: toggle.default(false).describe('Score every cookie and report metrics, but publish nothing'),
};

export type MatcherSettings = SettingsOf<typeof matcherSettings>;
