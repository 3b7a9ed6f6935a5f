import { integer, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

/** They change neither a model nor a link, so nothing keeps them. */
export const batchSettings = {
  threads: integer(1, 256)
    .optional()
    .describe(
      'Most threads that work on files at once, with the same results for any number. By default, one for each core',
    ),
  candidates: toggle
    .default(true)
    .describe("Write each anonymous cookie's best candidates, the largest table of match"),
};

export type BatchSettings = SettingsOf<typeof batchSettings>;

export type ThreadSettings = Pick<BatchSettings, 'threads'>;
