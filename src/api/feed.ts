import type { FeedAnswer } from './answers.js';
import type { Directory } from '../engine/directory.js';
import { marksOf } from './marks.js';

export async function listDecisions(directory: Directory): Promise<FeedAnswer> {
  const decisions: FeedAnswer['decisions'] = [];
  for (const entry of await directory.recent()) {
    const ruling = (await marksOf(directory, entry.cookieId)).get(entry.matchedCookieId);
    decisions.push({ ...entry, ruling, decidedAt: new Date(entry.decidedAt).toISOString() });
  }
  return { decisions };
}
