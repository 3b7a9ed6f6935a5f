import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import {
  type Assignment,
  distance,
  type Kafka,
  partitionKey,
  type Position,
  type Running,
} from '../kafka/kafka.js';
import { EventDecoder } from '../kafka/records/event.js';
import { ingestGroup, topicsOf } from '../kafka/topics.js';
import { DAY_MS } from '../profiles/trip.js';
import type { RedisClient } from '../redis/connect.js';
import { ProfileStore } from '../redis/profile-store.js';
import type { IngestSettings } from '../settings/groups/ingest.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import { createEventReader } from '../sources/reader.js';
import { eraseAhead, ingestBatches } from './batch.js';
import type { Context } from './context.js';
import { sweep } from './expire.js';
import { CAUSES, createMetrics } from './metrics.js';
import { recover } from './recover.js';
import { ProfileWriter } from './writer.js';

const COMMIT_EVERY_MS = 500;
/** How often an idle ingester looks whether Redis has lost data. */
const CHECK_EVERY_MS = 3000;

export interface IngestDependencies {
  settings: KafkaSettings & IngestSettings & Partial<InputSettings>;
  kafka: Kafka;
  redis: RedisClient;
  registry: Registry;
  logger: Logger;
}

export interface IngestStatus {
  ready: boolean;
  detail: string;
}

/** `stop` finishes the batch in hand, commits, and leaves the group. */
export interface Ingest extends Running {
  status(): IngestStatus;
}

function createContext({ settings, kafka, redis, registry, logger }: IngestDependencies): Context {
  const warned = new Set<string>();
  return {
    kafka,
    redis,
    logger,
    prefix: settings.prefix,
    store: new ProfileStore(redis, settings.prefix),
    topics: topicsOf(settings),
    decoder: new EventDecoder(settings.schemaRegistryUrl),
    reader: createEventReader(settings),
    ownReader: createEventReader({ ...settings, source: 'canonical', mapping: undefined }),
    expiryMs: settings.profileExpiryDays * DAY_MS,
    metrics: createMetrics(registry),
    warnOnce(key, message) {
      if (!warned.has(key)) logger.warn(message);
      warned.add(key);
    },
  };
}

/** Returns the function that keeps the lag metric up to date as partitions move on. */
async function trackLag(
  { kafka, topics, metrics }: Context,
  owned: readonly Position[],
): Promise<(moved: readonly (Position & { end: bigint })[]) => void> {
  const names = [...topics.inputs, topics.control];
  const positions = new Map(owned.map((position) => [partitionKey(position), position]));
  const allEnds = await kafka.offsets(names, 'end');
  const ends = new Map(
    allEnds.filter((end) => positions.has(partitionKey(end))).map((end) => [partitionKey(end), end]),
  );
  const update = (moved: readonly (Position & { end: bigint })[]): void => {
    for (const { topic, partition, offset, end } of moved) {
      positions.set(partitionKey({ topic, partition }), { topic, partition, offset });
      ends.set(partitionKey({ topic, partition }), { topic, partition, offset: end });
    }
    for (const topic of names) {
      const topicEnds = [...ends.values()].filter((end) => end.topic === topic);
      metrics.lag.labels(topic).set(distance([...positions.values()], topicEnds));
    }
  };
  update([]);
  return update;
}

/** One run over an assignment. After any failure there is another, which starts from the committed offsets. */
async function consume(context: Context, assignment: Assignment, onProgress: () => void): Promise<void> {
  const { kafka, topics, prefix } = context;
  const { signal } = assignment;
  const updateLag = await trackLag(context, assignment.positions);
  if (assignment.positions.length === 0) return onProgress();

  const writer = new ProfileWriter(context, assignment);
  const positions = await recover(context, assignment, writer);
  const from = await kafka.committed(ingestGroup(prefix), [topics.control]);
  await eraseAhead(context, writer, { from, signal });

  // The control topic's first partition has one owner, who therefore also does the expiring.
  const isSweeper = positions.some(({ topic, partition }) => topic === topics.control && partition === 0);
  let sweepAt = isSweeper ? Date.now() + (await sweep(context, writer)) : Infinity;
  let committedAt = 0;
  for await (const batches of kafka.read(positions, signal)) {
    await ingestBatches(context, writer, batches);
    if (Date.now() - committedAt >= (writer.hasUncommitted ? COMMIT_EVERY_MS : CHECK_EVERY_MS)) {
      await writer.commit();
      committedAt = Date.now();
    }
    if (Date.now() >= sweepAt) sweepAt = Date.now() + (await sweep(context, writer));
    updateLag(batches);
    onProgress();
  }
  await writer.commit();
}

/** Starts the ingest role. Its topics must exist. The caller closes Kafka and Redis after `stop`. */
export function startIngest(dependencies: IngestDependencies): Ingest {
  const context = createContext(dependencies);
  const { kafka, topics, metrics, logger } = context;
  let status: IngestStatus = { ready: false, detail: 'joining the group, and checking Redis against Kafka' };
  let pausedBy: string | undefined;

  function onProgress(): void {
    if (pausedBy !== undefined) logger.info('ingest has resumed');
    pausedBy = undefined;
    metrics.paused.set(0);
    status = { ready: true, detail: 'ingesting' };
  }

  const member = kafka.joinGroup({
    groupId: ingestGroup(context.prefix),
    topics: [...topics.inputs, topics.control],
    async work(assignment) {
      metrics.partitions.set(assignment.positions.length);
      await consume(context, assignment, onProgress);
    },
    onRetry(error) {
      if (pausedBy !== error.code) logger.warn({ code: error.code }, `ingest is paused: ${error.message}`);
      pausedBy = error.code;
      metrics.paused.set(1);
      metrics.interruptions.labels(CAUSES[error.code] ?? 'kafka').inc();
      status = { ready: false, detail: `paused: ${error.message}` };
    },
  });
  return { done: member.done, stop: () => member.stop(), status: () => status };
}
