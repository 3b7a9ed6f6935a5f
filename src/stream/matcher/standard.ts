import type { Stamp } from './shortlist-record.js';

export const STALE_REASONS = ['model', 'erasure', 'settling'] as const;
export type StaleReason = (typeof STALE_REASONS)[number];

/** What a shortlist of an unchanged cookie must meet, or be scored again. */
export interface Standard {
  model: string;
  /** Whether every shortlist should come from exactly the present pool. */
  settling: boolean;
  /** Whether any may name a cookie that has left it. Finding out means parsing them. */
  erasures: boolean;
}

/** As far as the stamp shows. */
export function shortfallOf(
  stamp: Pick<Stamp, 'model' | 'poolDigest'>,
  standard: Omit<Standard, 'erasures'>,
  pool: { digest: number },
): StaleReason | undefined {
  if (stamp.model !== standard.model) return 'model';
  return standard.settling && stamp.poolDigest !== pool.digest ? 'settling' : undefined;
}
