interface Wait {
  firstChange: number;
  lastChange: number;
}

/** Cookies whose profile has changed, each due when it has gone quiet or has waited the longest time. */
export class WaitingCookies {
  // Both maps hold every wait. A Map keeps insertion order, so the front of each is the next one due.
  private readonly byFirstChange = new Map<string, Wait>();
  private readonly byLastChange = new Map<string, Wait>();

  constructor(private readonly settings: { quietMs: number; maxWaitMs: number }) {}

  get size(): number {
    return this.byFirstChange.size;
  }

  has(cookieId: string): boolean {
    return this.byFirstChange.has(cookieId);
  }

  cookieIds(): IterableIterator<string> {
    return this.byFirstChange.keys();
  }

  /** `now` must never go back. */
  touch(cookieId: string, now: number): void {
    let wait = this.byFirstChange.get(cookieId);
    if (wait === undefined) this.byFirstChange.set(cookieId, (wait = { firstChange: now, lastChange: now }));
    wait.lastChange = now;
    this.byLastChange.delete(cookieId);
    this.byLastChange.set(cookieId, wait);
  }

  delete(cookieId: string): boolean {
    return this.byFirstChange.delete(cookieId) && this.byLastChange.delete(cookieId);
  }

  clear(): void {
    this.byFirstChange.clear();
    this.byLastChange.clear();
  }

  /** Infinity when nobody waits. */
  nextDueAt(): number {
    const [longest] = this.byFirstChange.values();
    const [quietest] = this.byLastChange.values();
    return longest === undefined ? Infinity : Math.min(this.dueAt(longest), this.dueAt(quietest));
  }

  /** Up to `limit` cookies that are due, and when each fell due. They keep waiting until deleted. */
  due(now: number, limit: number): Map<string, number> {
    const due = new Map<string, number>();
    for (const waits of [this.byFirstChange, this.byLastChange]) {
      for (const [cookieId, wait] of waits) {
        if (due.size === limit || this.dueAt(wait) > now) break;
        due.set(cookieId, this.dueAt(wait));
      }
    }
    return due;
  }

  oldestChange(): number | undefined {
    const [longest] = this.byFirstChange.values();
    return longest?.firstChange;
  }

  private dueAt({ firstChange, lastChange }: Wait): number {
    return Math.min(lastChange + this.settings.quietMs, firstChange + this.settings.maxWaitMs);
  }
}
