import type { Counter, Registry } from 'prom-client';
import { counter, gauge, gaugeBy } from '../../support/metrics.js';
import type { Sample } from './sample.js';

const OUTCOMES = ['promoted', 'no_better', 'worse', 'pinned', 'too_few_labels', 'failed'] as const;
export type RefitOutcome = (typeof OUTCOMES)[number];

export class TrainerMetrics {
  readonly refits: Counter;
  seconds = 0;
  /** In milliseconds since the epoch. */
  lastSuccessAt = 0;
  sample: Omit<Sample, 'profiles'> = {
    kept: { labelled: 0, anonymous: 0 },
    all: { labelled: 0, anonymous: 0 },
  };

  constructor(registry: Registry, hasLease: () => boolean) {
    this.refits = counter(registry, 'refits_total', 'Tries at a new model, by outcome.', {
      outcome: OUTCOMES,
    });
    gauge(registry, 'trainer_lease_held', 'Whether this is the trainer that refits.', hasLease);
    gauge(registry, 'refit_seconds', 'Time that the last refit took.', () => this.seconds);
    gauge(
      registry,
      'refit_last_success_timestamp_seconds',
      'When the newest model was trained.',
      () => this.lastSuccessAt / 1000,
    );
    gaugeBy(registry, 'training_sample_cookies', 'Cookies in the last sample.', 'kind', () => ({
      ...this.sample.kept,
    }));
    gauge(registry, 'training_sample_dropped_cookies', 'Cookies that its cap left out.', () => {
      const { kept, all } = this.sample;
      return all.labelled + all.anonymous - kept.labelled - kept.anonymous;
    });
  }
}
