import { setTimeout as sleep } from 'node:timers/promises';
import { isRetryable } from '../../kafka/retry.js';
import { topicsOf } from '../../kafka/topics.js';
import { type LinkerMetrics, linkerMetrics } from '../../linker/metrics.js';
import { Loop } from '../../loop.js';
import { firstHead, type Head, shortOf } from './head.js';
import type { LinkerContext, LinkerHost } from './host.js';
import { Leader, ROUND } from './leader.js';
import { StoredLinks } from './stored-links.js';

export type { LinkerHost } from './host.js';

const IDLE_MS = 1000;
/** How long `nextRound` waits for the linker, which may be failing over. */
const PATIENCE_MS = 10_000;
const POLL_MS = 15;

/** The linker of a pool that no process holds. Every matcher answers from its tables, and the one that leads writes them. */
export class SharedLinking extends StoredLinks {
  private readonly loop: Loop;
  private readonly metrics: LinkerMetrics;
  private leader: Leader | undefined;
  private isStopped = false;

  constructor(host: LinkerHost, context: LinkerContext) {
    super(host, context);
    this.loop = new Loop('link', context, () => this.step());
    const head = (): Head => this.leader?.head ?? firstHead();
    this.metrics = linkerMetrics(context.registry, {
      published: {
        get matches() {
          return head().matches;
        },
        get sizes() {
          return head().sizes;
        },
      },
      maxCookies: context.settings.maxTravellerCookies,
      isActive: () => this.leader !== undefined,
      screening: () => head().totals.screening,
      rulings: () => host.control.rulings.size,
    });
    const onControl = (): void => this.leader?.expectControl();
    host.events.on('forget', onControl);
    host.events.on('ruling', onControl);
  }

  /** Inputs whose outcome is not yet out. Once input is silent, that includes the sweep. */
  get pending(): number {
    return this.host.leads() ? (this.leader?.pending ?? 1) : 0;
  }

  /** The records of the shortlists and control topics that the leader has yet to take in. */
  lag(): number {
    return this.leader?.lag ?? 0;
  }

  start(): Promise<void> {
    this.loop.start();
    return Promise.resolve();
  }

  wake(): void {
    this.loop.wake();
  }

  /**
   * Resolves once the linker, in whichever matcher, has been through all that the control topic holds now, and the
   * shortlists too unless it is far behind. It gives up after a while.
   */
  async nextRound(): Promise<void> {
    const patience = new AbortController();
    const { signal } = patience;
    try {
      await Promise.race([this.awaitInput(signal), sleep(PATIENCE_MS, undefined, { signal })]);
    } catch (error) {
      if (!isRetryable(error)) throw error;
    } finally {
      patience.abort();
    }
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.loop.stop();
    await this.resign();
  }

  private async awaitInput(signal: AbortSignal): Promise<void> {
    const { kafka, settings } = this.context;
    const { control, shortlists } = topicsOf(settings);
    const ends = await kafka.offsets([control, shortlists], 'end');
    const controlEnds = ends.filter(({ topic }) => topic === control);
    this.wake();
    while (!signal.aborted && !this.isStopped) {
      const head = this.leader?.head ?? (await this.storedHead()) ?? firstHead();
      const behind = shortOf(head, ends);
      if (behind === 0 || (behind > 2 * ROUND.shortlists && shortOf(head, controlEnds) === 0)) return;
      await sleep(POLL_MS);
    }
  }

  private async step(): Promise<number> {
    try {
      if (this.host.leads()) return await (this.leader ?? (await this.takeOver())).step();
    } catch (error) {
      await this.resign();
      throw error;
    }
    await this.resign();
    return IDLE_MS;
  }

  private async takeOver(): Promise<Leader> {
    const { host, context, metrics } = this;
    const leader = new Leader({ host, context, metrics, wake: () => this.wake() });
    try {
      await leader.open();
    } catch (error) {
      await leader.close();
      throw error;
    }
    const { matches: pairs, totals } = leader.head;
    context.logger.info({ pairs, cookies: totals.cookies }, 'became the linker');
    return (this.leader = leader);
  }

  private async resign(): Promise<void> {
    const { leader } = this;
    this.leader = undefined;
    if (leader) this.context.logger.info('is no longer the linker');
    await leader?.close();
  }
}
