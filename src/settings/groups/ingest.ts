import { z } from 'zod';
import { integer, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const ingestSettings = {
  ingestThreads: integer(1, 64)
    .default(2)
    .describe('Threads that ingest, each a member of the consumer group. With 1 it is the main thread'),
  profileExpiryDays: z.coerce
    .number({ error: 'expected a number' })
    .positive()
    .default(395)
    .describe('Days after its last event arrived that a profile is erased. The default is 13 months'),
  enrich: toggle
    .default(false)
    .describe('Write each accepted event, scrubbed, with its traveller id, to PREFIX.enriched'),
};

export type IngestSettings = SettingsOf<typeof ingestSettings>;
