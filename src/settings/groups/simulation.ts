import { integer } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const simulationSettings = {
  people: integer(1, 5_000_000)
    .default(2000)
    .describe(
      'Simulated people in 90 days, for demo and simulate. Each has about two cookies and nine events',
    ),
};

export type SimulationSettings = SettingsOf<typeof simulationSettings>;
