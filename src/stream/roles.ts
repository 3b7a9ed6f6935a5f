import { readFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import { collectDefaultMetrics, Registry } from 'prom-client';
import type { Peering } from '../api/http/peers.js';
import { Directory } from '../engine/directory.js';
import { createEventReader } from '../input/sources/reader.js';
import { KEPT_BY_ROLE, type KeptSettings } from '../settings/kept.js';
import { messageOf } from '../support/errors.js';
import { counter, gauges } from '../support/metrics.js';
import type { Model } from '../training/model.js';
import type { Role, RoleContext } from './context.js';
import { MatcherHoldings } from './holdings.js';
import { refuseOtherSecret } from './ingest/secret-check.js';
import { startIngest } from './ingest/start.js';
import type { Kafka } from './kafka/kafka.js';
import { persist } from './kafka/retry.js';
import { withKept } from './kept-settings.js';
import { Matcher } from './matcher/matcher.js';
import type { RedisClient } from './redis/connect.js';
import { noteFixedModel } from './redis/fixed-model.js';
import { findSecret, PUBLIC_KEY_IN_USE, recordSecret, secretUnder, watchSecret } from './secret.js';
import type { RunSettings } from './settings.js';
import { answerPeer } from './shards/calls.js';
import { Trainer } from './trainer/trainer.js';

export interface Process {
  settings: RunSettings;
  /** The settings that are not defaults. */
  given: KeptSettings;
  /** That of `--model`. */
  model?: Model;
  /** Resolves once the HTTP server listens. */
  port: Promise<number>;
  kafka: Kafka;
  redis: RedisClient;
  logger: Logger;
  fail(this: void, error: unknown): void;
}

export interface Roles {
  byName: ReadonlyMap<string, Role>;
  registry: Registry;
  directory?: Directory;
  peering?: Peering;
  stop(): Promise<void>;
}

export function hasRole({ role }: RunSettings, name: RunSettings['role']): boolean {
  return role === 'all' || role === name;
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
  port: Promise<number>,
  fixed?: Model,
): Pick<Roles, 'directory' | 'peering'> & { matcher?: Role } {
  const matcher = new Matcher(context, port, fixed);
  const { whole, shard, replica, linking } = matcher;
  const peering: Peering = {
    answer: (body) => answerPeer(body, shard, () => replica.held),
    linkerUrl: () => (linking.isOpen ? undefined : whole.linker?.url),
  };
  const directory = new Directory(new MatcherHoldings(matcher, createEventReader(context.settings)));
  return { matcher, directory, peering: whole.isShared ? peering : undefined };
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

/** Stands in for the roles while a state is restored. */
export async function pausedRoles({ settings }: Process): Promise<Roles> {
  const stop = (): Promise<void> => Promise.resolve();
  const status = (): ReturnType<Role['status']> => ({
    ready: false,
    detail: 'paused until a restore has ended; if it was cut short, run it again',
  });
  return {
    byName: new Map([['restore', { status, stop }]]),
    registry: await createRegistry(settings.role),
    stop,
  };
}

/** Starts the roles asked for, with the secret and the settings that the deployment keeps. */
export async function startRoles({
  settings,
  given,
  model,
  port,
  kafka,
  redis,
  logger,
  fail,
}: Process): Promise<Roles> {
  const has = (role: RunSettings['role']): boolean => hasRole(settings, role);
  const { userKeySecret, isRecorded } = await persist(
    () => openSecret(kafka, redis, settings, has('ingest')),
    { logger },
  );
  if (userKeySecret === undefined) logger.warn(PUBLIC_KEY_IN_USE);

  // A role has a say only in the settings that govern it, and a shadow in none.
  const governed = (['matcher', 'trainer', 'ingest'] as const).filter(
    (role) => has(role) && !settings.shadow,
  );
  const owned = governed.flatMap((role) => Object.keys(KEPT_BY_ROLE[role]));
  const note = (message: string): void => logger.info(message);
  const kept = await persist(() => withKept(kafka, { all: settings, given, owned }, note), { logger });
  // A shadow tells nobody of its links, so it may try any model.
  const publishUnverified = kept.publishUnverified || settings.shadow;

  const registry = await createRegistry(settings.role);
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

  if (has('matcher') && !settings.shadow) {
    await noteFixedModel(redis, settings.prefix, model).catch((error: unknown) =>
      logger.warn(`a snapshot will not know this matcher's model: ${messageOf(error)}`),
    );
  }

  const roles = new Map<string, Role>();
  if (has('ingest')) {
    const ingest = startIngest(context);
    ingest.done.catch(fail);
    roles.set('ingest', ingest);
  }
  // A fixed model makes refits pointless, unless they are all that this process is for.
  if (has('trainer') && model === undefined) roles.set('trainer', new Trainer(context));
  const { matcher, directory, peering } = has('matcher') ? startMatcher(context, port, model) : {};
  if (matcher) roles.set('matcher', matcher);

  async function stop(): Promise<void> {
    // In the order of the flow, so that each role sees the last writes of the one before.
    for (const role of roles.values()) await role.stop();
    await watch?.stop();
  }
  return { byName: roles, registry, directory, peering, stop };
}
