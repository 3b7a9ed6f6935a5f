import { type Changes, matchId } from '../linking/decisions.js';
import type { FeedEntry } from './directory.js';

export const FEED_LENGTH = 100;

/** The latest decision on each of the pairs decided last. A cookie that is removed leaves no trace in it. */
export class Feed {
  /** Oldest first. */
  readonly #entries = new Map<string, FeedEntry>();

  add({ matches, retractions, removed }: Omit<Changes, 'memberships'>, decidedAt: number): void {
    for (const pair of retractions.slice(-FEED_LENGTH)) this.#put({ ...pair, type: 'retraction', decidedAt });
    for (const pair of matches.slice(-FEED_LENGTH)) this.#put({ ...pair, type: 'match', decidedAt });
    if (removed.length === 0) return;
    const gone = new Set(removed);
    for (const [key, { cookieId, matchedCookieId }] of this.#entries) {
      if (gone.has(cookieId) || gone.has(matchedCookieId)) this.#entries.delete(key);
    }
  }

  /** Newest first. */
  recent(): FeedEntry[] {
    return [...this.#entries.values()].reverse();
  }

  #put(entry: FeedEntry): void {
    const key = matchId(entry.cookieId, entry.matchedCookieId);
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    const [oldest] = this.#entries.keys();
    if (this.#entries.size > FEED_LENGTH) this.#entries.delete(oldest);
  }
}
