// The only file that reaches into kafkajs's source, and the reason why its version is pinned.
// Each patch mends one fault that no option of kafkajs avoids.
import { createRequire } from 'node:module';
import type { Assigner } from 'kafkajs';

const require = createRequire(import.meta.url);

function around<Owner, Name extends keyof Owner>(
  owner: Owner,
  name: Name,
  wrap: (original: Owner[Name]) => Owner[Name],
): void {
  owner[name] = wrap(owner[name]);
}

const prototypeOf = <Shape>(path: string): Shape => (require(path) as { prototype: Shape }).prototype;

/** kafkajs re-arms a 1 ms timer for ever on each connection, though it is needed only while requests wait. */
function stopIdleTimer(): void {
  interface Queue {
    pending: unknown[];
    scheduleCheckPendingRequests(this: Queue): void;
  }
  around(
    prototypeOf<Queue>('kafkajs/src/network/requestQueue'),
    'scheduleCheckPendingRequests',
    (schedule) => {
      return function () {
        if (this.pending.length > 0) schedule.call(this);
      };
    },
  );
}

/**
 * Compaction can leave a batch without records. kafkajs drops it without saying where it ends, so a reader
 * would fetch it for ever. It now holds one control record, which readers step over.
 */
function showEmptiedBatches(): void {
  type Decode = (decoder: unknown) => Promise<{ firstOffset: string; records: object[] }>;
  const path = require.resolve('kafkajs/src/protocol/recordBatch/v0/decoder');
  require(path);
  around(require.cache[path] as { exports: Decode }, 'exports', (decode) => async (decoder) => {
    const batch = await decode(decoder);
    if (batch.records.length > 0) return batch;
    return { ...batch, records: [{ offset: batch.firstOffset, isControlRecord: true, batchContext: batch }] };
  });
}

export interface PatientAssigner extends Assigner {
  beforeJoin?(): Promise<void>;
}

/** kafkajs hands its partitions on at once in a rebalance. Their owner must first finish and commit. */
function waitBeforeJoining(): void {
  interface Group {
    assigners: PatientAssigner[];
    joinAndSync(this: Group): Promise<void>;
  }
  around(prototypeOf<Group>('kafkajs/src/consumer/consumerGroup'), 'joinAndSync', (join) => {
    return async function () {
      await this.assigners[0].beforeJoin?.();
      await join.call(this);
    };
  });
}

let isPatched = false;

/** It must run before the first fetch of the process. */
export function patchKafkajs(): void {
  if (isPatched) return;
  isPatched = true;
  stopIdleTimer();
  showEmptiedBatches();
  waitBeforeJoining();
}
