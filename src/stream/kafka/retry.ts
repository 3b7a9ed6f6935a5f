import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { TripstitchError } from '../../support/errors.js';

export function isRetryable(error: unknown): error is TripstitchError {
  return error instanceof TripstitchError && error.retryable;
}

/** Repeats `attempt` after each retryable error, for as long as it takes. Throws once `signal` aborts. */
export function persist<Result>(
  attempt: () => Promise<Result>,
  { signal, logger }: { signal?: AbortSignal; logger?: Logger },
): Promise<Result> {
  return pRetry(attempt, {
    retries: Infinity,
    minTimeout: 50,
    maxTimeout: 1000,
    randomize: true,
    signal,
    shouldRetry: ({ error }) => isRetryable(error),
    onFailedAttempt: ({ error, attemptNumber }) => {
      // Leader elections and rebalances pass within a try or two, and are not worth a warning.
      const level = attemptNumber % 30 === 4 ? 'warn' : 'debug';
      if (isRetryable(error))
        logger?.[level]({ code: error.code, attemptNumber }, `retrying: ${error.message}`);
    },
  });
}

/** Waits for work that ends by being aborted. Any other failure is passed on. */
export async function untilAborted(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  try {
    await work;
  } catch (error) {
    const isAbort = error === signal.reason || (error instanceof Error && error.name === 'AbortError');
    if (!signal.aborted || !(isAbort || isRetryable(error))) throw error;
  }
}

/** About five seconds: long enough for a new topic or coordinator to find its leader. */
export function patiently<Result>(attempt: () => Promise<Result>): Promise<Result> {
  return pRetry(attempt, {
    retries: 8,
    minTimeout: 50,
    maxTimeout: 1000,
    shouldRetry: ({ error }) => isRetryable(error),
  });
}
