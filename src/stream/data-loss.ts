// The settings of Kafka and Redis under which tripstitch would lose data. `doctor` lists them, and `run` and
// `backfill` refuse them. Settings that a service hides are only warned of, since it must stay usable.
import { DAY_MS } from '../profiles/trip.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import { TripstitchError } from '../support/errors.js';
import type { Kafka, TopicSpec } from './kafka/kafka.js';
import { isRetryable } from './kafka/retry.js';
import { specsByTopic } from './kafka/topics.js';
import { memoryOf, type RedisClient } from './redis/connect.js';

export interface Finding {
  /** Only `fail` keeps the service from working as it should. */
  level: 'ok' | 'warn' | 'fail';
  subject: string;
  /** Unless all is well, it says how to mend it. */
  text: string;
}

const MESSAGE_BYTES = 1_000_000;
/** Kafka's default. A reader that takes longer than a tombstone lasts keeps the record that it deleted. */
const LEAST_TOMBSTONE_MS = DAY_MS;

type Problem = [level: 'warn' | 'fail', text: string];

function problemsOf(config: ReadonlyMap<string, string>, wanted: TopicSpec['config']): Problem[] {
  const problems: Problem[] = [];
  const add = (level: Problem[0], name: string, effect: string, remedy = wanted[name]): number =>
    problems.push([level, `${name} is ${config.get(name)}, so ${effect}; set it to ${remedy}`]);
  /** Kafka and Redpanda write "no limit" as -1. NaN if the setting is hidden, which fails every comparison. */
  const limit = (name: string): number =>
    config.get(name) === '-1' ? Infinity : Number(config.get(name) ?? NaN);

  const policy = config.get('cleanup.policy') ?? '';
  const [compacts, deletes] = [policy.includes('compact'), policy.includes('delete')];
  if (limit('max.message.bytes') < MESSAGE_BYTES)
    add('fail', 'max.message.bytes', 'a full batch would be refused', `${MESSAGE_BYTES} or more`);
  if (wanted['cleanup.policy'] === 'delete') {
    if (compacts) add('fail', 'cleanup.policy', 'records that share a key would be lost');
    return problems;
  }
  const keepsAll = limit('retention.ms') === Infinity && limit('retention.bytes') === Infinity;
  if (deletes && !keepsAll) add('fail', 'cleanup.policy', 'records that must last would be deleted');
  else if (!compacts) add('fail', 'cleanup.policy', 'erased data would stay in the log');
  if (!compacts) return problems;
  if (limit('delete.retention.ms') < LEAST_TOMBSTONE_MS)
    add('fail', 'delete.retention.ms', 'a slow reader would miss deletions');
  else if (limit('delete.retention.ms') < Number(wanted['delete.retention.ms']))
    add('warn', 'delete.retention.ms', 'a subscriber that is away for longer misses deletions');
  if (limit('max.compaction.lag.ms') > 365 * DAY_MS)
    add('warn', 'max.compaction.lag.ms', 'erased data may stay in the log');
  return problems;
}

/** What is wrong with a topic that exists. One without a `spec` is somebody else's input. */
export async function topicFindings(kafka: Kafka, topic: string, spec?: TopicSpec): Promise<Finding[]> {
  const config = await kafka.topicConfig(topic).catch(() => undefined);
  const policy = config?.get('cleanup.policy');
  const finding = ([level, text]: Problem): Finding => ({ level, subject: topic, text });
  if (spec === undefined) {
    // Whether that loses events depends on their keys, which only the owner knows.
    const text = `cleanup.policy is ${policy}, so events that share a key may be lost; set it to delete`;
    return policy?.includes('compact') ? [finding(['warn', text])] : [];
  }
  if (config && policy) return problemsOf(config, spec.config).map(finding);
  const remedy = `grant DescribeConfigs, or make sure that its cleanup.policy is ${spec.config['cleanup.policy']}`;
  return [finding(['warn', `its settings can't be read; ${remedy}`])];
}

/** The volatile policies evict only keys that expire. Ours are leases, which their holders renew. */
export async function evictionFindings(redis: RedisClient): Promise<Finding[]> {
  const policies = new Set((await memoryOf(redis)).map(({ policy }) => policy));
  return [...policies].flatMap((policy): Finding[] => {
    if (policy === undefined)
      return [
        {
          level: 'warn',
          subject: 'Redis',
          text: "maxmemory-policy can't be read; make sure that it is noeviction",
        },
      ];
    const text = `maxmemory-policy is ${policy}, so profiles would be dropped unnoticed; set it to noeviction`;
    return policy.startsWith('allkeys') ? [{ level: 'fail', subject: 'Redis', text }] : [];
  });
}

/** Throws one error that names every setting that would lose data. A topic that is missing has none. */
export async function refuseDataLoss(
  { kafka, redis, settings }: { kafka: Kafka; redis: RedisClient; settings: KafkaSettings },
  warn: (message: string) => void,
): Promise<void> {
  const ofTopics: Promise<Finding[]>[] = [];
  // One at a time, as kafkajs would take one topic's absence for that of all that it is looking up.
  for (const [topic, spec] of specsByTopic(settings)) {
    // A user who may not see a topic can't read its settings either.
    const partitions = await kafka.partitionCount(topic).catch((error: unknown) => {
      if (spec && isRetryable(error)) throw error;
      return NaN;
    });
    if (partitions !== undefined) ofTopics.push(topicFindings(kafka, topic, spec));
  }
  const findings = (await Promise.all([...ofTopics, evictionFindings(redis)])).flat();
  const said = (wanted: Finding['level']): string[] =>
    findings.filter(({ level }) => level === wanted).map(({ subject, text }) => `${subject}: ${text}`);
  if (said('fail').length > 0) throw new TripstitchError('TRIPSTITCH_DATA_LOSS', said('fail').join('. '));
  for (const message of said('warn')) warn(message);
}
