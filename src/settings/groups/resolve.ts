import { z } from 'zod';
import type { SettingsOf } from '../load.js';

export const resolveSettings = {
  resolveFloor: z.coerce
    .number({ error: 'expected a number' })
    .min(0)
    .max(1)
    .default(0.5)
    .describe('Least probability of a match that resolve gives, however little a request asks for'),
};

export type ResolveSettings = SettingsOf<typeof resolveSettings>;
