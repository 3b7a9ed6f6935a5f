// Every use of kafkajs below its documented API is in this file, which is why its version is pinned.
import { createRequire } from 'node:module';
import kafkajs, { type Broker, type Cluster, type GroupMember, type GroupState } from 'kafkajs';

const require = createRequire(import.meta.url);

interface RequestQueue {
  pending: unknown[];
  inflight: Map<number, { sentAt: number; requestTimeout: number; timeoutRequest(): void }>;
  enforceRequestTimeout: boolean;
  requestTimeoutIntervalId?: NodeJS.Timeout;
  isConnected(): boolean;
  destroy(): void;
  scheduleRequestTimeoutCheck: (this: RequestQueue) => void;
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
}

let patched = false;

const TIMEOUT_CHECK_MS = 2000;

/**
 * On each connection, kafkajs re-arms a 1 ms timer for ever, which is only needed while requests wait.
 * It also looks ten times a second for requests that have run out of time, of which they have many seconds.
 */
export function stopIdleTimers(): void {
  if (patched) return;
  patched = true;
  const { prototype } = require('kafkajs/src/network/requestQueue') as { prototype: RequestQueue };
  const schedule = prototype.scheduleCheckPendingRequests;
  prototype.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) schedule.call(this);
  };
  prototype.scheduleRequestTimeoutCheck = function () {
    if (!this.enforceRequestTimeout) return;
    this.destroy();
    this.requestTimeoutIntervalId = setInterval(() => {
      const late = [...this.inflight.values()].filter(
        (sent) => Date.now() - sent.sentAt > sent.requestTimeout,
      );
      for (const request of late) request.timeoutRequest();
      if (!this.isConnected()) this.destroy();
    }, TIMEOUT_CHECK_MS);
  };
}

/** A fresh set of broker connections. kafkajs hands one to each partition assigner. */
export function createCluster(client: kafkajs.Kafka): Cluster {
  let found: Cluster | undefined;
  const capture: kafkajs.PartitionAssigner = (context) => {
    found = context.cluster;
    return kafkajs.PartitionAssigners.roundRobin(context);
  };
  client.consumer({
    groupId: 'unused',
    allowAutoTopicCreation: false,
    // So that a partition's end includes transactions whose markers are still on their way.
    readUncommitted: true,
    metadataMaxAge: 30_000,
    partitionAssigners: [capture],
  });
  if (found === undefined) throw new Error('kafkajs did not create its assigners');
  return found;
}

export interface Member {
  groupId: string;
  memberId: string;
}

/** The group requests that a kafkajs Broker has and its type leaves out. */
export interface Coordinator extends Broker {
  joinGroup(
    request: Member & { sessionTimeout: number; rebalanceTimeout: number; groupProtocols: GroupState[] },
  ): Promise<{ generationId: number; leaderId: string; memberId: string; members: GroupMember[] }>;
  syncGroup(
    request: Member & { generationId: number; groupAssignment: kafkajs.GroupMemberAssignment[] },
  ): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: Member & { groupGenerationId: number }): Promise<unknown>;
  leaveGroup(request: Member): Promise<unknown>;
}

export async function findCoordinator(cluster: Cluster, groupId: string): Promise<Coordinator> {
  return (await cluster.findGroupCoordinator({ groupId })) as Coordinator;
}

export function protocolError(code: number): Error {
  const errors = require('kafkajs/src/protocol/error') as { createErrorFromCode(code: number): Error };
  return errors.createErrorFromCode(code);
}

interface Connected {
  connectionPool: { send(exchange: { request: unknown; response: unknown }): Promise<{ body: Buffer }> };
}

/** Sends a request, and returns the response's bytes. `throttleAt` finds the broker's quota delay in them. */
async function exchange(
  broker: Broker,
  request: unknown,
  throttleAt: (body: Buffer) => number,
): Promise<Buffer> {
  const response = {
    decode: (body: Buffer) => ({ body, clientSideThrottleTime: body.readInt32BE(throttleAt(body)) }),
    parse: (decoded: unknown) => decoded,
  };
  return (await (broker as Broker & Connected).connectionPool.send({ request, response })).body;
}

/** A Fetch of version 11 (Kafka 2.3 and later), read committed. */
export function fetchBytes(broker: Broker, options: Parameters<Broker['fetch']>[0]): Promise<Buffer> {
  const request = require('kafkajs/src/protocol/requests/fetch/v11/request') as (options: object) => unknown;
  return exchange(broker, request({ replicaId: -1, minBytes: 1, ...options }), () => 0);
}

/** A Produce of version 7, given its body. */
export function produceBytes(broker: Broker, buffer: Buffer): Promise<Buffer> {
  const Encoder = require('kafkajs/src/protocol/encoder') as new () => {
    writeBuffer(bytes: Buffer): unknown;
  };
  const request = {
    apiKey: 0,
    apiVersion: 7,
    apiName: 'Produce',
    encode: () => new Encoder().writeBuffer(buffer),
  };
  return exchange(broker, request, (body) => body.length - 4);
}

type Hash = (bytes: Buffer) => number;
let hashes: { crc32c: Hash; murmur2: Hash } | undefined;

function loadHashes(): { crc32c: Hash; murmur2: Hash } {
  return (hashes ??= {
    crc32c: require('kafkajs/src/protocol/recordBatch/crc32C') as Hash,
    murmur2: require('kafkajs/src/producer/partitioners/default/murmur2') as Hash,
  });
}

export const crc32c: Hash = (bytes) => loadHashes().crc32c(bytes);
/** The hash by which Java's client picks a key's partition. */
export const murmur2: Hash = (bytes) => loadHashes().murmur2(bytes);
