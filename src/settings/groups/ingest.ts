import { z } from 'zod';
import type { SettingsOf } from '../load.js';

export const ingestSettings = {
  profileExpiryDays: z.coerce
    .number({ error: 'expected a number' })
    .positive()
    .default(395)
    .describe('Days after its last event arrived that a profile is erased. The default is 13 months'),
};

export type IngestSettings = SettingsOf<typeof ingestSettings>;
