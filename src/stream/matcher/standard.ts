import type { Stamp } from './shortlist-record.js';

export const STALE_REASONS = ['model', 'growth', 'erasure', 'settling'] as const;
export type StaleReason = (typeof STALE_REASONS)[number];

/** Scores weigh rarity by the pool, so they go stale when it has grown this many times over. */
const GROWTH = 2;

/** What a shortlist of an unchanged cookie must meet, or be scored again. */
export interface Standard {
  model: string;
  /** Whether every shortlist should come from exactly the present pool. */
  settling: boolean;
  /** Whether any may name a cookie that has left it. Finding out means parsing them. */
  erasures: boolean;
  /** Whether one from a much smaller pool falls short. */
  growth: boolean;
}

/** As far as the stamp shows. */
export function shortfallOf(
  stamp: Pick<Stamp, 'model' | 'poolSize' | 'poolDigest'>,
  standard: Standard,
  pool: { size: number; digest: number },
): StaleReason | undefined {
  if (stamp.model !== standard.model) return 'model';
  if (standard.growth && pool.size > GROWTH * stamp.poolSize) return 'growth';
  return standard.settling && stamp.poolDigest !== pool.digest ? 'settling' : undefined;
}
