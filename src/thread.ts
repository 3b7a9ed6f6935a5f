import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import { type ErrorCode, TripstitchError } from './errors.js';

/** Room for a call's garbage to die young. */
const YOUNG_HEAP_MB = 96;

export interface Thread<Api extends object> {
  /** The worker's functions. Calls start in the order in which they are made. */
  readonly call: BirpcReturn<Api>;
  /** Resolves at a moment when no call is under way. */
  idle(): Promise<void>;
  /** Ends the worker and frees its memory. Calls under way fail with a retryable error. */
  stop(): Promise<void>;
}

/** An error loses its class and its own fields on the way between threads, so a coded one travels as data. */
interface Reply {
  e?: unknown;
  coded?: { code: ErrorCode; message: string; retryable: boolean };
}

function serialize(reply: Reply): Reply {
  if (!(reply.e instanceof TripstitchError)) return reply;
  const { code, message, retryable } = reply.e;
  return { ...reply, e: undefined, coded: { code, message, retryable } };
}

function deserialize({ coded, ...reply }: Reply): Reply {
  return coded ? { ...reply, e: new TripstitchError(coded.code, coded.message, coded) } : reply;
}

/** Starts a module that calls `serve`. `onCrash` hears if it dies by itself, as when out of memory. */
export function startThread<Api extends object>(module: URL, onCrash?: (error: Error) => void): Thread<Api> {
  const worker = new Worker(module, { resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB } });
  let ended: Error | undefined;
  let unanswered = 0;
  worker.on('message', () => unanswered--);
  const call = createBirpc<Api>(
    {},
    {
      post(data) {
        if (ended) throw ended;
        worker.postMessage(data);
        unanswered++;
      },
      on: (listener) => worker.on('message', listener),
      deserialize,
      timeout: -1,
    },
  );
  const end = (error: Error): void => {
    ended ??= error;
    void call.$rejectPendingCalls(({ reject }) => reject(ended));
  };
  worker.on('error', (error) => {
    end(error);
    onCrash?.(error);
  });
  return {
    call,
    async idle() {
      while (unanswered > 0 && !ended) await sleep(10);
    },
    async stop() {
      end(
        new TripstitchError('TRIPSTITCH_BUSY', 'a worker is being replaced: try again', { retryable: true }),
      );
      await worker.terminate();
    },
  };
}

/** Offers functions to the thread that started this one. */
export function serve(api: object): void {
  createBirpc(api, {
    post: (data) => parentPort?.postMessage(data),
    on: (listener) => parentPort?.on('message', listener),
    serialize,
  });
}
