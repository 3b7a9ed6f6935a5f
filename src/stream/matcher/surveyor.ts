import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { ProfileCopies } from './profile-copies.js';
import type { Standard } from './standard.js';

/** A survey may take up this share of the time. */
const DUTY = 0.05;
/** Growth is looked for each time the pool has grown by this factor. */
const GROWTH_STEP = 1.2;
/** While it grows by that within this time, as in a replay, a rescoring would be out of date at once. */
const SURGE_MS = 15_000;
/** When this share of the pool has changed, one quiet period of silence is enough to settle it. */
const PROMPT_SHARE = 0.05;
/** Otherwise the silence must last this long for each cookie, so that a trickle causes no endless rescoring. */
const SILENCE_MS_PER_COOKIE = 1;
const LEAST_SILENCE_MS = 1000;

/**
 * Decides when to look for stale shortlists. When input falls silent it has every cookie scored against the
 * final pool, which makes the output that of a batch run, whatever the order and timing of the input were.
 */
export class Surveyor {
  private surveyed: { model: string; removals: number } | undefined;
  /** The pool's count of changes when it was last settled. */
  private settledAt = -Infinity;
  private notBefore = 0;
  private isSurveying = false;
  /** The last step of growth, and whether shortlists have been checked against it. */
  private grown = { size: 0, at: -Infinity, isSurveyed: true };

  constructor(
    private readonly pool: Readonly<Pick<ProfileCopies, 'size' | 'removals' | 'changes' | 'changedAt'>>,
    private readonly backlog: { survey(standard: Standard): Promise<void> | void },
    private readonly settings: MatcherSettings,
  ) {}

  /** What a shortlist that arrives now must meet. Undefined before the first survey. */
  get standard(): Omit<Standard, 'erasures'> | undefined {
    const { surveyed, settledAt, pool } = this;
    return surveyed && { model: surveyed.model, settling: settledAt === pool.changes, growth: false };
  }

  /** Whether all that settling asks for is done or in the backlog. */
  get isSettled(): boolean {
    return this.settledAt === this.pool.changes && !this.isSurveying;
  }

  /** For a new set of partitions. */
  reset(): void {
    this.surveyed = undefined;
    this.settledAt = -Infinity;
    this.notBefore = 0;
    this.grown.isSurveyed = false;
  }

  /** Returns whether it looked. */
  async surveyIfDue(model: string): Promise<boolean> {
    const { size, removals, changes } = this.pool;
    const began = performance.now();
    const settling = !this.isSettled && this.isSilent(began);
    const erasures = removals !== this.surveyed?.removals;
    if (size > GROWTH_STEP * this.grown.size) this.grown = { size, at: began, isSurveyed: false };
    this.grown.size = Math.min(this.grown.size, size);
    const growth = !this.grown.isSurveyed && began - this.grown.at >= SURGE_MS;
    if (!(settling || erasures || growth || model !== this.surveyed?.model) || began < this.notBefore)
      return false;

    this.surveyed = { model, removals };
    if (settling) this.settledAt = changes;
    if (growth) this.grown.isSurveyed = true;
    this.isSurveying = true;
    await this.backlog.survey({ model, settling, erasures, growth });
    this.isSurveying = false;
    this.notBefore = began + (performance.now() - began) / DUTY;
    return true;
  }

  private isSilent(now: number): boolean {
    const { size, changes, changedAt } = this.pool;
    const isPrompt = changes - this.settledAt >= PROMPT_SHARE * size;
    const neededMs = Math.max(
      LEAST_SILENCE_MS,
      this.settings.quietMs,
      isPrompt ? 0 : size * SILENCE_MS_PER_COOKIE,
    );
    return now - changedAt >= neededMs;
  }
}
