import { createOutputEncoder } from '../kafka/records/output.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import { Loop } from '../loop.js';
import type { PoolIndex } from '../matcher/pool-index.js';
import type { Replica } from '../matcher/replica.js';
import { Decider } from './decider.js';
import { countLive, type LinkerMetrics, linkerMetrics } from './metrics.js';
import { type Outlet, shadowOutlet, TopicOutlet } from './outlet.js';
import { Published } from './published.js';
import { Publisher } from './publisher.js';

const IDLE_MS = 1000;

/** What the linker needs to know of the matcher that it lives in. */
export interface Host {
  index: () => PoolIndex | undefined;
  /** Whether the consumer group has made this process the writer. */
  leads: () => boolean;
  /** Whether decisions are to wait. Erasures never do. */
  isHeld: () => boolean;
}

/**
 * Every matcher decides, so that any of them can say why two cookies are apart. Only the one that leads writes.
 * Whenever it can't be sure what has been written, it fences all others and starts again from the topics.
 */
export class Linking {
  readonly published: Published;
  readonly decider: Decider;
  readonly outlet: Outlet;
  private readonly metrics: LinkerMetrics;
  private readonly loop: Loop;
  private publisher: Publisher | undefined;
  private isWriter = false;
  /** Whether the decider's idea of what has been published holds. */
  private isInStep = false;
  private isBusy = false;
  /** Cookies that have been forgotten or lost their shortlist, and may still be in the output. */
  private readonly leaving = new Set<string>();

  constructor(
    private readonly replica: Replica,
    private readonly host: Host,
    private readonly context: RoleContext<KafkaSettings & LinkingSettings & MatcherSettings>,
  ) {
    const { settings, registry } = context;
    const published = (this.published = new Published(replica.topics));
    this.outlet = settings.shadow ? shadowOutlet(published) : new TopicOutlet(published, context);
    this.decider = new Decider(replica, context);
    this.loop = new Loop('link', context, () => this.step());
    this.metrics = linkerMetrics(registry, {
      published,
      atCap: () => this.decider.travellersAtCap,
      isActive: () => this.isWriter,
      screening: () => this.decider.screening,
      precision: () => this.decider.precision,
      rulings: () => replica.control.storedRulings.size,
    });
    const onChange = (cookieId: string): void => {
      if (this.isWriter && this.isGone(cookieId)) this.leaving.add(cookieId);
      this.loop.wake();
    };
    replica.on('shortlist', onChange).on('forget', onChange);
    replica.on('ruling', () => this.loop.wake());
    replica.controlTopic.on('linking', () => this.loop.wake());
  }

  /** Inputs that have been read and whose outcome is not yet out. */
  get pending(): number {
    const isOutOfStep =
      this.host.leads() !== this.isWriter ||
      ((!this.isInStep || this.decider.isOutdated) && this.host.index() !== undefined);
    return this.decider.pending + this.leaving.size + Number(this.isBusy || isOutOfStep);
  }

  async start(): Promise<void> {
    await this.outlet.sync();
    this.loop.start();
  }

  wake(): void {
    this.loop.wake();
  }

  /** Resolves once all the input read so far has been through a step, whatever came of it. */
  nextRound(): Promise<void> {
    return this.loop.nextStep();
  }

  async stop(): Promise<void> {
    await Promise.all([this.loop.stop(), this.outlet.stop(), this.decider.stop()]);
  }

  private async step(): Promise<number> {
    const leads = this.host.leads();
    if (this.isWriter && !(leads && this.outlet.isClaimed)) await this.resign();
    this.isBusy = this.pending > 0;
    try {
      if (leads && !this.isWriter) await this.takeOver();
      if (!this.host.isHeld()) await this.decide();
      await this.eraseLeavers();
    } catch (error) {
      await this.resign();
      throw error;
    } finally {
      this.isBusy = false;
    }
    return IDLE_MS;
  }

  private async takeOver(): Promise<void> {
    const { replica, published, outlet, metrics, host } = this;
    const encoder = await createOutputEncoder(this.context.settings);
    await outlet.claim();
    // The last writer may have known of inputs that this replica has yet to read.
    await replica.sync('control', 'profiles', 'shortlists');
    this.publisher = new Publisher({
      topics: replica.topics,
      published,
      outlet,
      encoder,
      metrics,
      model: () => host.index()?.model,
      stampOf: (cookieId) => replica.shortlists.get(cookieId)?.stamp,
      async explain(pairs, reasons) {
        // Another matcher may have scored a profile that this one has yet to read.
        if (pairs.flat().some((cookieId) => !replica.pool.get(cookieId))) await replica.sync('profiles');
        return (await host.index()?.explain(pairs, reasons)) ?? [];
      },
    });
    [this.isWriter, this.isInStep] = [true, false];
    for (const cookieId of published.cookieIds()) if (this.isGone(cookieId)) this.leaving.add(cookieId);
    this.context.logger.info(
      { pairs: published.matches, cookies: published.memberships.size },
      'became the linker',
    );
  }

  private async resign(): Promise<void> {
    if (this.isWriter) this.context.logger.info('is no longer the linker');
    [this.isWriter, this.publisher] = [false, undefined];
    this.leaving.clear();
    await this.outlet.release();
  }

  private async decide(): Promise<void> {
    const model = this.host.index()?.model;
    if (this.decider.isOutdated) this.isInStep = false;
    if (model === undefined || (this.isInStep && this.decider.pending === 0)) return;
    if (!this.isInStep) {
      if (this.lacksShortlists()) return;
      await this.decider.restart(model, this.published);
      this.isInStep = true;
    }
    const decisions = await this.decider.decide(model);
    if (decisions === undefined || this.publisher === undefined) return;
    await this.publisher.erase(decisions.changes.removed);
    await this.publisher.publish(decisions, this.replica.control.erased);
    countLive(this.metrics, decisions.live, model);
  }

  /** For cookies whose removal did not come out of a decision, as when decisions are held or there is no model. */
  private async eraseLeavers(): Promise<void> {
    const { erased } = this.replica.control;
    const isDeciding = this.isInStep && !this.host.isHeld();
    const gone: string[] = [];
    for (const cookieId of this.leaving) {
      if (isDeciding && this.decider.hasNewsOf(cookieId)) continue;
      this.leaving.delete(cookieId);
      if (!this.isGone(cookieId) || !this.published.names(cookieId)) continue;
      gone.push(cookieId);
      // An expired cookie may be back before the decider hears that it left, and would not be published again.
      if (!erased.has(cookieId)) this.isInStep = false;
    }
    await this.publisher?.erase(gone);
  }

  private isGone(cookieId: string): boolean {
    const { control, shortlists, pool } = this.replica;
    return control.erased.has(cookieId) || (!shortlists.has(cookieId) && pool.get(cookieId) === undefined);
  }

  /** True after a loss of the shortlists topic. To decide before they are scored again would cost them their ids. */
  private lacksShortlists(): boolean {
    const { shortlists, pool } = this.replica;
    for (const cookieId of this.published.memberships.cookieIds()) {
      if (!shortlists.has(cookieId) && pool.get(cookieId) !== undefined) return true;
    }
    return false;
  }
}
