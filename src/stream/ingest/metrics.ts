import type { Registry } from 'prom-client';
import { DEAD_LETTER_REASONS } from '../kafka/records/dead-letter.js';
import { counter, gauge, gaugeBy, histogram } from '../../support/metrics.js';
import { NOTES, SET_ASIDE_REASONS } from '../../input/sources/outcome.js';

/** The label of an interruption, by the code of its error. Any other code is Kafka's. */
export const CAUSES: Record<string, string> = {
  TRIPSTITCH_REDIS_UNAVAILABLE: 'redis',
  TRIPSTITCH_REDIS_FULL: 'redis_full',
  TRIPSTITCH_REDIS_BEHIND: 'redis_behind',
  TRIPSTITCH_REGISTRY: 'registry',
};

export const VIEWS = [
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

type CounterSpec = [help: string, label?: string, values?: readonly string[]];

const COUNTERS = {
  ingest_records_total: ['Input records, by what became of them', 'outcome', OUTCOMES],
  dead_letters_total: ['Records that could not be read', 'reason', DEAD_LETTER_REASONS],
  ingest_set_aside_total: ['Sound records that are not used', 'reason', SET_ASIDE_REASONS],
  ingest_notes_total: ['Records used with a part left out or in doubt', 'note', NOTES],
  ingest_view_events_total: ['Events counted that have data for a view', 'view', VIEWS],
  ingest_capped_profiles_total: ['Profile updates in which a bag was trimmed to its cap'],
  profiles_published_total: ['Profiles and tombstones written to the profiles topic'],
  profiles_removed_total: ['Profiles removed', 'reason', ['forget', 'consent', 'expiry']],
  ingest_conflicts_total: ['Updates redone because another ingester changed a cookie first'],
  ingest_interruptions_total: [
    'Failed attempts to ingest, each retried',
    'cause',
    ['kafka', ...Object.values(CAUSES)],
  ],
  ingest_rebuilds_total: ['Rebuilds of Redis from Kafka after it lost data'],
} satisfies Record<string, CounterSpec>;

const sum = (...values: number[]): number => values.reduce((a, b) => a + b, 0);

type GaugeSpec = [help: string, combine: (...threads: number[]) => number, label?: string];

const GAUGES = {
  ingest_lag_records: ['Records not yet ingested, in the partitions owned', sum, 'topic'],
  ingest_partitions: ['Partitions owned, the control topic included', sum],
  ingest_paused: ['1 while ingest waits for Kafka, Redis or the Schema Registry', Math.max],
  ingest_rebuilding: ['1 while Redis is being rebuilt from Kafka', Math.max],
} satisfies Record<string, GaugeSpec>;

export type MetricName = keyof typeof COUNTERS | keyof typeof GAUGES | 'ingest_batch_seconds';

/** Adds to a counter, sets a gauge or observes a time. Its arguments can be posted from a worker thread. */
export type Meter = (name: MetricName, value: number, label?: string) => void;

/** Registers the metrics, and returns a meter for each thread. */
export function createMeters(registry: Registry, threads: number): Meter[] {
  const recorders = new Map<string, (thread: number, value: number, labels: string[]) => void>();
  for (const [name, [help, label, values = []]] of Object.entries<CounterSpec>(COUNTERS)) {
    const metric = counter(registry, name, help, label ? { [label]: values } : {});
    recorders.set(name, (_, value, labels) => metric.labels(...labels).inc(value));
  }
  for (const [name, [help, combine, label]] of Object.entries<GaugeSpec>(GAUGES)) {
    /** By the label's value, and then by thread. */
    const parts = new Map<string, number[]>();
    if (label) {
      const combined = (): [string, number][] => [...parts].map(([key, values]) => [key, combine(...values)]);
      gaugeBy(registry, name, help, label, () => Object.fromEntries(combined()));
    } else gauge(registry, name, help, () => combine(...(parts.get('') ?? [0])));
    recorders.set(name, (thread, value, [key = '']) => {
      parts.set(key, (parts.get(key) ?? Array.from({ length: threads }, () => 0)).with(thread, value));
    });
  }
  const batchSeconds = histogram(
    registry,
    'ingest_batch_seconds',
    'Time from fetching a batch to the acknowledgement of its profiles',
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
  );
  recorders.set('ingest_batch_seconds', (_, value) => batchSeconds.observe(value));

  return Array.from({ length: threads }, (_, thread): Meter => {
    return (name, value, label) => recorders.get(name)?.(thread, value, label === undefined ? [] : [label]);
  });
}
