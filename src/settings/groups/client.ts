import { z } from 'zod';
import { toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const clientSettings = {
  apiUrl: z
    .url({ protocol: /^https?$/, error: 'expected a URL such as http://127.0.0.1:8080' })
    .optional()
    .describe('Where commands such as lookup find a running matcher. By default, at the HTTP host and port'),
  barUnknown: toggle
    .default(false)
    .describe(
      'Whether forget takes an id that matches nothing for a cookie that is yet to be seen, and bars it',
    ),
};

export type ClientSettings = SettingsOf<typeof clientSettings>;
