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

/** Without the two limits, Kafka may never compact a quiet partition, and erased data would stay in it. */
const COMPACTED = {
  'cleanup.policy': 'compact',
  'max.compaction.lag.ms': String(DAY_MS),
  'segment.ms': String(DAY_MS),
  // A reader that is away for longer may miss a tombstone.
  'delete.retention.ms': String(7 * DAY_MS),
};

/** A topic is created without those of these that the service refuses, as MSK Serverless does all three. */
export const OPTIONAL_CONFIG = ['segment.ms', 'max.compaction.lag.ms', 'delete.retention.ms'];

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

/** Every topic that a deployment uses, inputs first. One that belongs to somebody else has no spec. */
export function specsByTopic(settings: KafkaSettings): Map<string, TopicSpec | undefined> {
  const specs = new Map<string, TopicSpec | undefined>(
    topicsOf(settings).inputs.map((topic) => [topic, undefined]),
  );
  for (const spec of topicSpecs(settings)) specs.set(spec.topic, spec);
  return specs;
}

/** Kafka's own default is one replica, with which the loss of a broker would undo erasures. */
export function defaultReplicas(brokers: number): number | undefined {
  return brokers >= 3 ? 3 : undefined;
}
