import type { Logger } from 'pino';
import type { ErrorCode } from '../../support/errors.js';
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
import { DAY_MS } from '../../profiles/trip.js';
import { readInheritance } from '../portable/inheritance.js';
import type { RedisClient } from '../redis/connect.js';
import { ProfileStore } from '../redis/profile-store.js';
import type { IngestSettings } from '../../settings/groups/ingest.js';
import type { InputSettings } from '../../settings/groups/input.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { RedisSettings } from '../../settings/groups/redis.js';
import { createEventReader } from '../../input/sources/reader.js';
import { eraseAhead, ingestBatches } from './batch.js';
import type { IngestContext } from './context.js';
import { Enricher } from './enrich.js';
import { sweep } from './expire.js';
import { ForgottenLogins } from './forgotten-logins.js';
import { CAUSES, type Meter } from './metrics.js';
import { OldLogins } from './old-logins.js';
import { recover } from './recover.js';
import { ProfileWriter } from './writer.js';

/** Without it, a steady trickle would be taken a few records at a time, and cost as much as a flood. */
const GATHER_MS = 100;
const COMMIT_EVERY_MS = 1000;
/** How often an idle ingester looks whether Redis has lost data. */
const CHECK_EVERY_MS = 3000;

export type MemberSettings = KafkaSettings & RedisSettings & IngestSettings & Partial<InputSettings>;

export interface IngestStatus {
  ready: boolean;
  detail: string;
}

export interface MemberDependencies {
  settings: MemberSettings;
  kafka: Kafka;
  redis: RedisClient;
  meter: Meter;
  logger: Logger;
  onStatus(status: IngestStatus): void;
}

export function createContext({
  settings,
  kafka,
  redis,
  meter,
  logger,
}: Omit<MemberDependencies, 'onStatus'>): IngestContext {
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
    enricher: settings.enrich ? new Enricher(kafka, settings) : undefined,
    expiryMs: settings.profileExpiryDays * DAY_MS,
    meter,
    warnOnce(key, message) {
      if (!warned.has(key)) logger.warn(message);
      warned.add(key);
    },
  };
}

/** Returns the function that keeps the lag metric up to date as partitions move on. */
async function trackLag(
  { kafka, topics, meter }: IngestContext,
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
      meter('ingest_lag_records', distance([...positions.values()], topicEnds), topic);
    }
  };
  update([]);
  return update;
}

/** One run over an assignment. After any failure there is another, which starts from the committed offsets. */
async function consume(
  context: IngestContext,
  assignment: Assignment,
  onProgress: () => void,
): Promise<void> {
  const { kafka, topics, prefix } = context;
  const { signal } = assignment;
  const updateLag = await trackLag(context, assignment.positions);
  if (assignment.positions.length === 0) return onProgress();

  // Otherwise the first events after a start would go out without their travellers.
  await context.enricher?.follower.sync();
  context.inheritance ??= await readInheritance(kafka, topics.control);
  const writer = new ProfileWriter(context, assignment);
  const positions = await recover(context, assignment, writer);
  const from = await kafka.committed(ingestGroup(prefix), [topics.control]);
  await eraseAhead(context, writer, { from, signal });

  // The control topic's first partition has one owner, who therefore also does the expiring.
  const isSweeper = positions.some(({ topic, partition }) => topic === topics.control && partition === 0);
  let sweepAt = isSweeper ? Date.now() + (await sweep(context, writer)) : Infinity;
  const oldLogins = isSweeper ? new OldLogins(context, writer) : undefined;
  const forgotten = new ForgottenLogins(context);
  let committedAt = 0;
  for await (const batches of kafka.read(positions, signal, GATHER_MS)) {
    await ingestBatches(context, writer, forgotten, batches);
    if (Date.now() - committedAt >= (writer.hasUncommitted ? COMMIT_EVERY_MS : CHECK_EVERY_MS)) {
      await writer.commit();
      committedAt = Date.now();
    }
    if (Date.now() >= sweepAt) sweepAt = Date.now() + (await sweep(context, writer));
    await oldLogins?.takeTurn();
    updateLag(batches);
    onProgress();
  }
  await writer.commit();
}

/** One member of ingest's consumer group. */
export function startMember(dependencies: MemberDependencies): Running {
  const context = createContext(dependencies);
  const { kafka, topics, meter, logger } = context;
  /** The code of the error that has paused ingest, or how it stands otherwise. */
  let state: 'starting' | 'running' | ErrorCode = 'starting';

  function onProgress(): void {
    if (state === 'running') return;
    if (state !== 'starting') logger.info('ingest has resumed');
    state = 'running';
    meter('ingest_paused', 0);
    dependencies.onStatus({ ready: true, detail: 'ingesting' });
  }

  const group = kafka.joinGroup({
    groupId: ingestGroup(context.prefix),
    topics: [...topics.inputs, topics.control],
    async work(assignment) {
      meter('ingest_partitions', assignment.positions.length);
      await consume(context, assignment, onProgress);
    },
    onRetry({ code, message }) {
      if (state !== code) logger.warn({ code }, `ingest is paused: ${message}`);
      state = code;
      meter('ingest_paused', 1);
      meter('ingest_interruptions_total', 1, CAUSES[code] ?? 'kafka');
      dependencies.onStatus({ ready: false, detail: `paused: ${message}` });
    },
  });
  const parts = context.enricher ? [group, context.enricher.follower] : [group];
  const done = Promise.all(parts.map((part) => part.done)).then(() => undefined);
  return {
    done,
    async stop() {
      for (const part of parts) await part.stop();
    },
  };
}
