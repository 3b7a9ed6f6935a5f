import { readFileSync } from 'node:fs';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import kafkajs from 'kafkajs';
import { messageOf, TripstitchError } from '../../support/errors.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import { CODECS } from './compression.js';
import { kafkaError } from './errors.js';
import { patchKafkajs } from './patches.js';
import { saslOptions } from './sasl.js';

function tlsOptions(settings: KafkaSettings): ConnectionOptions | boolean {
  const files = [settings.kafkaCaFile, settings.kafkaCertFile, settings.kafkaKeyFile];
  if (files.every((file) => file === undefined))
    return settings.kafkaTls || settings.kafkaSaslMechanism === 'aws-msk-iam';
  try {
    const [ca, cert, key] = files.map((file) => (file === undefined ? undefined : readFileSync(file)));
    return { secureContext: createSecureContext({ ca, cert, key }) };
  } catch (cause) {
    const message = `cannot load the Kafka TLS files: ${messageOf(cause)}`;
    throw new TripstitchError('TRIPSTITCH_SETTINGS', message, { cause });
  }
}

export function createClient(settings: KafkaSettings): kafkajs.Kafka {
  patchKafkajs();
  Object.assign(kafkajs.CompressionCodecs, CODECS);
  return new kafkajs.Kafka({
    clientId: settings.prefix,
    brokers: [...settings.kafkaBrokers],
    ssl: tlsOptions(settings),
    sasl: saslOptions(settings),
    connectionTimeout: 10_000,
    // Enough to try each seed broker. Lasting outages are retried by callers, who can be told to stop.
    retry: { initialRetryTime: 25, maxRetryTime: 500, retries: 3 + settings.kafkaBrokers.length },
    // Whatever matters is thrown as well, and its own log lines would quote topics' contents.
    logLevel: kafkajs.logLevel.NOTHING,
  });
}

interface Connectable {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
}

/**
 * Connects on first use, and afresh after any failure. kafkajs can be left with stale leaders or
 * half-closed sockets, and starting again mends all such states at once.
 */
export class Link<Client extends Connectable> {
  private readonly create: () => Client;
  private current: { client: Client; connected: Promise<void>; users: number } | undefined;

  constructor(create: () => Client) {
    this.create = create;
  }

  /** `doing` completes "cannot ..." in the error. */
  async use<Result>(doing: string, action: (client: Client) => Promise<Result>): Promise<Result> {
    if (this.current === undefined) {
      const client = this.create();
      this.current = { client, connected: client.connect(), users: 0 };
    }
    const mine = this.current;
    mine.users++;
    try {
      await mine.connected;
      return await action(mine.client);
    } catch (error) {
      if (this.current === mine) this.current = undefined;
      throw kafkaError(error, doing);
    } finally {
      if (--mine.users === 0 && this.current !== mine) void Link.drop(mine.client);
    }
  }

  /** Calls under way run to their end, and the last one disconnects. */
  async close(): Promise<void> {
    const mine = this.current;
    this.current = undefined;
    if (mine?.users === 0) await Link.drop(mine.client);
  }

  private static async drop(client: Connectable): Promise<void> {
    // A connection that fails to close is gone all the same.
    await client.disconnect().catch(() => undefined);
  }
}
