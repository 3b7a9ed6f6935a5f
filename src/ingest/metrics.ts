import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { ClickEvent } from '../events/event.js';
import { DEAD_LETTER_REASONS } from '../kafka/records/dead-letter.js';
import { NOTES, SET_ASIDE_REASONS } from '../sources/outcome.js';

const OUTCOMES = [
  'event',
  'identify',
  'duplicate',
  'redelivered',
  'erased',
  'no_consent',
  'set_aside',
  'refused',
];
const VIEWS = [
  'url',
  'site',
  'trip',
  'location',
  'device',
  'product',
  'language',
  'attributes',
  'login',
] as const;

/** The label of an interruption, by the code of its error. Any other code is Kafka's. */
export const CAUSES: Record<string, string> = {
  TRIPSTITCH_REDIS_UNAVAILABLE: 'redis',
  TRIPSTITCH_REDIS_FULL: 'redis_full',
  TRIPSTITCH_REDIS_BEHIND: 'redis_behind',
  TRIPSTITCH_REGISTRY: 'registry',
};

export interface IngestMetrics {
  records: Counter;
  deadLetters: Counter;
  setAside: Counter;
  notes: Counter;
  views: Counter;
  capped: Counter;
  published: Counter;
  removed: Counter;
  conflicts: Counter;
  interruptions: Counter;
  rebuilds: Counter;
  lag: Gauge;
  partitions: Gauge;
  paused: Gauge;
  rebuilding: Gauge;
  batchSeconds: Histogram;
}

export function createMetrics(registry: Registry): IngestMetrics {
  const registers = [registry];
  /** Every series starts at zero, so that a rate shows the first occurrence too. */
  function counter(name: string, help: string, label?: string, values: readonly string[] = []): Counter {
    const metric = new Counter({
      name: `tripstitch_${name}_total`,
      help,
      labelNames: label ? [label] : [],
      registers,
    });
    for (const value of values) metric.labels(value).inc(0);
    return metric;
  }
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name: `tripstitch_${name}`, help, labelNames, registers });
  const causes = ['kafka', ...Object.values(CAUSES)];

  return {
    records: counter('ingest_records', 'Input records, by what became of them', 'outcome', OUTCOMES),
    deadLetters: counter('dead_letters', 'Records that could not be read', 'reason', DEAD_LETTER_REASONS),
    setAside: counter('ingest_set_aside', 'Sound records that are not used', 'reason', SET_ASIDE_REASONS),
    notes: counter('ingest_notes', 'Records used with a part left out or in doubt', 'note', NOTES),
    views: counter('ingest_view_events', 'Events counted that have data for a view', 'view', VIEWS),
    capped: counter('ingest_capped_profiles', 'Profile updates in which a bag was trimmed to its cap'),
    published: counter('profiles_published', 'Profiles and tombstones written to the profiles topic'),
    removed: counter('profiles_removed', 'Profiles removed', 'reason', ['forget', 'consent', 'expiry']),
    conflicts: counter('ingest_conflicts', 'Updates redone because another ingester changed a cookie first'),
    interruptions: counter(
      'ingest_interruptions',
      'Failed attempts to ingest, each retried',
      'cause',
      causes,
    ),
    rebuilds: counter('ingest_rebuilds', 'Rebuilds of Redis from Kafka after it lost data'),
    lag: gauge('ingest_lag_records', 'Records not yet ingested, in the partitions owned', ['topic']),
    partitions: gauge('ingest_partitions', 'Partitions owned, the control topic included'),
    paused: gauge('ingest_paused', '1 while ingest waits for Kafka, Redis or the Schema Registry'),
    rebuilding: gauge('ingest_rebuilding', '1 while Redis is being rebuilt from Kafka'),
    batchSeconds: new Histogram({
      name: 'tripstitch_ingest_batch_seconds',
      help: 'Time from fetching a batch to the acknowledgement of its profiles',
      buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
      registers,
    }),
  };
}

/** Counts for one batch. A labelled counter costs too much to touch for every event. */
export class Counts {
  private readonly counts: Map<string, number> = new Map();

  add(label: string, times: number = 1): void {
    this.counts.set(label, (this.counts.get(label) ?? 0) + times);
  }

  has(label: string): boolean {
    return this.counts.has(label);
  }

  addTo(counter: Counter): void {
    for (const [label, times] of this.counts) counter.labels(label).inc(times);
  }
}

export function countViews(events: readonly ClickEvent[], counter: Counter): void {
  const seen = {
    url: 0,
    site: 0,
    trip: 0,
    location: 0,
    device: 0,
    product: 0,
    language: 0,
    attributes: 0,
    login: 0,
  };
  for (const event of events) {
    if (event.url) seen.url++;
    if (event.site) seen.site++;
    if (event.origin ?? event.destination ?? event.departureDate) seen.trip++;
    if (event.city ?? event.country) seen.location++;
    if (event.userAgent ?? event.browser ?? event.os) seen.device++;
    if (event.productType ?? event.productName) seen.product++;
    if (event.language) seen.language++;
    if (event.attributes) seen.attributes++;
    if (event.userKey) seen.login++;
  }
  for (const view of VIEWS) counter.labels(view).inc(seen[view]);
}
