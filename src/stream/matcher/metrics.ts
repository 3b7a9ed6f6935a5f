import type { Counter, Registry } from 'prom-client';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import { counter, gauge, gaugeBy } from '../../support/metrics.js';
import type { Lack } from './model-keeper.js';

/** A matcher's state. */
export interface MatcherGauges {
  pool: { size: number; bytes: number; limit: number };
  /** The cookies of all shards. */
  wholePool: number;
  forgotten: number;
  waiting: number;
  /** By the monotonic clock. */
  oldestChange: number | undefined;
  stale: number;
  undecided: number;
  partitions: number;
  /** Whether all that settling asks for is done, or counted above. */
  isScored: boolean;
  lags: Record<string, number>;
  /** Why no model is in use. */
  lacking: Lack | undefined;
  isHeld: boolean;
  /** Whether a part of a shared pool cannot be searched. */
  lacksShard: boolean;
}

export function correctionsCounter(registry: Registry): Counter {
  const help = 'Late records on the profiles topic that this matcher has corrected.';
  return counter(registry, 'profiles_corrected_total', help);
}

export function registerMatcherGauges(
  { registry, settings }: RoleContext<MatcherSettings>,
  read: () => MatcherGauges,
): void {
  const add = (name: string, help: string, pick: (state: MatcherGauges) => number | boolean): void =>
    gauge(registry, name, help, () => pick(read()));
  add('pool_cookies', 'Cookies that this matcher holds.', ({ pool }) => pool.size);
  add('whole_pool_cookies', 'Cookies in the whole pool.', ({ wholePool }) => wholePool);
  add('pool_limit_cookies', 'Most cookies that it may hold.', ({ pool }) => pool.limit);
  add('pool_bytes', 'Size of their encoded profiles.', ({ pool }) => pool.bytes);
  add('forgotten_cookies', 'Cookie ids that are barred for good.', ({ forgotten }) => forgotten);
  add('waiting_cookies', 'Changed cookies that are yet to be scored.', ({ waiting }) => waiting);
  add('waiting_oldest_seconds', 'How long the first of them has waited.', ({ oldestChange }) =>
    oldestChange === undefined ? 0 : (performance.now() - oldestChange) / 1000,
  );
  add('stale_cookies', 'Unchanged cookies that await a rescoring.', ({ stale }) => stale);
  add('linker_pending', 'Shortlists and rulings that await a decision.', ({ undecided }) => undecided);
  add('matcher_partitions', 'Partitions whose cookies this matcher scores.', ({ partitions }) => partitions);
  add(
    'matcher_settled',
    'Whether all cookies are scored against the present pool, and decided.',
    ({ isScored, waiting, stale, undecided }) => isScored && waiting + stale + undecided === 0,
  );
  gaugeBy(
    registry,
    'matcher_lag_records',
    'Records not yet read, as of the last fetch.',
    'topic',
    () => read().lags,
  );
  gaugeBy(registry, 'publishing_held', 'Whether matches are being held back, by why.', 'reason', () => {
    const { lacking, isHeld, lacksShard } = read();
    return {
      no_model: lacking === 'no_model',
      unverified: lacking === 'unverified',
      backfill: isHeld,
      shard: lacksShard,
      shadow: settings.shadow,
    };
  });
}
