import { EventEmitter, once } from 'node:events';
import type { Logger } from 'pino';
import {
  distance,
  type Follower,
  type FollowOptions,
  type Kafka,
  partitionKey,
  type Position,
  type TopicPartition,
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
  let wanted = options.partitions ?? 'all';
  let reading = new AbortController();
  let hasDiscovered = false;
  const isWanted = ({ partition }: TopicPartition): boolean => wanted === 'all' || wanted.has(partition);
  signal.addEventListener('abort', () => reading.abort());

  async function discover(): Promise<boolean> {
    const ends = await kafka.offsets(topics, 'end');
    const isNew = (one: TopicPartition): boolean => isWanted(one) && !handled.has(partitionKey(one));
    if (hasDiscovered && !ends.some(isNew)) return false;
    const from = options.from === 'end' && !hasDiscovered ? ends : await kafka.offsets(topics, 'start');
    for (const [index, position] of from.entries())
      if (isNew(position))
        handled.set(partitionKey(position), { ...position, end: ends[index]?.offset ?? 0n });
    hasDiscovered = true;
    progress.emit('moved');
    return true;
  }

  async function readOn(): Promise<void> {
    const { signal: outdated } = (reading = new AbortController());
    await discover();
    if (signal.aborted) return;
    let discoveredAt = Date.now();
    for await (const batches of kafka.read([...handled.values()], outdated)) {
      for (const batch of batches) {
        if (outdated.aborted) return;
        const { topic, partition, offset, end } = batch;
        const before = handled.get(partitionKey(batch));
        if (batch.records.length > 0) await options.onBatch(batch);
        if (before && handled.get(partitionKey(batch)) === before)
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
      while (!hasDiscovered || distance(positions(), ends.filter(isWanted)) > 0) {
        await once(progress, 'moved', { signal }).catch(() => signal.throwIfAborted());
      }
    },
    only(partitions) {
      wanted = partitions;
      for (const [key, position] of handled) if (!isWanted(position)) handled.delete(key);
      reading.abort();
      progress.emit('moved');
    },
    lag(topic) {
      const partitions = [...handled.values()].filter((position) => position.topic === topic);
      return partitions.reduce((sum, { offset, end }) => sum + Math.max(0, Number(end - offset)), 0);
    },
  };
}
