import { otherCookieOf, type SignedRuling } from '../linking/clustering/rulings.js';
import type { RulingMark } from './answers.js';
import type { Directory } from '../engine/directory.js';

/** A ruling as answers show it beside its pair. */
export function markOf({ kind, by, at }: SignedRuling): RulingMark {
  return { kind, by, at: at === undefined ? undefined : new Date(at).toISOString() };
}

/** The rulings that name a cookie, by the other cookie of each. */
export function marksOf(directory: Directory, cookieId: string): Map<string, RulingMark> {
  const rulings = directory.rulings(cookieId);
  return new Map(rulings.map((ruling) => [otherCookieOf(ruling, cookieId), markOf(ruling)]));
}

/** Marks a list of the cookies that one cookie is paired with, given that cookie's marks. */
export function withMarks<Other extends { cookieId: string }>(
  others: readonly Other[],
  marks: ReadonlyMap<string, RulingMark>,
): (Other & { ruling?: RulingMark })[] {
  return others.map((other) =>
    marks.has(other.cookieId) ? { ...other, ruling: marks.get(other.cookieId) } : other,
  );
}

export function marked<Other extends { cookieId: string }>(
  directory: Directory,
  cookieId: string,
  others: readonly Other[],
): (Other & { ruling?: RulingMark })[] {
  return withMarks(others, marksOf(directory, cookieId));
}
