import { z } from 'zod';
import type { SettingsOf } from '../load.js';

export const clientSettings = {
  apiUrl: z
    .url({ protocol: /^https?$/, error: 'expected a URL such as http://127.0.0.1:8080' })
    .optional()
    .describe('Where commands such as lookup find a running matcher. By default, at the HTTP host and port'),
};

export type ClientSettings = SettingsOf<typeof clientSettings>;
