import type { SiteRules } from '../sources/configuration.js';
import type { EventOutcome } from '../sources/outcome.js';

/** Fills an event's absent trip fields from its URL. The rules follow in the next commit. */
export class TripReader {
  readonly rules: SiteRules;

  constructor(rules: SiteRules = {}) {
    this.rules = rules;
  }

  complete(_outcome: EventOutcome): void {}

  review(_outcome: EventOutcome): void {}
}
