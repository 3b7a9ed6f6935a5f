import type { Counter, Histogram, Registry } from 'prom-client';
import { CROWD_KINDS, DISTRUST_KINDS, type Screening } from '../../linking/crowds/screen.js';
import { IDENTIFIER_FAULTS } from '../../linking/identifiers.js';
import { counter, gauge, gaugeBy, gauges, histogram, SCORE_BUCKETS } from '../../support/metrics.js';
import { wrongLinksPerRefutation } from '../../training/pairs/coverage.js';
import type { LinkingModel } from '../../linking/part.js';
import type { LivePrecision } from './live-precision.js';
import { LIVE_OUTCOMES, type LiveCounts } from './live-quality.js';

const SOURCES = ['model', 'traveller', 'login', 'manual'];
const SECONDS = [0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 30, 60, 300];

export interface LinkerMetrics {
  match: Counter;
  retraction: Counter;
  travellerChanges: Counter;
  live: Counter;
  liveWrong: Counter;
  probability: Histogram;
  timeToMatch: Histogram;
  delay: Histogram;
}

export function countLive(metrics: LinkerMetrics, live: LiveCounts, model: LinkingModel): void {
  for (const [outcome, pairs] of Object.entries(live)) metrics.live.inc({ outcome }, pairs);
  metrics.liveWrong.inc(live.refuted * wrongLinksPerRefutation(model.loginShare?.estimate));
}

/** Only the writer reports these, since a zero would pass for a precision. */
function livePrecisionGauges(registry: Registry, read: () => LivePrecision | undefined): void {
  const kinds = (): [string, LivePrecision['all']][] => Object.entries(read() ?? {});
  gauges(
    registry,
    'live_precision',
    'The share of links by behaviour that are right, as logins show it, with a 90% interval.',
    ['kind', 'bound'],
    () =>
      kinds().flatMap(([kind, precision]) =>
        (['low', 'estimate', 'high'] as const).flatMap((bound): [Record<string, string>, number][] =>
          precision[bound] === undefined ? [] : [[{ kind, bound }, precision[bound]]],
        ),
      ),
  );
  gauges(registry, 'live_precision_tests', 'The logins on which live precision rests.', ['kind'], () =>
    kinds().map(([kind, { tests }]) => [{ kind }, tests]),
  );
  gauges(registry, 'live_precision_links', 'The links by behaviour that stand.', ['kind'], () =>
    kinds().map(([kind, { links }]) => [{ kind }, links]),
  );
}

/** Gauges are zero on a replica that does not write, so that they can be summed over all. */
export function linkerMetrics(
  registry: Registry,
  state: {
    /** The pairs that stand, and how many travellers there are of each size. */
    published: () => { readonly matches: number; readonly memberships: { sizes: readonly number[] } };
    atCap: () => number;
    isActive: () => boolean;
    rulings: () => number;
    screening: () => Screening | undefined;
    precision: () => LivePrecision | undefined;
  },
): LinkerMetrics {
  const { published, atCap, isActive, rulings } = state;
  const screening = (): Screening | undefined => (isActive() ? state.screening() : undefined);
  const travellers = (least: number, most: number = Infinity): number =>
    isActive()
      ? published()
          .memberships.sizes.slice(least, most + 1)
          .reduce((sum, count) => sum + count, 0)
      : 0;
  livePrecisionGauges(registry, () => (isActive() ? state.precision() : undefined));
  gauge(registry, 'linker_active', 'Whether this process writes matches and travellers.', isActive);
  gauge(
    registry,
    'published_pairs',
    'Pairs whose last event is a match.',
    () => isActive() && published().matches,
  );
  gauge(registry, 'corrections', 'Link and unlink rulings in force.', () => isActive() && rulings());
  gauge(
    registry,
    'travellers_at_cap',
    'Travellers that can take no more cookies.',
    () => isActive() && atCap(),
  );
  gaugeBy(registry, 'travellers', 'Travellers, by their number of cookies.', 'size', () => ({
    '1': travellers(1, 1),
    '2': travellers(2, 2),
    '3-5': travellers(3, 5),
    '6-10': travellers(6, 10),
    '11+': travellers(11),
  }));
  gaugeBy(registry, 'crowd_cookies', 'Cookies in crowds, whose behaviour links nobody.', 'kind', () =>
    Object.fromEntries(CROWD_KINDS.map((kind) => [kind, screening()?.crowdCookies[kind] ?? 0])),
  );
  gaugeBy(registry, 'distrusted_logins', 'Logins that link nothing.', 'reason', () =>
    Object.fromEntries(DISTRUST_KINDS.map((kind) => [kind, screening()?.distrustedLogins[kind] ?? 0])),
  );
  gaugeBy(registry, 'distrusted_identifiers', 'Values of identifiers that prove nothing.', 'reason', () =>
    Object.fromEntries(
      IDENTIFIER_FAULTS.map((kind) => [kind, screening()?.distrustedIdentifiers[kind] ?? 0]),
    ),
  );
  return {
    liveWrong: counter(
      registry,
      'live_wrong_links_total',
      'The wrong links that refuted ones stand for, given how few log in.',
    ),
    match: counter(registry, 'matches_total', 'Match events, revisions included.', { source: SOURCES }),
    retraction: counter(registry, 'retractions_total', 'Retraction events.', { source: SOURCES }),
    travellerChanges: counter(registry, 'traveller_changes_total', 'Cookies whose traveller changed.', {
      change: ['created', 'merged', 'split', 'removed'],
    }),
    live: counter(registry, 'live_pairs_total', 'Decisions on an anonymous cookie, as marked by its login.', {
      outcome: LIVE_OUTCOMES,
    }),
    probability: histogram(
      registry,
      'match_probability',
      "Probability of the model's matches.",
      SCORE_BUCKETS,
    ),
    timeToMatch: histogram(
      registry,
      'time_to_match_seconds',
      "From a profile's change to its match event.",
      SECONDS,
    ),
    delay: histogram(
      registry,
      'match_delay_seconds',
      'From the end of a quiet period to its match event.',
      SECONDS,
    ),
  };
}
