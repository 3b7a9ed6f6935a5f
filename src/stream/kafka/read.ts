import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import { type ClusterLink, edgeOffsets, fetchFrom, partitionsOf } from './cluster.js';
import { committedBatch } from './committed.js';
import { protocolErrorOf } from './errors.js';
import { type Batch, partitionKey, type Position } from './kafka.js';
import { isCorrupt } from './records/versioned.js';

const MAX_WAIT_MS = 1000;
/** A fetch returns as soon as there is a record, so after a few empty ones it may as well wait longer. */
const IDLE_WAIT_MS = 4000;
const EMPTY_FETCHES_TO_IDLE = 4;
/** A fetch that gathers records returns early once it has this much. */
const GATHERED_BYTES = 2 ** 20;
const FETCH_BYTES = 8 * 2 ** 20;
const FIRST_FETCH_BYTES = 2 ** 20;

/** The partitions that one broker leads, and how the last fetches from it went. */
interface Source {
  leader: number;
  positions: Map<string, Position>;
  emptyFetches: number;
  maxBytes: number;
}

async function fetchNext(cluster: Cluster, source: Source, gatherMs: number): Promise<Batch[]> {
  const { leader, positions, emptyFetches, maxBytes } = source;
  const wait =
    emptyFetches === 0 && gatherMs > 0
      ? { maxWaitTime: gatherMs, minBytes: GATHERED_BYTES }
      : { maxWaitTime: emptyFetches < EMPTY_FETCHES_TO_IDLE ? MAX_WAIT_MS : IDLE_WAIT_MS, minBytes: 1 };
  const limits = { ...wait, maxBytes, partitionBytes: Math.ceil(maxBytes / 4) };
  const fetched = await fetchFrom(cluster, leader, [...positions.values()], limits);
  let unpacked = 0;
  for (const { messages } of fetched) for (const { value } of messages) unpacked += (value?.length ?? 0) + 16;
  source.emptyFetches = unpacked > 0 ? 0 : emptyFetches + 1;
  // The broker counts compressed bytes. This keeps a fetch near FETCH_BYTES once it is unpacked.
  if (unpacked > 0) source.maxBytes = Math.min(FETCH_BYTES, Math.ceil((maxBytes * FETCH_BYTES) / unpacked));
  return fetched.map((one) => committedBatch(one, positions.get(partitionKey(one))?.offset ?? 0n));
}

/** Moves the partitions that no longer hold the offset wanted to their start. */
async function restart(cluster: Cluster, { positions }: Source, logger?: Logger): Promise<Batch[]> {
  const wanted = [...positions.values()];
  const [starts, ends] = [
    await edgeOffsets(cluster, wanted, 'start'),
    await edgeOffsets(cluster, wanted, 'end'),
  ];
  return starts.flatMap((start, at) => {
    const offset = positions.get(partitionKey(start))?.offset ?? 0n;
    if (offset >= start.offset && offset <= ends[at].offset) return [];
    const details = { ...start, wanted: String(offset), offset: String(start.offset) };
    logger?.warn(details, 'the partition no longer holds the offset wanted; reading from its start');
    return { ...start, end: ends[at].offset, records: [] };
  });
}

/** Keeps one fetch under way to each leader, so that the next is on the wire while a batch is handled. */
export async function* read(
  link: ClusterLink,
  from: readonly Position[],
  { signal, logger, gatherMs = 0 }: { signal?: AbortSignal; logger?: Logger; gatherMs?: number },
): AsyncGenerator<Batch[]> {
  const topics = [...new Set(from.map(({ topic }) => topic))];
  const doing = `read ${topics.join(', ')}`;
  const arrived: { source: Source; result: Promise<Batch[]> }[] = [];
  let wake = (): void => {};
  const onAbort = (): void => wake();

  function startFetch(source: Source): void {
    const result = link.use(doing, (cluster) =>
      fetchNext(cluster, source, gatherMs).catch((error: unknown) => {
        if (isCorrupt(error)) {
          const places = [...source.positions].map(([key, { offset }]) => `${key} at offset ${offset}`);
          error.message = `cannot read on from ${places.join(', ')}: ${error.message}`;
        }
        if (protocolErrorOf(error) !== 'OFFSET_OUT_OF_RANGE') throw error;
        return restart(cluster, source, logger);
      }),
    );
    const announce = (): void => {
      arrived.push({ source, result });
      wake();
    };
    result.then(announce, announce);
  }

  signal?.addEventListener('abort', onAbort);
  try {
    if (from.length === 0) {
      while (!signal?.aborted) yield await sleep(MAX_WAIT_MS, [], { signal }).catch(() => []);
      return;
    }
    // When a leader changes, its fetch fails with a retryable error, and the caller reads anew.
    const partitions = await link.use(doing, (cluster) => partitionsOf(cluster, topics));
    const leaders = new Map(partitions.map((one) => [partitionKey(one), one.leader]));
    for (const leader of new Set(from.map((one) => leaders.get(partitionKey(one)) ?? -1))) {
      const led = from.filter((one) => (leaders.get(partitionKey(one)) ?? -1) === leader);
      const positions = new Map(led.map((one) => [partitionKey(one), one]));
      startFetch({ leader, positions, emptyFetches: 1, maxBytes: FIRST_FETCH_BYTES });
    }
    while (!signal?.aborted) {
      if (arrived.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      if (signal?.aborted) return;
      const batches: Batch[] = [];
      for (const { source, result } of arrived.splice(0)) {
        for (const batch of await result) {
          const { topic, partition, offset } = batch;
          source.positions.set(partitionKey(batch), { topic, partition, offset });
          batches.push(batch);
        }
        startFetch(source);
      }
      yield batches;
    }
  } finally {
    signal?.removeEventListener('abort', onAbort);
    await link.close();
  }
}
