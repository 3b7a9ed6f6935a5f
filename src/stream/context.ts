import type { Registry } from 'prom-client';
import type { Kafka } from './kafka/kafka.js';
import type { RedisClient } from './redis/connect.js';
import type { LoopDeps } from './loop.js';

/** What every role is given. */
export interface RoleContext<Settings> extends LoopDeps {
  settings: Settings;
  kafka: Kafka;
  redis: RedisClient;
  registry: Registry;
}

export interface Role {
  status(): { ready: boolean; detail: string };
  /** Finishes and commits the work under way. */
  stop(): Promise<void>;
}
