import type { Logger } from 'pino';
import type { Counter } from 'prom-client';
import { isRetryable } from './kafka/retry.js';

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;

/** The share of the time that a build takes beside an index in use. */
const GENTLE_DUTY = 0.25;

/** How long such a build rests after a step that `began` then, by the monotonic clock. */
export function gentleRestMs(began: number): number {
  return (performance.now() - began) * (1 / GENTLE_DUTY - 1);
}

export interface LoopDeps {
  logger: Logger;
  retries: Counter<'step'>;
  /** Ends the process, for a failure that no retry can mend. */
  fail: (error: unknown) => void;
}

/**
 * Runs one step at a time, again and again. A step returns how long to sleep before the next.
 * Steps work from current state, so one that fails is simply run again after a pause.
 */
export class Loop {
  private running: Promise<void> | undefined;
  private stopped = false;
  private woken = false;
  private endSleep: (() => void) | undefined;
  private failures = 0;
  private watchers: (() => void)[] = [];

  constructor(
    private readonly name: string,
    private readonly deps: LoopDeps,
    private readonly step: () => Promise<number>,
  ) {}

  start(): void {
    this.deps.retries.inc({ step: this.name }, 0);
    this.running ??= this.run();
  }

  /** Cuts the current or next sleep short, unless it follows a failure. */
  wake(): void {
    this.woken = true;
    if (this.failures === 0) this.endSleep?.();
  }

  /** Resolves when a step that begins after this call has ended. */
  nextStep(): Promise<void> {
    if (this.stopped) return Promise.resolve();
    this.wake();
    return new Promise((resolve) => this.watchers.push(resolve));
  }

  /** Lets the step under way finish. */
  async stop(): Promise<void> {
    this.stopped = true;
    this.endSleep?.();
    await this.running;
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      this.woken = false;
      const watchers = this.watchers.splice(0);
      const sleepMs = await this.attempt();
      for (const resolve of watchers) resolve();
      if (this.stopped) break;
      await new Promise<void>((resolve) => {
        if (this.failures === 0 && (this.woken || sleepMs <= 0)) return void setImmediate(resolve);
        const timer = setTimeout(resolve, sleepMs);
        this.endSleep = () => {
          clearTimeout(timer);
          resolve();
        };
      });
      this.endSleep = undefined;
    }
    for (const resolve of this.watchers) resolve();
  }

  private async attempt(): Promise<number> {
    try {
      const sleepMs = await this.step();
      this.failures = 0;
      return sleepMs;
    } catch (error) {
      if (this.stopped) return 0;
      if (!isRetryable(error)) {
        this.stopped = true;
        this.deps.fail(error);
        return 0;
      }
      this.deps.retries.inc({ step: this.name });
      const level = this.failures % 20 === 2 ? 'warn' : 'debug';
      this.deps.logger[level]({ step: this.name, code: error.code }, `retrying: ${error.message}`);
      return Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LAST_RETRY_MS);
    }
  }
}
