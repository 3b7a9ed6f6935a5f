import type { Changes } from '../linking/decisions.js';
import type { FeedEntry } from './directory.js';

export const FEED_LENGTH = 100;

/** The latest decisions, for the review page. A cookie that is removed leaves no trace in it. */
export class Feed {
  #entries: FeedEntry[] = [];

  add({ matches, retractions, removed }: Omit<Changes, 'memberships'>, decidedAt: number): void {
    for (const pair of retractions.slice(-FEED_LENGTH))
      this.#entries.push({ ...pair, type: 'retraction', decidedAt });
    for (const pair of matches.slice(-FEED_LENGTH)) this.#entries.push({ ...pair, type: 'match', decidedAt });
    const gone = new Set(removed);
    this.#entries = this.#entries
      .filter(({ cookieId, matchedCookieId }) => !gone.has(cookieId) && !gone.has(matchedCookieId))
      .slice(-FEED_LENGTH);
  }

  /** Newest first. */
  recent(): FeedEntry[] {
    return this.#entries.toReversed();
  }
}
