import { readFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { Directory } from '../engine/directory.js';
import type { Model } from '../training/model.js';
import { readModel } from '../training/folder.js';
import { createHttpServer, type Health } from '../api/http/server.js';
import { createEventReader } from '../input/sources/reader.js';
import { refuseOtherSecret } from './ingest/secret-check.js';
import { startIngest } from './ingest/start.js';
import { connectKafka, requireRights } from './kafka/connect.js';
import type { Kafka } from './kafka/kafka.js';
import { persist } from './kafka/retry.js';
import { enrichRights, roleRights } from './kafka/rights.js';
import { topicSpecs } from './kafka/topics.js';
import { operatingPoint } from '../linking/operating-point.js';
import { connectRedis, type RedisClient } from './redis/connect.js';
import type { Role, RoleContext } from './context.js';
import { refuseDataLoss } from './data-loss.js';
import { MatcherHoldings } from './holdings.js';
import { withKept } from './kept-settings.js';
import { KEPT_BY_ROLE, type KeptSettings } from '../settings/kept.js';
import { Matcher } from './matcher/matcher.js';
import { counter, gauge, gauges } from '../support/metrics.js';
import { findSecret, PUBLIC_KEY_IN_USE, recordSecret, secretUnder, watchSecret } from './secret.js';
import type { RunSettings } from './settings.js';
import { Trainer } from './trainer/trainer.js';

export interface Service {
  /** Rejects on a failure that no retry can mend, and otherwise never settles. */
  readonly failed: Promise<never>;
  /** Drains and commits. It waits for as long as Kafka or Redis is away, so give it a deadline. */
  stop(): Promise<void>;
}

async function createRegistry(role: string): Promise<Registry> {
  const registry = new Registry();
  const manifest = await readFile(new URL('../../package.json', import.meta.url), 'utf8');
  const { version } = JSON.parse(manifest) as { version: string };
  // The default samples the event loop's delay a hundred times a second, which an idle service would feel.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 500 });
  gauges(registry, 'build_info', 'The release and role.', ['version', 'role'], () => [
    [{ version, role }, 1],
  ]);
  return registry;
}

function startMatcher(
  context: RoleContext<RunSettings>,
  fixed?: Model,
): { matcher?: Role; directory?: Directory } {
  const reader = createEventReader(context.settings);
  const matcher = new Matcher(context, fixed);
  return { matcher, directory: new Directory(new MatcherHoldings(matcher, reader)) };
}

/** Of an earlier release's roles only ingest had to be given the secret, so only ingest says which it was. */
async function openSecret(
  kafka: Kafka,
  redis: RedisClient,
  settings: RunSettings,
  ingests: boolean,
): Promise<{ userKeySecret: string | undefined; isRecorded: boolean }> {
  let recorded = await findSecret(kafka, settings);
  if (recorded === 'unrecorded') await refuseOtherSecret(kafka, redis, settings);
  if (typeof recorded === 'string' && (ingests || (recorded === 'new' && !settings.shadow)))
    recorded = await recordSecret(kafka, settings, recorded);
  return { userKeySecret: secretUnder(recorded, settings), isRecorded: typeof recorded !== 'string' };
}

/** Connects, creates missing topics, and starts the roles asked for with their HTTP server. `given` has the settings that are not defaults. */
export async function startService(
  settings: RunSettings,
  given: KeptSettings,
  logger: Logger,
): Promise<Service> {
  const has = (role: RunSettings['role']): boolean => settings.role === 'all' || settings.role === role;
  const model = has('matcher') && settings.model !== undefined ? await readModel(settings.model) : undefined;
  // Settings that contradict each other are refused now, and not when the first model comes.
  operatingPoint(
    { threshold: 0, quality: { precision: 0, recall: 0, f1: 0, averagePrecision: 0 }, curve: [] },
    settings,
  );

  const registry = await createRegistry(settings.role);
  const redis = await connectRedis(settings, logger);
  const kafka = await connectKafka(settings, logger);
  // Kafka has answered, so a failure now is one that passes, such as an election among new partitions.
  await persist(() => kafka.ensureTopics(topicSpecs(settings)), { logger });
  // Otherwise a matcher would be ready until the day that it had to become the linker.
  const needs = roleRights(settings.prefix);
  const rights = [
    ...(has('ingest') ? needs.ingest : []),
    ...(has('ingest') && settings.enrich ? enrichRights(settings.prefix) : []),
    ...(has('matcher') && !settings.shadow ? needs.matcher : []),
  ];
  await persist(() => requireRights(kafka, rights), { logger });
  const warn = (message: string): void => logger.warn(message);
  await persist(() => refuseDataLoss({ kafka, redis, settings }, warn), { logger });
  const { userKeySecret, isRecorded } = await persist(
    () => openSecret(kafka, redis, settings, has('ingest')),
    { logger },
  );
  if (userKeySecret === undefined) warn(PUBLIC_KEY_IN_USE);

  // A role has a say only in the settings that govern it, and a shadow in none.
  const governed = (['matcher', 'trainer', 'ingest'] as const).filter(
    (role) => has(role) && !settings.shadow,
  );
  const owned = governed.flatMap((role) => Object.keys(KEPT_BY_ROLE[role]));
  const note = (message: string): void => logger.info(message);
  const kept = await persist(() => withKept(kafka, { all: settings, given, owned }, note), { logger });
  // A shadow tells nobody of its links, so it may try any model.
  const publishUnverified = kept.publishUnverified || settings.shadow;

  let fail: (error: unknown) => void = () => {};
  const failed = new Promise<never>((_, reject) => (fail = reject));
  failed.catch(() => undefined);
  const retries = counter(registry, 'retries_total', 'Steps that failed and were run again.', { step: [] });
  const context = {
    settings: { ...kept, publishUnverified, userKeySecret },
    kafka,
    redis,
    registry,
    logger,
    retries,
    fail,
  };
  const watch = isRecorded ? undefined : watchSecret(kafka, settings);
  watch?.done.catch(fail);

  const roles = new Map<string, Role>();
  if (has('ingest')) {
    const ingest = startIngest(context);
    ingest.done.catch(fail);
    roles.set('ingest', ingest);
  }
  // A fixed model makes refits pointless, unless they are all that this process is for.
  if (has('trainer') && model === undefined) roles.set('trainer', new Trainer(context));
  const { matcher, directory } = has('matcher') ? startMatcher(context, model) : {};
  if (matcher) roles.set('matcher', matcher);

  let isStopping = false;
  const ready = (): Health => {
    const statuses = [...roles].map(([name, role]) => [name, role.status()] as const);
    return {
      ok: !isStopping && statuses.every(([, status]) => status.ready),
      ...Object.fromEntries(statuses),
    };
  };
  gauge(registry, 'ready', 'Whether /readyz answers 200.', () => ready().ok);
  const http = createHttpServer({ settings, registry, logger, live: () => ({ ok: true }), ready, directory });

  async function stop(): Promise<void> {
    isStopping = true;
    // In the order of the flow, so that each role sees the last writes of the one before.
    for (const role of roles.values()) await role.stop();
    await watch?.stop();
    await Promise.all([http.close(), kafka.close()]);
    redis.disconnect();
  }

  // A failure to listen ends the service like any other, so that the roles leave their groups.
  await http
    .listen()
    .then((url) => logger.info({ url, roles: [...roles.keys()], prefix: settings.prefix }, 'started'), fail);
  return { failed, stop };
}
