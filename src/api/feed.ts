import type { FeedAnswer } from './answers.js';
import type { Directory } from '../engine/directory.js';
import { marksOf } from './marks.js';

export function listDecisions(directory: Directory): FeedAnswer {
  const decisions: FeedAnswer['decisions'] = [];
  for (const entry of directory.recent()) {
    const ruling = marksOf(directory, entry.cookieId).get(entry.matchedCookieId);
    decisions.push({ ...entry, ruling, decidedAt: new Date(entry.decidedAt).toISOString() });
  }
  return { decisions };
}
