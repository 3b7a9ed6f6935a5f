import { z } from 'zod';
import { integer } from '../fields.js';
import type { SettingsOf } from '../load.js';
import { namedTokens } from '../tokens.js';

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
    .describe(
      'Secret that opens the API and review page with full rights, and that commands send. Off loopback they stay closed without a token',
    ),
  httpTokens: namedTokens
    .optional()
    .describe(
      'Named tokens, each as NAME:SCOPE:SECRET. SCOPE is read, review or privacy, or several joined by +',
    ),
};

export type HttpSettings = SettingsOf<typeof httpSettings>;
