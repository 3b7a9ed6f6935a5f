import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { ProfileCopies } from './profile-copies.js';
import type { Standard } from './standard.js';

/** A survey may take up this share of the time. */
const DUTY = 0.05;
/** The budget of passes, in the long run. Each rescoring also costs a write, and work for the linker. */
const PASS_COOKIES_PER_SECOND = 100;
/** How far a pass may run ahead of that budget, by how many of these hold: input is silent, and much has changed. */
const ADVANCE_MS = [0, 300_000, Infinity];
const MUCH_CHANGED_SHARE = 0.05;
const LEAST_SILENCE_MS = 1000;
/** After this much silence input has ended, and no budget applies. */
const ENDED_MS = 60_000;
/** While input flows, a pass waits this long after the one before, and after the pool has grown by `SURGE`. */
const CALM_MS = 15_000;
const SURGE = 1.2;

interface Shortlists {
  readonly stale: { readonly size: number };
  /** Adds to `stale`. */
  survey(standard: Standard): Promise<void> | void;
}

/**
 * Decides when to look for stale shortlists, and when to start a pass, which scores every cookie once more against
 * the present pool. Passes keep a running stream near a batch run. One during which the pool stands still makes
 * the output exactly that of a batch run, whatever the order and timing of the input were.
 */
export class Surveyor {
  private surveyed: { model: string; removals: number } | undefined;
  /** The pool's count of changes when the last pass began. */
  private passedAt = -Infinity;
  /** When the budget will have paid for the passes so far. Times are by the monotonic clock. */
  private paidAt = -Infinity;
  private isPassing = false;
  /** When a pass or a surge was last seen. */
  private busyAt = -Infinity;
  /** The pool's size at the last surge. */
  private surgeSize = 0;
  private notBefore = 0;
  private isSurveying = false;

  constructor(
    private readonly pool: Readonly<Pick<ProfileCopies, 'size' | 'removals' | 'changes' | 'changedAt'>>,
    private readonly backlog: Shortlists,
    private readonly settings: Pick<MatcherSettings, 'quietMs'>,
  ) {}

  /** What a shortlist that arrives now must meet. Undefined before the first survey. */
  get standard(): Omit<Standard, 'erasures'> | undefined {
    const { surveyed, passedAt, pool } = this;
    return surveyed && { model: surveyed.model, settling: passedAt === pool.changes };
  }

  /** Whether all that a batch run's output takes is done or in the backlog. */
  get isSettled(): boolean {
    return this.passedAt === this.pool.changes && !this.isSurveying;
  }

  /** Whether the pool has stood still for longer than a cookie's quiet period. */
  get isSilent(): boolean {
    return performance.now() - this.pool.changedAt >= Math.max(LEAST_SILENCE_MS, this.settings.quietMs);
  }

  /** For a new set of partitions. */
  reset(): void {
    this.surveyed = undefined;
    this.passedAt = -Infinity;
    this.busyAt = performance.now();
    this.notBefore = 0;
  }

  /** Returns whether it looked. */
  async surveyIfDue(model: string): Promise<boolean> {
    const { size, removals, changes } = this.pool;
    const { stale } = this.backlog;
    const began = performance.now();
    const isSurge = size > SURGE * this.surgeSize;
    if (isSurge || size < this.surgeSize) this.surgeSize = size;
    if (isSurge || this.isPassing) this.busyAt = began;
    this.isPassing &&= stale.size > 0;
    const settling = !this.isSettled && this.isPassDue(began);
    const erasures = removals !== this.surveyed?.removals;
    if (!(settling || erasures || model !== this.surveyed?.model) || began < this.notBefore) return false;

    this.surveyed = { model, removals };
    if (settling) this.passedAt = changes;
    const owed = stale.size;
    this.isSurveying = true;
    try {
      await this.backlog.survey({ model, settling, erasures });
    } catch (error) {
      this.reset();
      throw error;
    } finally {
      this.isSurveying = false;
    }
    if (settling) this.charge(began, Math.max(0, stale.size - owed));
    this.notBefore = began + (performance.now() - began) / DUTY;
    return true;
  }

  private isPassDue(now: number): boolean {
    const { size, changes, changedAt } = this.pool;
    const { isSilent } = this;
    if (isSilent && now - changedAt >= ENDED_MS) return true;
    if (!isSilent && now - this.busyAt < CALM_MS) return false;
    const muchChanged = changes - this.passedAt >= MUCH_CHANGED_SHARE * size;
    return this.paidAt - now <= ADVANCE_MS[Number(isSilent) + Number(muchChanged)];
  }

  /** Passes that no budget applied to leave no debt beyond the greatest advance. */
  private charge(now: number, cookies: number): void {
    const debtMs = Math.min(Math.max(this.paidAt - now, 0), ADVANCE_MS[1]);
    this.paidAt = now + debtMs + (1000 * cookies) / PASS_COOKIES_PER_SECOND;
    this.isPassing = true;
  }
}
