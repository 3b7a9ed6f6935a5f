import { integer } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const trainerSettings = {
  refitEveryMs: integer(1000)
    .default(6 * 3_600_000)
    .describe('Time between refits. One comes sooner when the cookies with logins have grown by a quarter'),
  trainSampleCookies: integer(100, 5_000_000)
    .default(100_000)
    .describe('Most cookies with a login in a training sample, and most without'),
  trainerLeaseMs: integer(500, 3_600_000)
    .default(15_000)
    .describe('How long after a trainer dies another may take over'),
};

export type TrainerSettings = SettingsOf<typeof trainerSettings>;
