import { fork } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import { type ErrorCode, TripstitchError } from './errors.js';

/** Room for a call's garbage to die young. */
const YOUNG_HEAP_MB = 96;

export interface Thread<Api extends object> {
  /** The worker's functions. Calls start in the order in which they are made. */
  readonly call: BirpcReturn<Api, object>;
  /** Resolves at a moment when no call is under way. */
  idle(): Promise<void>;
  /** Ends the worker and frees its memory. Calls under way fail with a retryable error. */
  stop(): Promise<void>;
}

export interface ThreadOptions<Listener extends object> {
  /** Hears if the worker dies by itself, as when out of memory. */
  onCrash?(this: void, error: Error): void;
  /** Functions of this thread that the worker may call: see `serve`. */
  listener?: Listener;
  /** Takes the lines that the worker writes to stderr, which otherwise go to this process's. */
  onStderr?(this: void, line: string): void;
  youngHeapMb?: number;
  /**
   * For large work that ends. What a thread frees stays with the process's allocator, and so do the native libraries
   * that it loaded. Only the end of a process gives all of that back to the system.
   */
  ownProcess?: boolean;
}

interface Launch {
  module: URL;
  youngHeapMb: number;
  takesStderr: boolean;
  onMessage(this: void, message: unknown): void;
  onDeath(this: void, error: Error): void;
}

interface Running {
  stderr: Readable | null;
  post(message: object): void;
  end(): Promise<unknown>;
}

function inThisProcess({ module, youngHeapMb, takesStderr, onMessage, onDeath }: Launch): Running {
  const worker = new Worker(module, {
    resourceLimits: { maxYoungGenerationSizeMb: youngHeapMb },
    stderr: takesStderr,
  })
    .on('message', onMessage)
    .on('error', onDeath)
    .on('exit', (code) => onDeath(new Error(`a worker thread exited with code ${code}`)));
  return {
    stderr: worker.stderr,
    post: (message) => worker.postMessage(message),
    end: () => worker.terminate(),
  };
}

function inOwnProcess({ module, youngHeapMb, takesStderr, onMessage, onDeath }: Launch): Running {
  const child = fork(new URL('thread-host.js', import.meta.url), [module.href, String(youngHeapMb)], {
    serialization: 'advanced',
    stdio: ['ignore', 'inherit', takesStderr ? 'pipe' : 'inherit', 'ipc'],
  })
    .on('message', ({ message, error }: { message?: unknown; error?: Error }) =>
      error ? onDeath(error) : onMessage(message),
    )
    .on('error', onDeath)
    .on('exit', (code, signal) =>
      onDeath(new Error(`a worker process ended with ${signal ?? `code ${code}`}`)),
    );
  const closed = new Promise((resolve) => child.on('close', resolve));
  return {
    stderr: child.stderr,
    post: (message) => child.send(message),
    end() {
      child.kill('SIGKILL');
      return closed;
    },
  };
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

/** Starts a module that calls `serve`. */
export function startThread<Api extends object, Listener extends object = object>(
  module: URL,
  { onCrash, listener, onStderr, youngHeapMb = YOUNG_HEAP_MB, ownProcess }: ThreadOptions<Listener> = {},
): Thread<Api> {
  let receive: (message: unknown) => void;
  const worker = (ownProcess ? inOwnProcess : inThisProcess)({
    module,
    youngHeapMb,
    takesStderr: onStderr !== undefined,
    onMessage: (message) => receive(message),
    onDeath: (error) => crash(error),
  });
  if (onStderr && worker.stderr) createInterface(worker.stderr).on('line', onStderr);
  let ended: Error | undefined;
  let unanswered = 0;
  const call = createBirpc<Api, object>(listener ?? {}, {
    post: (data: object) => worker.post(data),
    on: (handler) => void (receive = handler),
    onRequest(request, send) {
      if (ended) throw ended;
      unanswered++;
      return send(request).finally(() => unanswered--);
    },
    serialize,
    deserialize,
    timeout: -1,
  });
  const end = (error: Error): void => {
    ended ??= error;
    void call.$rejectPendingCalls(({ reject }) => reject(ended));
  };
  const crash = (error: Error): void => {
    if (ended) return;
    end(error);
    onCrash?.(error);
  };
  return {
    call,
    async idle() {
      while (unanswered > 0 && !ended) await sleep(10);
    },
    async stop() {
      end(
        new TripstitchError('TRIPSTITCH_BUSY', 'a worker is being replaced: try again', { retryable: true }),
      );
      await worker.end();
    },
  };
}

/**
 * Offers functions to the thread that started this one, and returns that thread's `listener`. Call one as
 * `listener.name.asEvent(...)` when no answer is wanted. Calls and answers arrive in the order of sending.
 */
export function serve<Listener extends object = object>(api: object): BirpcReturn<Listener, object> {
  return createBirpc<Listener, object>(api, {
    post: (data) => parentPort?.postMessage(data),
    on: (receive) => void parentPort?.on('message', receive),
    serialize,
    deserialize,
    timeout: -1,
  });
}
