import { EventEmitter, once } from 'node:events';
import type { Logger } from 'pino';
import {
  distance,
  type Follower,
  type FollowOptions,
  type Kafka,
  partitionKey,
  type Position,
} from './kafka.js';
import { persist, untilAborted } from './retry.js';

/** How often to look for partitions added to a topic. */
const DISCOVER_EVERY_MS = 30_000;

export function follow(kafka: Kafka, options: FollowOptions, logger?: Logger): Follower {
  const { topics } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  const progress = new EventEmitter().setMaxListeners(0);
  const handled = new Map<string, Position & { end: bigint }>();

  async function discover(): Promise<boolean> {
    const known = handled.size;
    const ends = await kafka.offsets(topics, 'end');
    if (ends.length === known) return false;
    const from = options.from === 'end' && known === 0 ? ends : await kafka.offsets(topics, 'start');
    for (const [index, position] of from.entries()) {
      const key = partitionKey(position);
      if (!handled.has(key)) handled.set(key, { ...position, end: ends[index]?.offset ?? 0n });
    }
    progress.emit('moved');
    return true;
  }

  async function readOn(): Promise<void> {
    await discover();
    let discoveredAt = Date.now();
    for await (const batches of kafka.read([...handled.values()], signal)) {
      for (const batch of batches) {
        const { topic, partition, offset, end } = batch;
        if (batch.records.length > 0) await options.onBatch(batch);
        handled.set(partitionKey(batch), { topic, partition, offset, end });
      }
      progress.emit('moved');
      if (Date.now() - discoveredAt < DISCOVER_EVERY_MS) continue;
      if (await discover()) return;
      discoveredAt = Date.now();
    }
  }

  async function run(): Promise<void> {
    while (!signal.aborted) await persist(readOn, { signal, logger });
  }

  const done = untilAborted(run(), signal);
  // A failure also ends every `sync`, and is thrown from there.
  done.catch((error: unknown) => stopping.abort(error));
  const positions = (): Position[] =>
    [...handled.values()].map(({ topic, partition, offset }) => ({ topic, partition, offset }));

  return {
    done,
    positions,
    async stop() {
      stopping.abort();
      await Promise.allSettled([done]);
    },
    async sync() {
      const ends = await persist(() => kafka.offsets(topics, 'end'), { signal, logger });
      while (handled.size === 0 || distance(positions(), ends) > 0) {
        await once(progress, 'moved', { signal }).catch(() => signal.throwIfAborted());
      }
    },
    lag(topic) {
      const partitions = [...handled.values()].filter((position) => position.topic === topic);
      return partitions.reduce((sum, { offset, end }) => sum + Math.max(0, Number(end - offset)), 0);
    },
  };
}
