import { z } from 'zod';
import { integer, probability, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const evaluationSettings = {
  split: z
    .enum(['time', 'person'])
    .optional()
    .describe('Run one protocol only: time (new cookies against everyone) or person (unseen people)'),
  repeats: integer(1, 50).default(5).describe('Random splits by person'),
  evaluateCookies: integer(100)
    .default(3000)
    .describe('Most labelled cookies to evaluate on. Past it, whole people are sampled'),
  thinLogins: probability
    .optional()
    .describe('Forecast for a site with fewer logins: keep those of this share of the people, such as 0.15'),
  thinCookies: probability
    .default(0.7)
    .describe("With --thin-logins: keep the login on this share of those people's cookies"),
  replay: toggle.default(true).describe('With the split by time, also replay the events in order'),
};

export type EvaluationSettings = SettingsOf<typeof evaluationSettings>;
