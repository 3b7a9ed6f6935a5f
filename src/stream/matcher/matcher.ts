import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpSettings } from '../../settings/groups/http.js';
import type { Assignment, Partitions, Running } from '../kafka/kafka.js';
import { matcherGroup } from '../kafka/topics.js';
import type { Model } from '../../training/model.js';
import { isHeld } from '../redis/holds.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext, Role } from '../context.js';
import { Linking } from '../linker/linking.js';
import { Loop } from '../loop.js';
import { peerUrl } from '../shards/setup.js';
import { OwnShard } from '../shards/own-shard.js';
import { Searching } from '../shards/searching.js';
import { WholePool } from '../shards/whole-pool.js';
import { Backlog } from './backlog.js';
import { Indexing } from './indexing.js';
import { Janitor } from './janitor.js';
import { type MatcherGauges, registerMatcherGauges } from './metrics.js';
import { Replica } from './replica.js';
import { scoreBatch } from './score-batch.js';
import { Scoring } from './scoring.js';
import { Surveyor } from './surveyor.js';

const COMMIT_EVERY_MS = 1000;
/** Finding the offsets to commit means going through the backlog, so a long one makes commits rarer. */
const COMMIT_MS_PER_WAITING = 0.2;
const WATCH_EVERY_MS = 500;
const IDLE_MS = 1000;
const READY_POLL_MS = 20;
const SHARDS_POLL_MS = 100;
/** With this share of its cookies waiting, a shard has had a bulk load. */
const BULK_SHARE = 0.05;

export type MatcherContext = RoleContext<KafkaSettings & MatcherSettings & LinkingSettings & HttpSettings>;

/** The matcher role: scores the cookies of its partitions and, if it owns the first, is the linker. */
export class Matcher implements Role {
  readonly replica: Replica;
  readonly whole: WholePool;
  readonly shard: OwnShard;
  readonly searching: Searching;
  readonly backlog: Backlog;
  readonly indexing: Indexing;
  readonly linking: Linking;
  readonly surveyor: Surveyor;
  /** Whether a backfill or a rebuild is under way. */
  isLoading = false;
  private loadedAt = -Infinity;
  private readonly scoring: Scoring;
  private readonly janitor: Janitor;
  private readonly scoreLoop: Loop;
  private readonly watchLoop: Loop;
  private group: Running | undefined;
  private assignment: Pick<Assignment, 'isCurrent'> | undefined;
  private isStarted = false;
  private isStopping = false;
  /** Once ready, it stays so while shards move, as it can say at once why it has no answer. */
  private hasServed = false;

  constructor(
    readonly context: MatcherContext,
    /** Resolves once its HTTP server listens. */
    private readonly port: Promise<number>,
    fixedModel?: Model,
  ) {
    const { settings } = context;
    const replica = (this.replica = new Replica(context));
    const whole = (this.whole = new WholePool(replica, context));
    const backlog = (this.backlog = new Backlog(replica, whole, settings));
    this.surveyor = new Surveyor(whole, backlog, settings);
    // A write that was under way during a survey, or one from a former owner, may be stale on arrival.
    replica.on('shortlist', (cookieId) => backlog.judgeArrival(cookieId, this.surveyor.standard));
    this.scoring = new Scoring(backlog, context);
    this.janitor = new Janitor(replica, backlog, context);
    this.indexing = new Indexing(replica, whole, backlog.waiting, fixedModel, context);
    this.shard = new OwnShard(replica, this.indexing, backlog, () => this.isBulkLoading);
    this.searching = new Searching(replica, this.indexing, this.shard, whole);
    const host = {
      model: () => this.indexing.model,
      explain: (pairs: [string, string][], reasons: number) => this.searching.explainLinks(pairs, reasons),
      leads: () => backlog.owns(0) && this.assignment?.isCurrent() === true,
      isHeld: () => this.isHeld,
    };
    this.linking = new Linking(replica, whole, host, context);
    this.scoreLoop = new Loop('score', context, () => this.score());
    this.watchLoop = new Loop('watch', context, () => this.watch());
    // With cookies waiting already, the loop's timer is set for an earlier one.
    replica.on('profile', () => backlog.waiting.size === 1 && this.scoreLoop.wake());
    this.indexing.on('swap', () => {
      this.scoring.onNewModel();
      this.scoreLoop.wake();
      this.linking.wake();
    });
    registerMatcherGauges(context, () => this.gauges());
    this.start().catch((error: unknown) => this.isStopping || context.fail(error));
  }

  /** Decisions wait for a bulk load, and for every shard, so that half a picture is never published. */
  get isHeld(): boolean {
    return this.isBulkLoading || this.whole.states.some(({ isHeld }) => isHeld) || this.lacksShard;
  }

  /** It lasts until the load's cookies are scored. */
  private get isBulkLoading(): boolean {
    return this.isLoading || (this.backlog.waiting.oldestChange() ?? Infinity) <= this.loadedAt;
  }

  private get lacksShard(): boolean {
    return this.searching.gap !== undefined;
  }

  get isReady(): boolean {
    return this.isStarted && (this.indexing.index !== undefined || this.indexing.lacking !== undefined);
  }

  status(): { ready: boolean; detail: string } {
    if (!this.isStarted)
      return { ready: false, detail: `reading the pool: ${this.replica.pool.size} cookies so far` };
    const { index, detail } = this.indexing;
    const { gap } = this.searching;
    if (this.isReady && gap !== undefined)
      return {
        ready: this.hasServed || this.searching.hasDoneItsPart(),
        detail: `searches wait, because ${gap}`,
      };
    return {
      ready: (this.hasServed = this.isReady && (this.linking.isOpen || this.whole.linker !== undefined)),
      detail: index && this.isHeld ? 'holding decisions while profiles are loaded in bulk' : detail,
    };
  }

  /** Cookies that are not yet quiet stay in the backlog of whoever owns their partition next. */
  async stop(): Promise<void> {
    this.isStopping = true;
    await Promise.all([this.scoreLoop.stop(), this.watchLoop.stop(), this.janitor.loop.stop()]);
    if (this.backlog.owns(0) && this.indexing.index && !this.isHeld) {
      await this.replica.sync('shortlists', 'listings');
      await this.linking.nextRound();
    }
    await this.group?.stop();
    await Promise.all(
      [this.whole.loop, this.linking, this.indexing, this.replica].map((part) => part.stop()),
    );
  }

  private gauges(): MatcherGauges {
    const { replica, backlog, linking } = this;
    const { pool, followers, topics } = replica;
    const { waiting, stale, orphans } = backlog;
    // The linker's reading of all shortlists comes last, and so stands for the topic.
    const lags = [...followers].map(([name, follower]) => {
      const topic = name === 'listings' ? 'shortlists' : name;
      return [topic, follower.lag(topics[topic])] as const;
    });
    return {
      pool: { size: pool.size, bytes: pool.bytes, limit: this.context.settings.maxPoolCookies },
      wholePool: this.whole.size,
      forgotten: replica.control.erased.size,
      waiting: waiting.size,
      oldestChange: waiting.oldestChange(),
      stale: stale.size,
      undecided: linking.pending,
      partitions: backlog.owned().length,
      isScored: this.surveyor.isSettled && orphans.size === 0 && !this.lacksShard,
      lags: { control: replica.controlTopic.lag, ...Object.fromEntries(lags), output: linking.outlet.lag() },
      lacking: this.indexing.index ? undefined : this.indexing.lacking,
      isHeld: this.isHeld && !this.lacksShard,
      lacksShard: this.lacksShard,
    };
  }

  private async start(): Promise<void> {
    const { kafka, settings, fail } = this.context;
    await this.replica.load();
    if (!this.whole.isShared) await this.linking.open();
    if (this.isStopping) return;
    this.isStarted = true;
    for (const part of [this.linking, this.indexing, this.watchLoop, this.scoreLoop, this.janitor.loop])
      part.start();
    if (settings.shadow) return this.assign('all', { isCurrent: () => true });
    // Joining sooner would take partitions from a matcher that can serve them.
    while (!this.isReady && !this.isStopping) await sleep(READY_POLL_MS);
    const stickyNote = this.whole.isShared
      ? this.whole.noteOf(peerUrl(settings, await this.port))
      : undefined;
    if (this.isStopping) return;
    if (this.whole.isShared) this.whole.loop.start();
    const topics = [this.replica.topics.profiles];
    this.group = kafka.joinGroup({
      groupId: matcherGroup(settings.prefix),
      topics,
      stickyNote,
      work: (given) => this.own(given),
    });
    this.group.done.catch(fail);
  }

  private assign(partitions: Partitions, assignment?: Matcher['assignment']): void {
    this.assignment = assignment;
    this.backlog.assign(partitions);
    this.surveyor.reset();
    this.scoreLoop.wake();
    this.linking.wake();
  }

  /** The offsets only tell Kafka's tools the lag: the backlog is always worked out from the topics. */
  private async own(assignment: Assignment): Promise<void> {
    const { signal } = assignment;
    const committed = new Map(assignment.positions.map(({ partition, offset }) => [partition, offset]));
    if (this.whole.isShared)
      await this.takeShard(
        [...committed.keys()].sort((a, b) => a - b),
        signal,
      );
    if (signal.aborted) return;
    this.assign(new Set(committed.keys()), assignment);
    try {
      while (!signal.aborted) {
        const pauseMs = Math.max(COMMIT_EVERY_MS, COMMIT_MS_PER_WAITING * this.backlog.waiting.size);
        await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
        const moved = this.backlog
          .scoredUpTo()
          .filter(({ partition, offset }) => offset !== committed.get(partition));
        await assignment.commit(moved);
        for (const { partition, offset } of moved) committed.set(partition, offset);
      }
    } finally {
      this.assign(new Set());
    }
  }

  /** The loading goes on after an abort, as the next assignment is most likely much the same. */
  private async takeShard(partitions: number[], signal: AbortSignal): Promise<void> {
    const leads = partitions.includes(0);
    if (!leads) await this.linking.close();
    if (signal.aborted) return;
    const held = this.replica.hold(partitions).then(() => this.whole.loop.wake());
    await Promise.race([Promise.all([held, leads && this.linking.open()]), once(signal, 'abort')]);
  }

  private async score(): Promise<number> {
    const { index } = this.indexing;
    if (index === undefined || (this.isLoading && index.hasShard)) return IDLE_MS;
    const wakeAt = await index.catchUp();
    if (this.isLoading || this.lacksShard) return SHARDS_POLL_MS;
    const isBulk = this.backlog.waiting.size > BULK_SHARE * this.replica.pool.size;
    // Scores are those of a batch run only once every shard has counted the pool as it stands.
    const awaitsCount =
      this.surveyor.isSilent && !index.isCounted && (isBulk || this.surveyor.standard?.settling);
    if (awaitsCount) {
      this.searching.recount();
      if (isBulk || this.backlog.waiting.size === 0) return SHARDS_POLL_MS;
    }
    return this.scoring.step((batch) => scoreBatch(batch, index, this), wakeAt, !awaitsCount);
  }

  private async watch(): Promise<number> {
    const { redis, settings, logger } = this.context;
    const model = this.indexing.index?.model.version;
    const canSurvey = model !== undefined && !this.isLoading && !this.lacksShard;
    if (canSurvey && (await this.surveyor.surveyIfDue(model))) this.scoreLoop.wake();
    // Matching needs no Redis, so while it is away the last answer stands.
    const isLoading = await isHeld(redis, settings.prefix).catch(() => this.isLoading);
    if (isLoading !== this.isLoading) {
      logger.info(isLoading ? 'holding decisions during a backfill or rebuild' : 'the bulk load has ended');
      if (!isLoading) await this.replica.sync('profiles');
      [this.isLoading, this.loadedAt] = [isLoading, performance.now()];
      this.whole.loop.wake();
      this.scoreLoop.wake();
    }
    return WATCH_EVERY_MS;
  }
}
