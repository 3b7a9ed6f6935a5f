import { type Changes, matchId } from '../linking/decisions.js';
import type { FeedAnswer } from './answers.js';
import type { Directory, FeedEntry } from './directory.js';
import { marksOf } from './marks.js';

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

export async function listDecisions(directory: Directory): Promise<FeedAnswer> {
  const decisions: FeedAnswer['decisions'] = [];
  for (const entry of await directory.recent()) {
    const ruling = (await marksOf(directory, entry.cookieId)).get(entry.matchedCookieId);
    decisions.push({ ...entry, ruling, decidedAt: new Date(entry.decidedAt).toISOString() });
  }
  return { decisions };
}
