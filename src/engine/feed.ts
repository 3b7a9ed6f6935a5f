import { type Changes, matchId, type Pair } from '../linking/decisions.js';

export interface FeedEntry extends Pair {
  type: 'match' | 'retraction';
  /** When it was decided, in milliseconds since the epoch. */
  decidedAt: number;
}

export const FEED_LENGTH = 100;

/**
 * The latest decision on each of the pairs decided last. It goes by their times, because a restart reads the
 * partitions in any order. A cookie that is removed leaves no trace in it.
 */
export class Feed {
  /** By match id. Of those with one time, the last to arrive is last. */
  #entries = new Map<string, FeedEntry>();

  add({ matches, retractions, removed }: Omit<Changes, 'memberships'>, decidedAt: number): void {
    for (const [type, pairs] of [
      ['retraction', retractions],
      ['match', matches],
    ] as const) {
      for (const pair of pairs.slice(-FEED_LENGTH))
        this.put(matchId(pair.cookieId, pair.matchedCookieId), { ...pair, type, decidedAt });
    }
    if (removed.length === 0) return;
    const gone = new Set(removed);
    for (const [key, { cookieId, matchedCookieId }] of this.#entries) {
      if (gone.has(cookieId) || gone.has(matchedCookieId)) this.delete(key);
    }
  }

  put(key: string, entry: FeedEntry): void {
    this.delete(key);
    this.#entries.set(key, entry);
    if (this.#entries.size > 2 * FEED_LENGTH) this.#entries = new Map(this.#latest());
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  /** Newest first. */
  recent(): FeedEntry[] {
    return this.#latest()
      .map(([, entry]) => entry)
      .reverse();
  }

  #latest(): [string, FeedEntry][] {
    return [...this.#entries].sort((a, b) => a[1].decidedAt - b[1].decidedAt).slice(-FEED_LENGTH);
  }
}
