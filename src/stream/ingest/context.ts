import type { Logger } from 'pino';
import type { Kafka } from '../kafka/kafka.js';
import type { EventDecoder } from '../kafka/records/event.js';
import type { Topics } from '../kafka/topics.js';
import type { Inheritance } from '../portable/inheritance.js';
import type { RedisClient } from '../redis/connect.js';
import type { ProfileStore } from '../redis/profile-store.js';
import type { EventReader } from '../../input/sources/reader.js';
import type { Enricher } from './enrich.js';
import type { Meter } from './metrics.js';

/** What the steps of ingest share for the life of a group member. */
export interface IngestContext {
  kafka: Kafka;
  redis: RedisClient;
  store: ProfileStore;
  prefix: string;
  topics: Topics;
  decoder: EventDecoder;
  reader: EventReader;
  /** For the canonical events of `produce` and `backfill`, to which no source or mapping applies. */
  ownReader: EventReader;
  /** Only with `--enrich`. */
  enricher?: Enricher;
  /** It is read before the first event. */
  inheritance?: Inheritance;
  expiryMs: number;
  meter: Meter;
  logger: Logger;
  /** Logs a warning the first time that `key` is given. */
  warnOnce(key: string, message: string): void;
}
