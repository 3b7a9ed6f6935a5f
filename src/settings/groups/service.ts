import { z } from 'zod';
import { integer } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const serviceSettings = {
  role: z
    .enum(['all', 'ingest', 'trainer', 'matcher'])
    .default('all')
    .describe('What this process does: all, ingest, trainer or matcher'),
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error'])
    .default('info')
    .describe('Least level to log: debug, info, warn or error'),
  shutdownTimeoutMs: integer(100, 3_600_000)
    .default(25_000)
    .describe('Longest time to drain after SIGTERM. Work left over is picked up after a restart'),
};

export type ServiceSettings = SettingsOf<typeof serviceSettings>;
