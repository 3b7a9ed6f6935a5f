import type { Counter, Histogram } from 'prom-client';
import type { MatcherSettings } from '../../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import { counter, gauge, histogram, SCORE_BUCKETS } from '../../../metrics.js';
import { type Backlog, STALE_REASONS } from './backlog.js';
import { ScoreDrift } from './drift.js';
import type { PoolIndex, Stamped } from './pool-index.js';
import type { Replica } from './replica.js';
import { encodeShortlist } from './shortlist-record.js';

const BATCH_COOKIES = 1000;
/** While changed cookies are this late, rescoring stands back, but for a batch now and then. */
const LATE_MS = 130;
const MOST_DEFERRAL_MS = 2000;
/** Cookies that fall due within this time of each other share a batch, and so a write. */
const GATHER_MS = 80;
const IDLE_MS = 1000;

/**
 * How many cookies to rescore at once, and in what share of the time, while so many changed ones wait. Those wait
 * for the batch under way too, and the linker spends as much time again on it.
 */
function rescoringPace(waiting: number): { cookies: number; duty: number } {
  if (waiting === 0) return { cookies: 200, duty: Infinity };
  return waiting < 200 ? { cookies: 60, duty: 0.2 } : { cookies: 12, duty: 0.08 };
}

/** Works off the backlog: changed cookies as they fall due, and stale ones at a bounded rate. */
export class Scoring {
  private readonly scored: Counter;
  private readonly setAside: Counter;
  private readonly seconds: Histogram;
  private readonly bestScores: Histogram;
  private drift = new ScoreDrift();
  private rescoreAt = 0;

  constructor(
    private readonly replica: Replica,
    private readonly backlog: Backlog,
    private readonly context: RoleContext<MatcherSettings>,
  ) {
    const { registry } = context;
    this.scored = counter(registry, 'cookies_scored_total', 'Cookies scored against the pool, by why.', {
      reason: ['changed', ...STALE_REASONS],
    });
    this.setAside = counter(registry, 'set_aside_total', 'Scorings that found a cookie unfit to link.', {
      reason: ['shared_device', 'crawler'],
    });
    const buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5];
    this.seconds = histogram(registry, 'scoring_seconds', 'Time to score a batch of cookies.', buckets);
    this.bestScores = histogram(registry, 'best_score', "A changed cookie's best score.", SCORE_BUCKETS);
    const help = 'Population stability index of recent best scores against the first under this model.';
    gauge(registry, 'score_drift', help, () => this.drift.index());
  }

  onNewModel(): void {
    this.drift = new ScoreDrift();
  }

  /** Scores one batch, and returns the time until the next is due. */
  async step(index: PoolIndex): Promise<number> {
    const { waiting, stale } = this.backlog;
    const nextIndexing = await index.catchUp();
    const began = performance.now();
    const due = waiting.due(began, BATCH_COOKIES);
    const deferralMs = began - waiting.nextDueAt() > LATE_MS ? MOST_DEFERRAL_MS : 0;
    const rescored = this.takeStale(due.size < BATCH_COOKIES && began >= this.rescoreAt + deferralMs);
    if (due.size + rescored.size > 0) await this.score(index, due, rescored);
    if (rescored.size > 0) {
      const spentMs = ((performance.now() - began) * rescored.size) / (due.size + rescored.size);
      const byRateMs = (1000 * rescored.size) / this.context.settings.rescorePerSecond;
      this.rescoreAt = began + Math.max(byRateMs, spentMs / rescoringPace(waiting.size).duty);
    }

    const nextRescore = stale.size > 0 ? this.rescoreAt : Infinity;
    const next = Math.min(waiting.nextDueAt(), nextIndexing, nextRescore);
    const now = performance.now();
    return Math.min(Math.max(next, began + GATHER_MS) - now, IDLE_MS);
  }

  private takeStale(isTime: boolean): Map<string, string> {
    const { rescorePerSecond } = this.context.settings;
    const taken = new Map<string, string>();
    if (!isTime) return taken;
    const most = rescoringPace(this.backlog.waiting.size).cookies;
    for (const [cookieId, reason] of this.backlog.stale) {
      if (taken.size === Math.min(most, rescorePerSecond)) break;
      taken.set(cookieId, reason);
    }
    return taken;
  }

  /** A cookie leaves the backlog only once Kafka has its shortlist, so a failure at any step loses none. */
  private async score(
    index: PoolIndex,
    due: Map<string, number>,
    rescored: Map<string, string>,
  ): Promise<void> {
    const { pool, shortlists } = this.replica;
    const entries = new Map([...due.keys()].map((cookieId) => [cookieId, pool.get(cookieId)]));
    const cookieIds = [...due.keys(), ...rescored.keys()];
    const records = new Map(cookieIds.map((cookieId) => [cookieId, shortlists.get(cookieId)]));
    const endTimer = this.seconds.startTimer();
    const results = await index.score(cookieIds);
    endTimer();

    const epoch = Date.now() - performance.now();
    const encode = ({ cookieId, stamp, list }: Stamped): [string, Buffer] => {
      const dueAt = due.has(cookieId) ? Math.round(epoch + (due.get(cookieId) ?? 0)) : undefined;
      const changedAt = entries.get(cookieId)?.changedAt;
      return [cookieId, encodeShortlist({ stamp: { ...stamp, changedAt, dueAt }, list })];
    };
    await this.replica.writeShortlists(results.filter(({ cookieId }) => pool.get(cookieId)).map(encode));

    for (const [cookieId, record] of records) {
      // A shortlist that was read meanwhile, this one or a former owner's after it, has had a verdict of its own.
      if (shortlists.get(cookieId) !== record) continue;
      if (!due.has(cookieId)) this.backlog.stale.delete(cookieId);
      else if (pool.get(cookieId) === entries.get(cookieId)) this.backlog.waiting.delete(cookieId);
    }
    this.count(results, due, rescored);
  }

  private count(results: Stamped[], due: Map<string, number>, rescored: Map<string, string>): void {
    this.scored.inc({ reason: 'changed' }, due.size);
    for (const reason of rescored.values()) this.scored.inc({ reason });
    for (const { cookieId, bestScore, setAside } of results) {
      if (!due.has(cookieId) || bestScore === undefined) continue;
      if (setAside !== undefined) this.setAside.inc({ reason: setAside });
      this.bestScores.observe(bestScore);
      this.drift.observe(bestScore);
    }
  }
}
