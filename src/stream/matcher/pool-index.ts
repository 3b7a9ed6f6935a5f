import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { NotWhole } from '../../api/http/not-whole.js';
import { sharesIndex } from '../../training/create-scorer.js';
import type { Model } from '../../training/model.js';
import type { Candidate, Explanation, Shortlist } from '../../scoring/scorer.js';
import type { Profile } from '../../profiles/profile.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import type { Step } from '../../scoring/steps.js';
import { isRetryable } from '../kafka/retry.js';
import { gentleRestMs } from '../loop.js';
import { type Peer } from '../shards/calls.js';
import type { WholePool } from '../shards/whole-pool.js';
import { startThread, type Thread } from '../../support/thread.js';
import { giveWay } from './give-way.js';
import type { ProfileCopies } from './profile-copies.js';
import type { Replica } from './replica.js';
import type { Scored } from './scored.js';
import type { ScorerApi, ScorerListener } from './scorer-worker.js';
import type { Stamp } from './shortlist-record.js';
import { WaitingCookies } from './waiting.js';

const UPDATE_COOKIES = 500;
/** A new model indexes or encodes so many at a time, and then rests. */
const GENTLE_COOKIES = 100;
/** A thread's first scorings are many times slower than the rest, so it scores some cookies before any waits for it. */
const TRIAL = { cookies: 300, share: 0.02, step: 20 };
/** The time for a step of encoding includes the wait for its turn, which earns no rest. */
const MOST_REST_MS = 80;
const MOST_DEFERRAL_MS = 150;
/** Once this share of the pool has left, keys that outgrew the index may be rare again, and only a new one finds that. */
const WORN_SHARE = 0.1;

export type Stamped = Scored & { stamp: Stamp };

/** The cookies that a matcher holds, indexed for one model in a thread of its own. */
export class PoolIndex {
  private readonly thread: Thread<ScorerApi>;
  private readonly pool: ProfileCopies;
  /**
   * Changes that the thread has not seen. A busy cookie is indexed once, when it is half way to being quiet.
   * That is soon enough for two cookies that go quiet together on two matchers to find each other.
   */
  private readonly behind: WaitingCookies;
  private readonly removalsAtStart: number;
  private readonly removed = new Set<string>();
  /** The partitions of a shared pool that it has indexed: see `Replica.held`. */
  private indexed: readonly number[] | undefined;
  private recounting: { isOutdated: boolean } | undefined;
  /** See `ShardState`. */
  counted: number | undefined;
  private readonly onProfile = (cookieId: string): void => {
    this.forgetCount();
    if (this.pool.get(cookieId)) this.behind.touch(cookieId, performance.now());
    else this.removed.add(cookieId);
  };
  /** The cookies whose nearest are wanted and have yet to be sent for, and how many of each. */
  private asked = new Map<string, number>();
  private answered: Promise<Map<string, string>> | undefined;
  /** Resolves when the latest batch has been scored. */
  private scoring: Promise<unknown> = Promise.resolve();
  /** As of the last `refreshStats`. */
  stats: Record<string, number> = {};

  constructor(
    public model: Model,
    private readonly replica: Replica,
    private readonly whole: WholePool,
    private readonly context: RoleContext<MatcherSettings>,
  ) {
    const { quietMs, maxWaitMs } = context.settings;
    this.pool = replica.pool;
    this.removalsAtStart = this.pool.removals;
    this.behind = new WaitingCookies({ quietMs: quietMs / 2, maxWaitMs: maxWaitMs / 2 });
    const listener: ScorerListener = {
      askStep: (peer, step, request) => whole.call(peer, 'step', this.model.version, step, request),
    };
    this.thread = startThread(new URL('scorer-worker.js', import.meta.url), {
      onCrash: context.fail,
      listener,
    });
    replica.on('profile', this.onProfile);
  }

  /** Whether it has taken in the partitions that the matcher holds. */
  get hasShard(): boolean {
    return !this.whole.isShared || (this.indexed !== undefined && this.indexed === this.replica.held);
  }

  get isLevel(): boolean {
    return this.behind.size === 0 && this.removed.size === 0;
  }

  /** Whether every shard's norms are those of the present pool. A lone shard sees to that by itself. */
  get isCounted(): boolean {
    const { states, digest } = this.whole;
    return states.length === 0 || [this, ...states].every(({ counted }) => counted === digest);
  }

  /** Beside an index in use, it gives way to the cookies that are `waiting` for that one. */
  async build(waiting?: WaitingCookies): Promise<void> {
    await this.thread.call.start(this.model);
    const cookieIds = [...this.pool.cookieIds()];
    const inSteps = async (
      ids: string[],
      size: number,
      work: (some: string[]) => Promise<unknown>,
    ): Promise<void> => {
      for (let at = 0; at < ids.length; at += size) {
        const began = performance.now();
        await work(ids.slice(at, at + size));
        if (waiting) await giveWay(waiting, began);
      }
    };
    await inSteps(cookieIds, waiting ? GENTLE_COOKIES : UPDATE_COOKIES, (some) => this.update(some));
    if (waiting) {
      const trials = cookieIds.slice(0, Math.min(TRIAL.cookies, TRIAL.share * cookieIds.length));
      await inSteps(trials, TRIAL.step, (some) => this.thread.call.score(some, false, []));
    }
    await this.catchUp();
    await this.refreshStats();
  }

  /** Whether it can go over to this model without being built again. */
  suits(model: Model): boolean {
    const isWorn = this.pool.removals - this.removalsAtStart > WORN_SHARE * this.pool.size;
    return !isWorn && model.verified === this.model.verified && sharesIndex(this.model, model);
  }

  /**
   * The model before stays in use until this one has encoded the pool. A batch under way at that moment is stamped
   * with the model before, and so is scored again.
   */
  async switchTo(model: Model, whenReady: () => Promise<void>): Promise<void> {
    await this.thread.call.prepare(model);
    for (let left = Infinity; left > 0;) {
      // Due cookies go first. Under a backlog their batches are long, and only that much is waited for.
      await Promise.race([this.scoring, sleep(MOST_DEFERRAL_MS)]);
      const began = performance.now();
      left = await this.thread.call.advance(GENTLE_COOKIES);
      await sleep(Math.min(gentleRestMs(began), MOST_REST_MS));
    }
    await whenReady();
    this.model = model;
    this.forgetCount();
    await this.thread.call.switchOver();
  }

  /** Passes on the changes that are due, and returns when the next will be. */
  async catchUp(): Promise<number> {
    const { held } = this.replica;
    // The cookies of a new partition are all due at once.
    const now = performance.now() + (held === this.indexed ? 0 : this.context.settings.maxWaitMs);
    for (
      let left = this.behind.size;
      this.removed.size > 0 || (left > 0 && this.behind.nextDueAt() <= now);
      left -= UPDATE_COOKIES
    )
      await this.update([...this.behind.due(now, UPDATE_COOKIES).keys()]);
    this.indexed = held;
    return this.behind.nextDueAt();
  }

  /** Each result is stamped with what the index held at the time. */
  async score(cookieIds: string[]): Promise<Stamped[]> {
    const updated = this.bringIn(cookieIds);
    const entries = new Map(cookieIds.map((cookieId) => [cookieId, this.pool.get(cookieId)]));
    const { version: model, verified } = this.model;
    const poolSize = this.whole.size;
    const poolDigest = this.behind.size === 0 && this.isCounted ? this.whole.digest : undefined;
    const scoring = this.searching((others) =>
      this.thread.call.score(cookieIds, poolDigest !== undefined, others),
    );
    this.scoring = Promise.allSettled([scoring]);
    const [scored] = await Promise.all([scoring, updated]);
    const results = new Map(scored.map((result) => [result.cookieId, result]));
    return [...entries].flatMap(([cookieId, entry]) => {
      if (entry === undefined) return [];
      const result: Scored = results.get(cookieId) ?? { cookieId, list: '' };
      const { version: profile, partition } = entry;
      return {
        ...result,
        stamp: { model, verified, profile, partition, poolSize, poolDigest, lastSeen: result.lastSeen },
      };
    });
  }

  async explain(pairs: [string, string][], reasons?: number): Promise<(Explanation | undefined)[]> {
    const [, explanations] = await Promise.all([
      this.bringIn(pairs.flat()),
      this.searching((others) => this.thread.call.explain(pairs, reasons, others)),
    ]);
    return explanations;
  }

  /** A cookie's best candidates, hopeful or not. The requests of one turn of the event loop share a call to the thread. */
  async nearest(cookieId: string, count: number): Promise<Candidate[]> {
    this.asked.set(cookieId, Math.max(count, this.asked.get(cookieId) ?? 0));
    const lists = await (this.answered ??= this.answerAsked());
    return (JSON.parse(lists.get(cookieId) ?? '[]') as Candidate[]).slice(0, count);
  }

  /** The shortlist that a profile would get. The index is left as it was. */
  preview(profile: Profile): Promise<Shortlist> {
    return this.searching((others) => this.thread.call.preview(profile, others));
  }

  answerStep(step: Step, request: Uint8Array): Promise<Uint8Array> {
    return this.thread.call.answerStep(step, request);
  }

  /** Counts all its cookies in the background, if the whole pool is indexed as it is with this digest. */
  recount(digest: number): void {
    const { whole } = this;
    const isLevel = [this, ...whole.states].every((shard) => shard.isLevel);
    if (this.recounting || this.counted === digest || whole.digest !== digest || !isLevel) return;
    const run = (this.recounting = { isOutdated: false });
    this.searching((others) => this.countAll(others))
      .then(() => (this.counted = run.isOutdated ? undefined : digest))
      // It is asked for again for as long as it is needed.
      .catch((error: unknown) => isRetryable(error) || this.context.fail(error))
      .finally(() => (this.recounting = undefined));
  }

  async refreshStats(): Promise<void> {
    this.stats = await this.thread.call.stats();
  }

  /** Stops once the calls under way have their answers. */
  async retire(): Promise<void> {
    await Promise.allSettled([this.answered]);
    await this.thread.idle();
    await this.stop();
  }

  stop(): Promise<void> {
    this.replica.off('profile', this.onProfile);
    return this.thread.stop();
  }

  private async answerAsked(): Promise<Map<string, string>> {
    await nextTurn();
    const { asked } = this;
    [this.asked, this.answered] = [new Map(), undefined];
    const [, lists] = await Promise.all([
      this.bringIn([...asked.keys()]),
      this.searching((others) => this.thread.call.nearest(asked, others)),
    ]);
    return lists;
  }

  private async searching<Result>(work: (others: readonly Peer[]) => Promise<Result>): Promise<Result> {
    if (!this.hasShard) throw new NotWhole(this.whole.gap ?? 'this matcher is indexing its shard');
    return this.whole.withOthers(work);
  }

  private async countAll(others: readonly Peer[]): Promise<void> {
    await this.thread.call.refresh();
    const cookieIds = [...this.pool.cookieIds()];
    for (let at = 0; at < cookieIds.length; at += UPDATE_COOKIES)
      await this.thread.call.count(cookieIds.slice(at, at + UPDATE_COOKIES), others);
  }

  private forgetCount(): void {
    this.counted = undefined;
    if (this.recounting) this.recounting.isOutdated = true;
  }

  private bringIn(cookieIds: string[]): Promise<void> {
    return this.update(cookieIds.filter((cookieId) => this.behind.has(cookieId)));
  }

  /** Removals go along with every update. */
  private async update(changed: string[]): Promise<void> {
    const cookieIds = [...this.removed, ...changed];
    if (cookieIds.length === 0) return;
    this.removed.clear();
    for (const cookieId of cookieIds) this.behind.delete(cookieId);
    const profiles = cookieIds.map((cookieId) => this.pool.get(cookieId)?.bytes);
    const unreadable = await this.thread.call.update(cookieIds, profiles);
    if (unreadable > 0) this.context.logger.warn({ unreadable }, 'left out records that are not profiles');
  }
}
