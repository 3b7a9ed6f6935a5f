import { setTimeout as sleep } from 'node:timers/promises';
import type { Model } from '../../../model/model.js';
import type { RedisSettings } from '../../../settings/groups/redis.js';
import { startThread, type Thread } from '../../../thread.js';
import type { Role, RoleContext } from '../context.js';
import { persist } from '../kafka/retry.js';
import { topicsOf } from '../kafka/topics.js';
import { Loop } from '../loop.js';
import { type MatcherGauges, registerMatcherGauges } from '../matcher/metrics.js';
import type { ModelContext } from '../matcher/model-keeper.js';
import { Scoring } from '../matcher/scoring.js';
import { Surveyor } from '../matcher/surveyor.js';
import { notReady } from '../topic-directory.js';
import { Asker, ASKS_HEAD } from './asker.js';
import { SharedBacklog } from './backlog.js';
import { BulkHold } from './bulk-hold.js';
import { ControlFollower } from '../control-follower.js';
import { SharedIndexes } from './indexes.js';
import { type LinkerHost, SharedLinking } from './linker/shared-linking.js';
import { Ownership } from './ownership.js';
import { TABLE } from './pool-tables.js';
import { PoolView } from './pool-view.js';
import { scoreBatch } from './score-batch.js';
import type { SharedScorerApi } from './scorer-worker.js';

const WATCH_EVERY_MS = 250;
const COUNT_EVERY_MS = 5000;
const IDLE_MS = 1000;
/** How long a request by login waits for the pool to catch up with the profiles topic. */
const COPY_WAIT_MS = 10_000;
const COPY_POLL_MS = 20;
/** Requests take their turn between calls of this many pairs. */
const EXPLAINED_AT_ONCE = 256;

type Scorer = Thread<SharedScorerApi>['call'];

/** The matcher role for a pool in Redis. It holds the erasures, the rulings, a model, and a bounded part of its backlog. */
export class SharedMatcher implements Role {
  readonly view: PoolView;
  readonly control: ControlFollower;
  readonly indexes: SharedIndexes;
  readonly linking: SharedLinking;
  isStarted = false;
  /** Whether the linker's tables were whole at the last look. */
  hasLinks = false;
  private readonly backlog: SharedBacklog;
  private readonly ownership: Ownership;
  private readonly hold: BulkHold;
  private readonly surveyor: Surveyor;
  private readonly scoring: Scoring;
  private readonly scorer: Thread<SharedScorerApi>;
  private readonly scoreLoop: Loop;
  private readonly watchLoop: Loop;
  private readonly stopping = new AbortController();
  private lastAsks: unknown;
  private owed = { cookies: 0, at: -Infinity };

  constructor(
    readonly context: ModelContext & RoleContext<RedisSettings>,
    fixedModel?: Model,
  ) {
    const view = (this.view = new PoolView(context));
    const control = (this.control = new ControlFollower(context));
    const backlog = (this.backlog = new SharedBacklog(view, context));
    this.hold = new BulkHold(view, backlog, context);
    this.surveyor = new Surveyor(view, backlog, context.settings);
    this.scoring = new Scoring(backlog, context);
    this.scorer = startThread(new URL('scorer-worker.js', import.meta.url), { onCrash: context.fail });
    this.scoreLoop = new Loop('score', context, () => this.score());
    this.watchLoop = new Loop('watch', context, () => this.watch());
    this.ownership = this.createOwnership();
    this.indexes = new SharedIndexes(view, () => this.ownership.leads, fixedModel, context);
    this.linking = this.createLinking();
    control.on('forget', (cookieId) => this.ownership.copier?.erase(cookieId));
    this.indexes.on('swap', () => {
      this.scoring.onNewModel();
      this.wake();
    });
    this.registerGauges();
    this.start().catch((error: unknown) => this.stopping.signal.aborted || context.fail(error));
  }

  get isHeld(): boolean {
    return this.hold.holdsDecisions;
  }

  /** Of its own partitions. */
  get waitingCookies(): number {
    return Math.max(this.backlog.waiting.size, this.owed.cookies);
  }

  /** It is ready before the pool is, since it must take partitions to copy them. */
  status(): { ready: boolean; detail: string } {
    const { view, isStarted: ready } = this;
    if (!ready) return { ready, detail: 'reading the control topic' };
    if (!view.isCopied) return { ready, detail: `copying the pool to Redis: ${view.size} cookies so far` };
    if (!this.hasLinks) return { ready, detail: 'copying the links to Redis' };
    const isHolding = this.indexes.model && this.isHeld;
    return {
      ready,
      detail: isHolding ? 'holding decisions while profiles are loaded in bulk' : this.indexes.detail,
    };
  }

  /** Undefined while there is no model. */
  async withModel<Result>(ask: (scorer: Scorer) => Promise<Result>): Promise<Result | undefined> {
    return this.indexes.model && ask(this.scorer.call);
  }

  /** Resolves once the pool has all that the profiles topic holds now. */
  async awaitCopy(): Promise<void> {
    const { kafka, settings } = this.context;
    const ends = await kafka.offsets([topicsOf(settings).profiles], 'end');
    const deadline = performance.now() + COPY_WAIT_MS;
    for (await this.view.refresh(); !this.view.hasCopied(ends); await this.view.refresh()) {
      if (performance.now() > deadline) throw notReady('the shared pool is behind the profiles topic');
      await sleep(COPY_POLL_MS);
    }
  }

  /** Cookies that are not yet quiet stay owed in the ledger. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.scoreLoop.stop(), this.watchLoop.stop(), this.indexes.stop()]);
    if (this.ownership.leads && this.indexes.model && !this.isHeld) await this.linking.nextRound();
    await this.linking.stop();
    await Promise.all([this.ownership.stop(), this.control.stop(), this.scorer.stop()]);
  }

  private async start(): Promise<void> {
    const { kafka, settings, logger } = this.context;
    const patiently = <Result>(step: () => Promise<Result>): Promise<Result> =>
      persist(step, { signal: this.stopping.signal, logger });
    await Promise.all([
      this.control.sync(),
      patiently(() => this.scorer.call.connect(settings)),
      patiently(async () => {
        this.view.partitions = (await kafka.partitionCount(topicsOf(settings).profiles)) ?? Infinity;
        await this.watch();
      }),
    ]);
    await this.linking.start();
    if (this.stopping.signal.aborted) return;
    this.isStarted = true;
    for (const part of [this.indexes, this.watchLoop, this.scoreLoop, this.ownership]) part.start();
  }

  private wake(): void {
    this.scoreLoop.wake();
    this.linking.wake();
  }

  private createOwnership(): Ownership {
    const { backlog } = this;
    return new Ownership(
      {
        backlog,
        forgotten: this.control.state.forgotten,
        assigned: (partitions) => {
          backlog.assign(partitions);
          this.surveyor.reset();
          this.indexes.wake();
          this.wake();
        },
        written: (written) => {
          // With cookies waiting already, the loop's timer is set for an earlier one.
          if (backlog.waiting.size === 0 || written.left.length > 0) this.scoreLoop.wake();
          backlog.note(written);
        },
        settled: () => (this.isScored ? this.view.census.state : undefined),
      },
      this.context,
    );
  }

  private createLinking(): SharedLinking {
    const { control, view } = this;
    const asker = new Asker(view, this.context);
    const explain: LinkerHost['explain'] = async (pairs, reasons) => {
      const explanations = [];
      for (let at = 0; at < pairs.length; at += EXPLAINED_AT_ONCE)
        explanations.push(
          ...(await this.scorer.call.explain(pairs.slice(at, at + EXPLAINED_AT_ONCE), reasons)),
        );
      return explanations;
    };
    return new SharedLinking(
      {
        model: () => this.indexes.model,
        leads: () => this.ownership.leads,
        isHeld: () => this.isHeld,
        isSettled: () => view.isSettled,
        control: control.state,
        events: control,
        syncControl: () => control.sync(),
        explain,
        review: (records) => asker.review(records),
        rescore: (cookieIds) => asker.rescore(cookieIds),
      },
      this.context,
    );
  }

  /** Whether all its cookies have been scored against the pool of the last census, under the model in use. */
  private get isScored(): boolean {
    const { backlog, surveyor, ownership, view } = this;
    const isSurveyed = surveyor.isSettled && surveyor.standard?.model === view.census.indexes.current?.model;
    const isCopied = ownership.partitions.length === 0 || ownership.copier?.isIdle === true;
    return isSurveyed && isCopied && backlog.isScanned && backlog.waiting.size + backlog.stale.size === 0;
  }

  private async score(): Promise<number> {
    const { view, backlog, scorer, context } = this;
    const hasRead = await backlog.refill();
    if (this.indexes.model === undefined || this.hold.holdsScoring) return hasRead ? 0 : IDLE_MS;
    const parts = {
      view,
      backlog,
      scorer,
      kafka: context.kafka,
      topic: topicsOf(context.settings).shortlists,
    };
    const pauseMs = await this.scoring.step((batch) => scoreBatch(batch, parts));
    return hasRead && backlog.stale.size === 0 ? 0 : pauseMs;
  }

  private async watch(): Promise<number> {
    const { view, backlog, indexes, hold } = this;
    const wasHolding = hold.holdsScoring;
    await view.refresh();
    await hold.watch();
    this.hasLinks = await this.linking.isReady();
    if (indexes.isBehind) indexes.wake();
    const asks = view.census.heads.values.get(ASKS_HEAD);
    if (asks !== this.lastAsks) backlog.noteAsks();
    const model = view.census.indexes.current?.model;
    const hasSurveyed = model !== undefined && !hold.holdsScoring && (await this.surveyor.surveyIfDue(model));
    if (hasSurveyed || asks !== this.lastAsks || wasHolding !== hold.holdsScoring) this.wake();
    this.lastAsks = asks;
    if (this.ownership.leads) await this.control.cleanUp();
    await this.countOwed();
    return WATCH_EVERY_MS;
  }

  private async countOwed(): Promise<void> {
    const { backlog, view } = this;
    if (!backlog.isBehind) this.owed = { cookies: 0, at: performance.now() };
    if (performance.now() - this.owed.at < COUNT_EVERY_MS) return;
    let cookies = 0;
    for (const partition of backlog.partitions) cookies += await view.ledger.size(TABLE.owed(partition));
    this.owed = { cookies, at: performance.now() };
  }

  private registerGauges(): void {
    const { view, backlog, ownership, indexes, linking, control } = this;
    registerMatcherGauges(this.context, (): MatcherGauges => ({
      pool: { size: view.size, bytes: view.census.totals.bytes, limit: Infinity },
      forgotten: control.state.forgotten.size,
      waiting: this.waitingCookies,
      oldestChange: backlog.waiting.oldestChange(),
      stale: backlog.stale.size,
      undecided: linking.pending,
      partitions: ownership.partitions.length,
      isScored: this.isScored && view.isSettled,
      lags: {
        control: control.lag,
        profiles: ownership.copier?.lag ?? 0,
        shortlists: linking.lag(),
        output: 0,
      },
      lacking: indexes.model ? undefined : indexes.lacking,
      isHeld: this.isHeld,
      shared: view.progress,
    }));
  }
}
