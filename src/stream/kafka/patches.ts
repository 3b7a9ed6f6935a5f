// The only file that reaches into kafkajs's source, and the reason why its version is pinned.
// Each patch mends one fault that no option of kafkajs avoids.
import { createRequire } from 'node:module';
import type { Assigner, Mechanism, OauthbearerProviderResponse } from 'kafkajs';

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

/** kafkajs swallows the errors of its search for a coordinator, so that a missing right looks like an outage. */
function keepCoordinatorErrors(): void {
  type Ask = (broker: unknown) => Promise<unknown>;
  interface Pool {
    withBroker(this: Pool, ask: Ask): Promise<unknown>;
  }
  around(prototypeOf<Pool>('kafkajs/src/cluster/brokerPool'), 'withBroker', (withBroker) => {
    return async function (ask) {
      let last: Promise<unknown> | undefined;
      return (await withBroker.call(this, (broker) => (last = ask(broker)))) ?? last;
    };
  });
}

/** Replaces the check that kafkajs makes of each decoded answer to a kind of request. */
function checkAnswers<Asked, Answer>(
  request: 'metadata' | 'createTopics',
  check: (asked: Asked, answer: Answer, original: () => Promise<unknown>) => unknown,
): void {
  type Exchange = (asked: Asked) => { response: { parse(answer: Answer): Promise<unknown> } };
  const versions = require(`kafkajs/src/protocol/requests/${request}`) as {
    protocol(version: unknown): Exchange;
  };
  around(versions, 'protocol', (protocol) => (version) => (asked) => {
    const { response, ...rest } = protocol(version)(asked);
    const parse = async (answer: Answer): Promise<unknown> =>
      await check(asked, answer, () => response.parse(answer));
    return { ...rest, response: { ...response, parse } };
  });
}

/** To find the brokers, kafkajs asks about every topic, and fails if a partition of any is offline. */
function ignoreOthersTopics(): void {
  checkAnswers<{ topics: string[] }, unknown>('metadata', ({ topics }, answer, original) =>
    topics.length === 0 ? answer : original(),
  );
}

/** kafkajs drops the broker's reason for refusing a topic, which names the setting at fault. */
function keepTopicRefusals(): void {
  checkAnswers<unknown, { topicErrors: { errorMessage?: string }[] }>('createTopics', (_, answer, original) =>
    original().catch((error: AggregateError) => {
      const [first] = error.errors as Error[];
      first.message = answer.topicErrors[0].errorMessage || first.message;
      throw error;
    }),
  );
}

/** kafkajs's OAUTHBEARER, which by itself takes a broker's refusal of the token for a success (RFC 7628, 3.2.2). */
export function oauthBearer(oauthBearerProvider: () => Promise<OauthbearerProviderResponse>): Mechanism {
  type Create = (options: object) => Mechanism['authenticationProvider'];
  const provider = (require('kafkajs/src/broker/saslAuthenticator/oauthBearer') as Create)({
    oauthBearerProvider,
  });
  const response = {
    // After its length, the answer is empty unless it is a refusal.
    decode: (bytes: Buffer) => bytes.subarray(4),
    parse(refusal: Buffer): undefined {
      if (refusal.length > 0) throw new Error(refusal.toString());
    },
  };
  return {
    mechanism: 'oauthbearer',
    authenticationProvider: (context) =>
      provider({
        ...context,
        saslAuthenticate: ({ request }) => context.saslAuthenticate({ request, response }),
      }),
  };
}

let isPatched = false;

/** It must run before the first fetch of the process. */
export function patchKafkajs(): void {
  if (isPatched) return;
  isPatched = true;
  stopIdleTimer();
  showEmptiedBatches();
  waitBeforeJoining();
  keepCoordinatorErrors();
  ignoreOthersTopics();
  keepTopicRefusals();
}
