import { z } from 'zod';
import { integer } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const httpSettings = {
  httpHost: z
    .string()
    .min(1)
    .default('127.0.0.1')
    .describe('Address of the API, review page, health checks and metrics'),
  httpPort: integer(0, 65_535).default(8080).describe('Their port; 0 takes a free one'),
  httpToken: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'expected printable ASCII without spaces')
    .optional()
    .describe('Secret that the API and review page ask for. Off loopback they stay closed without one'),
};

export type HttpSettings = SettingsOf<typeof httpSettings>;
