import { setTimeout as sleep } from 'node:timers/promises';

/** Well under a test's own limit, which would not say what hung. */
const PATIENCE_MS = 120_000;
/** For a wait that includes a whole training, which slows down in step with the machine's load. */
export const TRAINING_MS = 500_000;

/** Waits for `work`, but no longer than the deadline. */
export function within<Value>(what: string, work: Promise<Value>, timeoutMs = PATIENCE_MS) {
  return new Promise<Value>((resolve, reject) => {
    const error = new Error(`gave up waiting for ${what}`);
    const timer = setTimeout(reject, timeoutMs, error);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}

/** Polls until `probe` gives something truthy, and returns it. At the deadline it throws the last error, if any. */
export async function waitFor<Value>(
  what: string,
  probe: () => Value | Promise<Value>,
  timeoutMs = PATIENCE_MS,
) {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(2 * pauseMs, 200)) {
    let cause: unknown;
    try {
      const value = await within('one look to end', Promise.resolve(probe()), timeoutMs);
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() + pauseMs > deadline) throw new Error(`gave up waiting for ${what}`, { cause });
    await sleep(pauseMs);
  }
}
