import { integer, probability } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const linkingSettings = {
  threshold: probability
    .optional()
    .describe('Link at this probability or above. By default, the one with the best F1 on held-out people'),
  precision: probability
    .optional()
    .describe('Instead of a threshold: the share of links that must be right, such as 0.95'),
  maxTravellerCookies: integer(2, 500).default(25).describe('Most cookies in one traveller'),
};

export type LinkingSettings = SettingsOf<typeof linkingSettings>;
