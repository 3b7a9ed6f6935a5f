import { DAY_MS } from '../../profiles/trip.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { TopicSpec } from './kafka.js';

export interface Topics {
  /** Where `produce` and `backfill` write: the first input. */
  events: string;
  inputs: readonly string[];
  deadLetters: string;
  control: string;
  profiles: string;
  shortlists: string;
  matches: string;
  travellers: string;
  /** It exists only with `--enrich`. */
  enriched: string;
}

export function topicsOf({ prefix, inputTopics }: Pick<KafkaSettings, 'prefix' | 'inputTopics'>): Topics {
  const inputs = [...new Set(inputTopics ?? [`${prefix}.events`])];
  return {
    events: inputs[0],
    inputs,
    deadLetters: `${prefix}.dead-letters`,
    control: `${prefix}.control`,
    profiles: `${prefix}.profiles`,
    shortlists: `${prefix}.shortlists`,
    matches: `${prefix}.matches`,
    travellers: `${prefix}.travellers`,
    enriched: `${prefix}.enriched`,
  };
}

export function ingestGroup(prefix: string): string {
  return `${prefix}.ingest`;
}

export function matcherGroup(prefix: string): string {
  return `${prefix}.matcher`;
}

/** The transactional id under which the linker writes. */
export function linkerId(prefix: string): string {
  return `${prefix}.linker`;
}

/** A reader that is away for longer than this may miss a tombstone. */
export const TOMBSTONES_KEPT_MS = 7 * DAY_MS;

/** Without the two limits, Kafka may never compact a quiet partition, and erased data would stay in it. */
const COMPACTED = {
  'cleanup.policy': 'compact',
  'max.compaction.lag.ms': String(DAY_MS),
  'segment.ms': String(DAY_MS),
  'delete.retention.ms': String(TOMBSTONES_KEPT_MS),
};

/** The topics that tripstitch owns. Input topics of other names belong to whoever writes them. */
export function topicSpecs(settings: KafkaSettings & { enrich?: boolean }): TopicSpec[] {
  const { partitions, replicationFactor } = settings;
  const topics = topicsOf(settings);
  const expiring = {
    'cleanup.policy': 'delete',
    'retention.ms': String(settings.eventRetentionDays * DAY_MS),
    'segment.ms': String(DAY_MS),
    // Retention then runs on arrival time, whatever times producers put on their records.
    'message.timestamp.type': 'LogAppendTime',
  };
  const compacted = [topics.profiles, topics.shortlists, topics.matches, topics.travellers];
  const ownInputs = topics.inputs.filter((topic) => topic === `${settings.prefix}.events`);
  return [
    ...ownInputs.map((topic) => ({ topic, partitions, config: expiring })),
    ...(settings.enrich ? [{ topic: topics.enriched, partitions, config: expiring }] : []),
    { topic: topics.deadLetters, partitions: 1, config: expiring },
    { topic: topics.control, partitions: 1, config: COMPACTED },
    ...compacted.map((topic) => ({ topic, partitions, config: COMPACTED })),
  ].map((spec) => ({ ...spec, replicationFactor }));
}
