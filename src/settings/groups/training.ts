import { z } from 'zod';
import { integer, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const trainingSettings = {
  method: z
    .enum(['default', 'paper', 'reduced'])
    .default('default')
    .describe("default, paper (the paper's six views) or reduced (the paper's model for data without URLs)"),
  loginShare: z.coerce
    .number({ error: 'expected a number' })
    .gt(0)
    .max(1)
    .optional()
    .describe(
      'The share of people who ever log in, such as 0.15, if you know it. By default it is estimated',
    ),
  seed: integer(0).default(1).describe('Seed of all random choices'),
  timeGaps: toggle.default(true).describe("Use the time between two cookies' lives as evidence"),
  siameseBudgetMs: integer(0)
    .optional()
    .describe('Longest time to train the Siamese network; 0 leaves it out. Each method has its own default'),
};

export type TrainingSettings = SettingsOf<typeof trainingSettings>;
