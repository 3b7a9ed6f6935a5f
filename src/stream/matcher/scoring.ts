import type { Counter, Histogram, Registry } from 'prom-client';
import { counter, gauge, histogram, SCORE_BUCKETS } from '../../support/metrics.js';
import { ScoreDrift } from './drift.js';
import type { Scored } from './scored.js';
import { STALE_REASONS } from './standard.js';
import type { WaitingCookies } from './waiting.js';

const BATCH_COOKIES = 1000;
/** While changed cookies are this late, rescoring stands back, but for a batch now and then. */
const LATE_MS = 130;
const MOST_DEFERRAL_MS = 2000;
/** Cookies that fall due within this time of each other share a batch, and so a write. */
const GATHER_MS = 80;
const IDLE_MS = 1000;
/** Every matcher reads each new shortlist, and the linker decides on it. */
const MOST_RESCORED_PER_SECOND = 2000;

/**
 * How many cookies to rescore at once, and in what share of the time, while so many changed ones wait. Those wait
 * for the batch under way too, and the linker spends as much time again on it.
 */
function rescoringPace(waiting: number): { cookies: number; duty: number } {
  if (waiting === 0) return { cookies: 200, duty: Infinity };
  return waiting < 200 ? { cookies: 60, duty: 0.2 } : { cookies: 12, duty: 0.08 };
}

export interface Batch {
  /** Changed cookies, and when each fell due by the monotonic clock. */
  due: Map<string, number>;
  /** Stale cookies, and why. */
  rescored: Map<string, string>;
}

interface Owed {
  waiting: WaitingCookies;
  stale: ReadonlyMap<string, string>;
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
    private readonly backlog: Owed,
    { registry }: { registry: Registry },
  ) {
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

  /** Has one batch scored and taken off the backlog, and returns the time until the next is due, or until `wakeAt`. */
  async step(
    score: (batch: Batch) => Promise<Scored[]>,
    wakeAt: number = Infinity,
    mayRescore: boolean = true,
  ): Promise<number> {
    const { waiting, stale } = this.backlog;
    const began = performance.now();
    const due = waiting.due(began, BATCH_COOKIES);
    const deferralMs = began - waiting.nextDueAt() > LATE_MS ? MOST_DEFERRAL_MS : 0;
    const rescored = this.takeStale(
      mayRescore && due.size < BATCH_COOKIES && began >= this.rescoreAt + deferralMs,
    );
    if (due.size + rescored.size > 0) {
      const endTimer = this.seconds.startTimer();
      this.count(await score({ due, rescored }), due, rescored);
      endTimer();
    }
    if (rescored.size > 0) {
      const spentMs = ((performance.now() - began) * rescored.size) / (due.size + rescored.size);
      const byRateMs = (1000 * rescored.size) / MOST_RESCORED_PER_SECOND;
      this.rescoreAt = began + Math.max(byRateMs, spentMs / rescoringPace(waiting.size).duty);
    }

    const nextRescore = stale.size > 0 ? this.rescoreAt : Infinity;
    const next = Math.min(waiting.nextDueAt(), wakeAt, nextRescore);
    const now = performance.now();
    return Math.min(Math.max(next, began + GATHER_MS) - now, IDLE_MS);
  }

  private takeStale(isTime: boolean): Map<string, string> {
    const taken = new Map<string, string>();
    if (!isTime) return taken;
    const most = rescoringPace(this.backlog.waiting.size).cookies;
    for (const [cookieId, reason] of this.backlog.stale) {
      if (taken.size === most) break;
      taken.set(cookieId, reason);
    }
    return taken;
  }

  private count(results: Scored[], due: Map<string, number>, rescored: Map<string, string>): void {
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
