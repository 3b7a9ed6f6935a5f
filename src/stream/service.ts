import type { Logger } from 'pino';
import { createHttpServer, type Health, type HttpServer } from '../api/http/server.js';
import { operatingPoint } from '../linking/operating-point.js';
import type { KeptSettings } from '../settings/kept.js';
import { gauge } from '../support/metrics.js';
import { readModel } from '../training/folder.js';
import { refuseDataLoss } from './data-loss.js';
import { connectKafka, requireRights } from './kafka/connect.js';
import { persist } from './kafka/retry.js';
import { enrichRights, roleRights } from './kafka/rights.js';
import { topicsOf, topicSpecs } from './kafka/topics.js';
import { followRestore } from './portable/inheritance.js';
import { connectRedis } from './redis/connect.js';
import { hasRole, pausedRoles, type Process, type Roles, startRoles } from './roles.js';
import type { RunSettings } from './settings.js';
import { isShared, requireSharing } from './shards/setup.js';

export interface Service {
  /** Rejects on a failure that no retry can mend, and otherwise never settles. */
  readonly failed: Promise<never>;
  /** Drains and commits. It waits for as long as Kafka or Redis is away, so give it a deadline. */
  stop(): Promise<void>;
}

/** Some roles with their HTTP server. A restore makes a process go from one stage to another, on the same port. */
interface Stage {
  roles: Roles;
  http: HttpServer;
  port: number;
  isStopping: boolean;
}

async function stopRoles(stage: Stage): Promise<void> {
  if (stage.isStopping) return;
  stage.isStopping = true;
  await stage.roles.stop();
}

async function nextStage(process: Process, isPaused: boolean, before?: Stage): Promise<Stage> {
  const { settings, logger, fail } = process;
  if (before) await stopRoles(before);
  const roles = await (isPaused ? pausedRoles : startRoles)(process);
  const { byName, registry, directory, peering } = roles;
  const ready = (): Health => {
    const statuses = [...byName].map(([name, role]) => [name, role.status()] as const);
    return {
      ok: !stage.isStopping && statuses.every(([, status]) => status.ready),
      ...Object.fromEntries(statuses),
    };
  };
  gauge(registry, 'ready', 'Whether /readyz answers 200.', () => ready().ok);
  const port = before?.port ?? settings.httpPort;
  const live = (): Health => ({ ok: true });
  const http = createHttpServer({
    settings: { ...settings, httpPort: port },
    registry,
    logger,
    live,
    ready,
    directory,
    peering,
  });
  const stage: Stage = { roles, http, port, isStopping: false };
  await before?.http.close();
  // A failure to listen ends the service like any other, so that the roles leave their groups.
  await http.listen().then((url) => {
    stage.port ||= Number(new URL(url).port);
    logger.info(
      { url, roles: [...byName.keys()], prefix: settings.prefix },
      isPaused ? 'paused for a restore' : 'started',
    );
  }, fail);
  return stage;
}

/** Connects, creates missing topics, and starts the roles asked for with their HTTP server. `given` has the settings that are not defaults. */
export async function startService(
  settings: RunSettings,
  given: KeptSettings,
  logger: Logger,
): Promise<Service> {
  const has = (role: RunSettings['role']): boolean => hasRole(settings, role);
  const model = has('matcher') && settings.model !== undefined ? await readModel(settings.model) : undefined;
  // Settings that contradict each other are refused now, and not when the first model comes.
  operatingPoint(
    { threshold: 0, quality: { precision: 0, recall: 0, f1: 0, averagePrecision: 0 }, curve: [] },
    settings,
  );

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
  if (has('matcher') && isShared(settings)) await persist(() => requireSharing(kafka, settings), { logger });
  const warn = (message: string): void => logger.warn(message);
  await persist(() => refuseDataLoss({ kafka, redis, settings }, warn), { logger });

  let fail: (error: unknown) => void = () => {};
  const failed = new Promise<never>((_, reject) => (fail = reject));
  failed.catch(() => undefined);
  let onListening: (port: number) => void = () => {};
  const port = new Promise<number>((resolve) => (onListening = resolve));
  const process = { settings, given, model, port, kafka, redis, logger, fail };
  let stage: Stage | undefined;
  const restores = followRestore(kafka, topicsOf(settings).control, async (isUnderWay) => {
    stage = await nextStage(process, isUnderWay, stage);
    onListening(stage.port);
  });
  restores.done.catch(fail);
  await restores.started;

  async function stop(): Promise<void> {
    await restores.stop();
    if (stage) await stopRoles(stage);
    await Promise.all([stage?.http.close(), kafka.close()]);
    redis.disconnect();
  }
  return { failed, stop };
}
