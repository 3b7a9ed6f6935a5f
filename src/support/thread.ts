import { fork } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import { TripstitchError } from './errors.js';
import { fromPosted, toPosted } from './thread-errors.js';

/** Room for a call's garbage to die young. */
export const YOUNG_HEAP_MB = 96;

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
  onMessage(this: void, message: unknown): void;
  onDeath(this: void, error: Error): void;
}

interface Running {
  post(message: object): void;
  end(): Promise<unknown>;
}

function inThisProcess({ module, youngHeapMb, onMessage, onDeath }: Launch): Running {
  const worker = new Worker(module, {
    resourceLimits: { maxYoungGenerationSizeMb: youngHeapMb },
  })
    .on('message', onMessage)
    .on('error', onDeath)
    .on('exit', (code) => onDeath(new Error(`a worker thread exited with code ${code}`)));
  return {
    post: (message) => worker.postMessage(message),
    end: () => worker.terminate(),
  };
}

function inOwnProcess({ module, youngHeapMb, onMessage, onDeath }: Launch): Running {
  const child = fork(new URL('thread-host.js', import.meta.url), [module.href, String(youngHeapMb)], {
    serialization: 'advanced',
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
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
    post: (message) => child.send(message),
    end() {
      child.kill('SIGKILL');
      return closed;
    },
  };
}

/** Of birpc's messages, a reply has what was thrown in `e`. */
interface Reply {
  e?: unknown;
}

function serialize(reply: Reply): Reply {
  return reply.e === undefined ? reply : { ...reply, e: toPosted(reply.e) };
}

function deserialize(reply: Reply): Reply {
  return reply.e === undefined ? reply : { ...reply, e: fromPosted(reply.e) };
}

/** Starts a module that calls `serve`. */
export function startThread<Api extends object, Listener extends object = object>(
  module: URL,
  { onCrash, listener, youngHeapMb = YOUNG_HEAP_MB, ownProcess }: ThreadOptions<Listener> = {},
): Thread<Api> {
  let receive: (message: unknown) => void;
  const worker = (ownProcess ? inOwnProcess : inThisProcess)({
    module,
    youngHeapMb,
    onMessage: (message) => receive(message),
    onDeath: (error) => crash(error),
  });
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
