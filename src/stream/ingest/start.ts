import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { startThread } from '../../support/thread.js';
import type { Kafka, Running } from '../kafka/kafka.js';
import type { RedisClient } from '../redis/connect.js';
import { type IngestStatus, type MemberSettings, startMember } from './member.js';
import { createMeters, type Meter } from './metrics.js';
import type { IngestListener, IngestThread } from './thread.js';

/** V8 grows a young heap towards its limit for hours, which looks like a leak. More than this adds no speed. */
const YOUNG_HEAP_MB = 48;

export interface IngestDependencies {
  settings: MemberSettings;
  /** Used when there is one thread. Worker threads make their own connections from the settings. */
  kafka: Kafka;
  redis: RedisClient;
  registry: Registry;
  logger: Logger;
}

/** `stop` finishes the batches in hand, commits, and leaves the group. */
export interface Ingest extends Running {
  status(): IngestStatus;
}

function startInThread(
  { settings, logger }: IngestDependencies,
  meter: Meter,
  onStatus: (status: IngestStatus) => void,
): Running {
  const thread = startThread<IngestThread, IngestListener>(new URL('thread.js', import.meta.url), {
    listener: { meter, onStatus, log: (level, fields, text) => logger[level](fields, text) },
    youngHeapMb: YOUNG_HEAP_MB,
  });
  const done = thread.call.run(settings, logger.level);
  return {
    done,
    async stop() {
      await Promise.allSettled([thread.call.stop(), done]);
      await thread.stop();
    },
  };
}

/**
 * Starts the ingest role, whose topics must exist. Each thread is a member of the consumer group, so
 * Kafka shares the work between threads just as it does between processes.
 */
export function startIngest(dependencies: IngestDependencies): Ingest {
  const { ingestThreads } = dependencies.settings;
  const statuses: IngestStatus[] = [];
  const members = createMeters(dependencies.registry, ingestThreads).map((meter, index) => {
    const onStatus = (status: IngestStatus): void => void (statuses[index] = status);
    onStatus({ ready: false, detail: 'joining the group, and checking Redis against Kafka' });
    if (ingestThreads === 1) return startMember({ ...dependencies, meter, onStatus });
    return startInThread(dependencies, meter, onStatus);
  });
  const done = Promise.all(members.map((member) => member.done)).then(() => undefined);
  // The owner may look at `done` later than it fails.
  done.catch(() => undefined);
  return {
    done,
    status: () => statuses.find(({ ready }) => !ready) ?? statuses[0],
    async stop() {
      await Promise.all(members.map((member) => member.stop()));
    },
  };
}
