import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import { Cluster, Redis, type RedisOptions, ReplyError } from 'ioredis';
import type { Logger } from 'pino';
import { messageOf, TripstitchError } from '../../support/errors.js';
import type { RedisSettings } from '../../settings/groups/redis.js';

export type RedisClient = Redis | Cluster;

const RECONNECT_DELAY_MS = 200;
/** The default of a second is too little for a TLS handshake on a busy processor. */
const SLOTS_TIMEOUT_MS = 10_000;

/** Turns what ioredis throws into one line, retryable unless only a change of settings can help. */
export function redisError(cause: unknown, doing: string = 'use Redis'): TripstitchError {
  if (cause instanceof TripstitchError) return cause;
  // A Cluster reports that no node answered, and keeps the reason aside.
  const reason = messageOf((cause as { lastNodeError?: Error } | undefined)?.lastNodeError ?? cause);
  const said = `cannot ${doing}: ${reason.replace(/\s+/g, ' ').trim()}`;
  if (/NOAUTH|WRONGPASS|NOPERM|without any password/.test(reason)) {
    return new TripstitchError(
      'TRIPSTITCH_REDIS_LOGIN',
      `${said}; check --redis-password and the user's rights`,
    );
  }
  if (/certificate/i.test(reason))
    return new TripstitchError(
      'TRIPSTITCH_REDIS_TLS',
      `${said}; check --redis-ca-file and the host in --redis-url`,
    );
  if (/^MOVED |cluster support disabled/.test(reason)) {
    return new TripstitchError(
      'TRIPSTITCH_SETTINGS',
      `${said}; set --redis-cluster if, and only if, it is a Cluster`,
    );
  }
  if (/WRONGTYPE|DB index/.test(reason)) {
    return new TripstitchError(
      'TRIPSTITCH_SETTINGS',
      `${said}; check --redis-url, and that nothing else uses --prefix`,
    );
  }
  // ioredis attaches the command to its errors, and its arguments may name cookies: so no `cause`.
  if (/\bOOM\b/.test(reason)) {
    const message = `cannot ${doing}: it is out of memory; raise its maxmemory, or lower --profile-expiry-days`;
    return new TripstitchError('TRIPSTITCH_REDIS_FULL', message, { retryable: true });
  }
  const message = `${said}; check that Redis is running, and --redis-url`;
  return new TripstitchError('TRIPSTITCH_REDIS_UNAVAILABLE', message, { retryable: true });
}

/**
 * Node sends no server name (SNI) unless told to, and managed services route by it. A server that is known only by
 * its address goes under the URL's name, and its certificate may be for either.
 */
function tlsFor(host: string, urlHost: string, ca: Buffer | undefined): ConnectionOptions {
  return {
    ca,
    servername: [host, urlHost].find((name) => !isIP(name)),
    checkServerIdentity: (name, certificate) =>
      checkServerIdentity(name, certificate) && checkServerIdentity(host, certificate),
  };
}

function hostAndPort(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(':');
  return { host: address.slice(0, colon), port: Number(address.slice(colon + 1)) };
}

/** ioredis has one set of TLS options for all Sentinels, and no public way to ask for each by its own name. */
function nameSentinels(client: Redis, tlsOf: (host: string) => ConnectionOptions): void {
  interface Connector {
    connectToSentinel(this: Connector, sentinel: { host: string }, options?: RedisOptions): unknown;
  }
  const { connector } = client as unknown as { connector: Connector };
  const plain = Object.getPrototypeOf(connector) as Connector;
  connector.connectToSentinel = (sentinel, options) =>
    plain.connectToSentinel.call(connector, sentinel, { ...options, tls: tlsOf(sentinel.host) });
}

function createClient(settings: RedisSettings, url: URL): RedisClient {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = Number(url.port || 6379);
  const ca = settings.redisCaFile === undefined ? undefined : readFileSync(settings.redisCaFile);
  const tls = url.protocol === 'rediss:' || ca ? { ca } : undefined;
  const options = {
    username: decodeURIComponent(url.username) || undefined,
    password: settings.redisPassword ?? (decodeURIComponent(url.password) || undefined),
    tls,
    protocol: 2,
    // Commands fail while Redis is away, rather than queue up: callers know what is safe to repeat.
    maxRetriesPerRequest: 0,
    socketTimeout: 30_000,
  } satisfies RedisOptions;
  const reconnect = (): number => RECONNECT_DELAY_MS;

  if (settings.redisCluster) {
    const node = (at: { host: string; port: number }): typeof at & { tls?: ConnectionOptions } => ({
      ...at,
      tls: tls && tlsFor(at.host, host, ca),
    });
    return new Cluster([node({ host, port })], {
      // By default names become addresses, which certificates do not cover, and which a failover may change.
      dnsLookup: (name, found) => found(null, name),
      // The one hook that sees each node, and so can give it TLS options of its own.
      natMap: (address) => node(hostAndPort(address)),
      slotsRefreshTimeout: SLOTS_TIMEOUT_MS,
      // It asks a node at random, and if that fails `connect` never settles. Commands report a Cluster that is down.
      enableReadyCheck: false,
      lazyConnect: true,
      enableOfflineQueue: false,
      clusterRetryStrategy: reconnect,
      redisOptions: options,
    });
  }
  const single = {
    ...options,
    db: Number(url.pathname.slice(1)) || 0,
    lazyConnect: true,
    enableOfflineQueue: false,
    retryStrategy: reconnect,
    // After a failover the old master answers as a replica, and only a new connection finds the new one.
    reconnectOnError: (error: Error) => error.message.includes('READONLY'),
  };
  if (settings.redisSentinels === undefined)
    return new Redis({ ...single, host, port, tls: tls && tlsFor(host, host, ca) });
  const sentinels = settings.redisSentinels.map(hostAndPort);
  const tlsOf = (name: string): ConnectionOptions => tlsFor(name, isIP(host) ? sentinels[0].host : host, ca);
  const client = new Redis({
    ...single,
    name: settings.redisSentinelMaster,
    sentinels,
    // The master is connected to with what this returns.
    natMap(address) {
      const at = hostAndPort(address);
      return { ...(tls && tlsOf(at.host)), ...at };
    },
    sentinelPassword: settings.redisSentinelPassword,
    sentinelRetryStrategy: reconnect,
    failoverDetector: true,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelTLS: tls,
  });
  if (tls) nameSentinels(client, tlsOf);
  return client;
}

/** Throws if a master refuses the login or is not trusted, which commands would report only as a lost connection. */
async function greetMasters(cluster: Cluster): Promise<void> {
  const errors: unknown[] = [];
  const keep = (error: unknown): void => void errors.push(error);
  cluster.on('node error', keep);
  await Promise.all(mastersOf(cluster).map((master) => master.ping().catch(() => undefined)));
  cluster.off('node error', keep);
  for (const error of errors) if (!redisError(error).retryable) throw error;
}

/** Connects, or throws a one-line error. Later the client reconnects by itself. End it with `disconnect()`. */
export async function connectRedis(settings: RedisSettings, logger?: Logger): Promise<RedisClient> {
  const url = new URL(settings.redisUrl);
  const doing = `reach Redis at ${settings.redisSentinels?.join(',') ?? url.host}`;
  let client: RedisClient;
  try {
    client = createClient(settings, url);
  } catch (cause) {
    throw new TripstitchError('TRIPSTITCH_SETTINGS', `cannot ${doing}: ${messageOf(cause)}`, { cause });
  }
  try {
    // The reason for a failure comes as an event, before `connect` rejects with a vaguer one.
    await new Promise((resolve, reject) => {
      client.on('error', reject).connect().then(resolve, reject);
    });
    if (client instanceof Cluster) await greetMasters(client);
  } catch (error) {
    client.disconnect();
    throw redisError(error, doing);
  }
  let isUp = true;
  client.on('close', () => {
    if (isUp && client.status !== 'end') logger?.debug('the connection to Redis closed');
    isUp = false;
  });
  client.on('ready', () => {
    if (!isUp) logger?.info('connected to Redis again');
    isUp = true;
  });
  return client;
}

/** The servers that hold keys: one, or each master of a Cluster. */
export function mastersOf(client: RedisClient): Redis[] {
  return client instanceof Cluster ? client.nodes('master') : [client];
}

/** What each master tells of its memory. A managed service may refuse to answer, or leave fields out. */
export function memoryOf(client: RedisClient): Promise<{ used: number; limit: number; policy?: string }[]> {
  const ask = (server: Redis): Promise<string> =>
    server.info('memory').catch((error: unknown) => {
      if (error instanceof ReplyError) return '';
      throw redisError(error);
    });
  return Promise.all(
    mastersOf(client).map(async (server) => {
      const info = await ask(server);
      const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
      return {
        used: Number(field('used_memory')),
        limit: Number(field('maxmemory')),
        policy: field('maxmemory_policy'),
      };
    }),
  );
}

/** Sends the commands of this turn of the event loop in one system call per server, not one each. */
export function gatherWrites(client: RedisClient): void {
  for (const { stream } of mastersOf(client)) {
    if (stream === undefined || stream.writableCorked > 0) continue;
    stream.cork();
    process.nextTick(() => stream.uncork());
  }
}
