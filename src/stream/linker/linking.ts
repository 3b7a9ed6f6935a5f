import { createOutputEncoder } from '../kafka/records/output.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import { Loop } from '../loop.js';
import type { Replica } from '../matcher/replica.js';
import type { WholePool } from '../shards/whole-pool.js';
import type { Model } from '../../training/model.js';
import { Decider } from './decider.js';
import { Listed } from './listed.js';
import { countLive, type LinkerMetrics, linkerMetrics } from './metrics.js';
import { type Outlet, shadowOutlet, TopicOutlet } from './outlet.js';
import { Published } from './published.js';
import { Publisher, type PublisherDeps } from './publisher.js';

const IDLE_MS = 1000;

/** What the linker needs to know of the matcher that it lives in. */
export interface Host {
  model: () => Model | undefined;
  explain: PublisherDeps['explain'];
  /** Whether the consumer group has made this process the writer. */
  leads: () => boolean;
  /** Whether decisions are to wait. Erasures never do. */
  isHeld: () => boolean;
}

/**
 * Every matcher with the whole pool decides, so that any of them can say why two cookies are apart. In a shared pool
 * it is open in one matcher alone. Only the one that leads writes.
 * Whenever it can't be sure what has been written, it fences all others and starts again from the topics.
 */
export class Linking {
  published: Published;
  listed: Listed;
  readonly decider: Decider;
  outlet: Outlet;
  /** Whether it has read what is published, and all shortlists. */
  isOpen = false;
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
    private readonly whole: WholePool,
    private readonly host: Host,
    private readonly context: RoleContext<KafkaSettings & LinkingSettings & MatcherSettings>,
  ) {
    this.published = new Published(replica.topics);
    this.listed = new Listed(this.published.cookies);
    replica.on('listing', (cookieId, record) => this.listed.set(cookieId, record?.stamp));
    this.outlet = shadowOutlet(this.published);
    this.decider = new Decider(replica, context);
    this.loop = new Loop('link', context, () => this.step());
    this.metrics = linkerMetrics(context.registry, {
      published: () => this.published,
      atCap: () => this.decider.travellersAtCap,
      isActive: () => this.isWriter,
      screening: () => this.decider.screening,
      precision: () => this.decider.precision,
      rulings: () => replica.control.storedRulings.size,
    });
    const onChange = (cookieId: string): void => {
      if (this.isWriter && this.mayBeGone(cookieId)) this.leaving.add(cookieId);
      this.loop.wake();
    };
    replica.on('listing', onChange).on('forget', onChange);
    replica.on('ruling', () => this.loop.wake());
    replica.controlTopic.on('linking', () => this.loop.wake());
  }

  /** Inputs that have been read and whose outcome is not yet out. */
  get pending(): number {
    if (!this.isOpen) return Number(this.host.leads());
    const isOutOfStep =
      this.host.leads() !== this.isWriter ||
      ((!this.isInStep || this.decider.isOutdated) && this.host.model() !== undefined);
    return this.decider.pending + this.leaving.size + Number(this.isBusy || isOutOfStep);
  }

  start(): void {
    this.loop.start();
  }

  /** Reads what has been published, and all shortlists. */
  async open(): Promise<void> {
    if (!(this.outlet instanceof TopicOutlet || this.context.settings.shadow))
      this.outlet = new TopicOutlet(this.published, this.context);
    const { outlet } = this;
    await Promise.all([outlet.sync(), this.replica.followListings()]);
    if (this.outlet === outlet) this.isOpen = true;
    this.loop.wake();
  }

  /** Frees its memory. */
  async close(): Promise<void> {
    const { outlet } = this;
    if (!(outlet instanceof TopicOutlet)) return;
    this.isOpen = false;
    await this.loop.nextStep();
    await this.resign();
    await this.replica.stopListings();
    this.published = new Published(this.replica.topics);
    this.listed = new Listed(this.published.cookies);
    [this.outlet, this.isOpen, this.isInStep] = [shadowOutlet(this.published), false, false];
    await Promise.all([outlet.stop(), this.decider.clear()]);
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
    if (!this.isOpen) return IDLE_MS;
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
    return this.decider.isSettled || this.host.isHeld() ? IDLE_MS : 0;
  }

  private async takeOver(): Promise<void> {
    const { replica, published, outlet, metrics, host } = this;
    const encoder = await createOutputEncoder(this.context.settings);
    await outlet.claim();
    // The last writer may have known of inputs that this replica has yet to read.
    await replica.sync('control', 'profiles', 'shortlists', 'listings');
    this.publisher = new Publisher({
      topics: replica.topics,
      published,
      outlet,
      encoder,
      metrics,
      model: host.model,
      listed: this.listed,
      explain: host.explain,
    });
    [this.isWriter, this.isInStep] = [true, false];
    for (const cookieId of published.cookieIds()) if (this.mayBeGone(cookieId)) this.leaving.add(cookieId);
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
    const model = this.host.model();
    if (this.decider.isOutdated) this.isInStep = false;
    if (model === undefined || (this.isInStep && this.decider.pending === 0)) return;
    if (!this.isInStep) {
      if (await this.lacksShortlists()) return;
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
    const leavers: string[] = [];
    for (const cookieId of this.leaving) {
      if (isDeciding && this.decider.hasNewsOf(cookieId)) continue;
      // Only the whole pool can tell that a cookie has expired.
      if (!erased.has(cookieId) && this.whole.gap !== undefined) continue;
      this.leaving.delete(cookieId);
      if (this.mayBeGone(cookieId) && this.published.names(cookieId)) leavers.push(cookieId);
    }
    const unerased = leavers.filter((cookieId) => !erased.has(cookieId));
    await this.publisher?.erase(leavers.filter((cookieId) => erased.has(cookieId)));
    const expired = [...(await this.whole.lacking(unerased))].filter((cookieId) => this.mayBeGone(cookieId));
    // An expired cookie may be back before the decider hears that it left, and would not be published again.
    if (expired.length > 0) this.isInStep = false;
    await this.publisher?.erase(expired);
  }

  /** Another shard may still hold it, unless it is erased. */
  private mayBeGone(cookieId: string): boolean {
    const { control, pool } = this.replica;
    return control.erased.has(cookieId) || (!this.listed.has(cookieId) && pool.get(cookieId) === undefined);
  }

  /** True after a loss of the shortlists topic. To decide before they are scored again would cost them their ids. */
  private async lacksShortlists(): Promise<boolean> {
    const unlisted: string[] = [];
    for (const cookieId of this.published.memberships.cookieIds())
      if (!this.listed.has(cookieId)) unlisted.push(cookieId);
    return (await this.whole.lacking(unlisted)).size < unlisted.length;
  }
}
