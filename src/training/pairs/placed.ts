import type { Entry } from '../../index/entry.js';
import { LEAST_DOUBTED_LOGIN } from '../../linking/crowds/screen.js';
import { PLENTY } from './folds.js';
import type { Labels } from './labels.js';
import type { Pool } from './pool.js';

/**
 * The cookies that a batch gives no candidates of their own. One with a trusted login is placed already. A stream
 * scores it too, to reach anonymous cookies that came before it. In a batch those find it themselves, nearly always,
 * so where there are more than `many` the time is saved.
 */
export function placedCookies(pool: Pool, { entries }: Labels, many: number = PLENTY): Set<Entry> {
  if (entries.length <= many) return new Set();
  // The linker checks that the cookies of a large login are alike, for which it needs their candidates.
  return new Set(entries.filter(({ login = '' }) => pool.withLogin(login).size < LEAST_DOUBTED_LOGIN));
}
