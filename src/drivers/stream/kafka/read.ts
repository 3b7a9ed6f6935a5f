import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import type { ClusterLink } from './client.js';
import { type Fetched, splitResponse, unpack } from './fetch-response.js';
import { type Batch, partitionKey, type Position } from './kafka.js';
import { fetchBytes, protocolError } from './kafkajs.js';
import { byTopic, edgeOffsets, leaderOf } from './offsets.js';

const MAX_WAIT_MS = 1000;
/** A fetch returns as soon as there is a record, so after a few empty ones it may as well wait longer. */
const IDLE_WAIT_MS = 4000;
const EMPTY_FETCHES_TO_IDLE = 4;
const PARTITION_BYTES = 2 * 2 ** 20;
const FETCH_BYTES = 8 * 2 ** 20;
/** Bounds the memory that a well-compressed fetch takes up. */
const UNPACKED_PARTITION_BYTES = 4 * PARTITION_BYTES;
const OFFSET_OUT_OF_RANGE = 1;
/** A fetch that gathers records returns early once it has this much. */
const GATHERED_BYTES = 2 ** 20;

interface Wait {
  maxWaitTime: number;
  minBytes: number;
}

function waitAfter(emptyFetches: number, gatherMs: number): Wait {
  if (emptyFetches === 0 && gatherMs > 0) return { maxWaitTime: gatherMs, minBytes: GATHERED_BYTES };
  return { maxWaitTime: emptyFetches < EMPTY_FETCHES_TO_IDLE ? MAX_WAIT_MS : IDLE_WAIT_MS, minBytes: 1 };
}

async function fetchFrom(
  cluster: Cluster,
  nodeId: string,
  positions: Position[],
  wait: Wait,
): Promise<Fetched[]> {
  const topics = byTopic(positions, ({ partition, offset }) => ({
    partition,
    fetchOffset: String(offset),
    maxBytes: PARTITION_BYTES,
  }));
  const broker = await cluster.findBroker({ nodeId });
  const body = await fetchBytes(broker, { topics, ...wait, maxBytes: FETCH_BYTES });
  const response = splitResponse(body);
  for (const { errorCode } of [response, ...response.partitions]) {
    if (errorCode !== 0 && errorCode !== OFFSET_OUT_OF_RANGE) throw protocolError(errorCode);
  }
  return response.partitions;
}

/** Keeps one fetch under way to each leader, so that the next is on the wire while a batch is handled. */
export async function* read(
  link: ClusterLink,
  from: readonly Position[],
  { signal, logger, gatherMs = 0 }: { signal?: AbortSignal; logger?: Logger; gatherMs?: number },
): AsyncGenerator<Batch[]> {
  const positions = new Map(from.map((position) => [partitionKey(position), position]));
  const topics = [...new Set(from.map(({ topic }) => topic))];
  const doing = `read ${topics.join(', ')}`;
  const arrived: { nodeId: string; result: Promise<Fetched[]> }[] = [];
  let wake = (): void => {};
  const onAbort = (): void => wake();
  const leaders = new Map<string, string>();
  /** By leader, in a row. */
  const emptyFetches = new Map<string, number>();

  function startFetch(nodeId: string, wasBusy: boolean): void {
    const empty = wasBusy ? 0 : (emptyFetches.get(nodeId) ?? 0) + 1;
    emptyFetches.set(nodeId, empty);
    const led = [...positions.values()].filter((position) => leaders.get(partitionKey(position)) === nodeId);
    const result = link.use(doing, (cluster) => fetchFrom(cluster, nodeId, led, waitAfter(empty, gatherMs)));
    const announce = (): void => {
      arrived.push({ nodeId, result });
      wake();
    };
    result.then(announce, announce);
  }

  async function advance(fetched: Fetched): Promise<Batch> {
    const { topic, partition } = fetched;
    const key = partitionKey(fetched);
    const offset = positions.get(key)?.offset ?? 0n;
    let batch = unpack(fetched, offset, UNPACKED_PARTITION_BYTES);
    if (fetched.errorCode === OFFSET_OUT_OF_RANGE) {
      const [start] = await link.use(doing, (cluster) => edgeOffsets(cluster, [fetched], 'start'));
      const details = { topic, partition, wanted: String(offset), start: String(start.offset) };
      logger?.warn(details, 'the partition no longer holds the offset wanted; reading from its start');
      batch = { ...batch, offset: start.offset, end: start.offset };
    }
    // The broker fills a fetch in the order asked, so partitions that were served go to the back.
    if (batch.offset !== offset) positions.delete(key);
    positions.set(key, { topic, partition, offset: batch.offset });
    return batch;
  }

  signal?.addEventListener('abort', onAbort);
  try {
    if (from.length === 0) {
      while (!signal?.aborted) yield await sleep(MAX_WAIT_MS, [], { signal }).catch(() => []);
      return;
    }
    // When a leader changes, its fetch fails with a retryable error, and the caller reads anew.
    await link.use(doing, async (cluster) => {
      await cluster.addMultipleTargetTopics(topics);
      for (const [key, position] of positions) leaders.set(key, leaderOf(cluster, position));
    });
    for (const nodeId of new Set(leaders.values())) startFetch(nodeId, false);
    while (!signal?.aborted) {
      if (arrived.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      if (signal?.aborted) return;
      const batches: Batch[] = [];
      for (const { nodeId, result } of arrived.splice(0)) {
        const partitions = await result;
        for (const fetched of partitions) batches.push(await advance(fetched));
        const isBusy = partitions.some(({ bytes }) => bytes.length > 0);
        startFetch(nodeId, isBusy);
      }
      yield batches;
    }
  } finally {
    signal?.removeEventListener('abort', onAbort);
    await link.close();
  }
}
