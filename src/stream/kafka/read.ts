// The one way in which tripstitch reads Kafka. kafkajs's consumer can't take its place with the same guarantees:
// - It reads only as a member of a group, while every matcher reads whole topics. A group for each reader would
//   need rights that deployments have not granted.
// - It takes any record whose key is four zero bytes for the end of an aborted transaction, and delivers the rest.
// - It tells nobody how far it has come in a fetch that brings no records, so "read to the end" could not end.
// - It hands over one partition at a time, and fetches again only once all are handled.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import { type ClusterLink, edgeOffsets, type Fetched, fetchFrom, partitionsOf } from './cluster.js';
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

export interface ReadOptions {
  signal?: AbortSignal;
  logger?: Logger;
  gatherMs?: number;
  /** The topics that are known to be compacted. */
  compacted: ReadonlySet<string>;
}

/** The partitions that one broker leads, and how the last fetches from it went. */
interface Source {
  leader: number;
  positions: Map<string, Position>;
  emptyFetches: number;
  maxBytes: number;
  /** The last fetch, if it brought nothing at all. */
  unserved: Fetched[];
  /** How far each partition is taken to hold no more records. */
  emptyTo: Map<string, bigint>;
}

/**
 * Redpanda replaces a last tombstone that has expired with a batch that it never serves, so the partition's end
 * can't be reached. Offsets that two fetches in a row had room for, and did not bring, therefore count as read.
 * Fetching still goes on from before them. Other topics are left alone, as tiered storage may be slow to answer.
 */
function noteUnserved(source: Source, fetched: Fetched[], compacted: ReadonlySet<string>): void {
  const isEmpty = fetched.length > 0 && fetched.every(({ messages }) => messages.length === 0);
  for (const before of isEmpty ? source.unserved : [])
    if (compacted.has(before.topic))
      source.emptyTo.set(partitionKey(before), BigInt(before.lastStableOffset));
  source.unserved = isEmpty ? fetched : [];
}

async function fetchNext(cluster: Cluster, source: Source, options: ReadOptions): Promise<Batch[]> {
  const { gatherMs = 0, compacted } = options;
  const { leader, positions, emptyFetches, maxBytes } = source;
  const wait =
    emptyFetches === 0 && gatherMs > 0
      ? { maxWaitTime: gatherMs, minBytes: GATHERED_BYTES }
      : { maxWaitTime: emptyFetches < EMPTY_FETCHES_TO_IDLE ? MAX_WAIT_MS : IDLE_WAIT_MS, minBytes: 1 };
  const limits = { ...wait, maxBytes, partitionBytes: Math.ceil(maxBytes / 4) };
  const fetched = await fetchFrom(cluster, leader, [...positions.values()], limits);
  noteUnserved(source, fetched, compacted);
  let unpacked = 0;
  for (const { messages } of fetched) for (const { value } of messages) unpacked += (value?.length ?? 0) + 16;
  source.emptyFetches = unpacked > 0 ? 0 : emptyFetches + 1;
  // The broker counts compressed bytes. This keeps a fetch near FETCH_BYTES once it is unpacked.
  if (unpacked > 0) source.maxBytes = Math.min(FETCH_BYTES, Math.ceil((maxBytes * FETCH_BYTES) / unpacked));
  return fetched.map((one) => committedBatch(one, positions.get(partitionKey(one))?.offset ?? 0n));
}

/** Moves the partitions that no longer hold the offset wanted to their start. */
async function restart(cluster: Cluster, source: Source, logger?: Logger): Promise<Batch[]> {
  const { positions } = source;
  [source.unserved, source.emptyTo] = [[], new Map()];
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
  options: ReadOptions,
): AsyncGenerator<Batch[]> {
  const { signal, logger } = options;
  const topics = [...new Set(from.map(({ topic }) => topic))];
  const doing = `read ${topics.join(', ')}`;
  const arrived: { source: Source; result: Promise<Batch[]> }[] = [];
  let wake = (): void => {};
  const onAbort = (): void => wake();

  function startFetch(source: Source): void {
    const result = link.use(doing, (cluster) =>
      fetchNext(cluster, source, options).catch((error: unknown) => {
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
      startFetch({
        leader,
        positions,
        emptyFetches: 1,
        maxBytes: FIRST_FETCH_BYTES,
        unserved: [],
        emptyTo: new Map(),
      });
    }
    while (!signal?.aborted) {
      if (arrived.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      if (signal?.aborted) return;
      const batches: Batch[] = [];
      for (const { source, result } of arrived.splice(0)) {
        for (const batch of await result) {
          const { topic, partition, offset } = batch;
          source.positions.set(partitionKey(batch), { topic, partition, offset });
          const emptyTo = source.emptyTo.get(partitionKey(batch)) ?? offset;
          batches.push(emptyTo > offset ? { ...batch, offset: emptyTo } : batch);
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
