import type { MatcherSettings } from '../../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import type { Linking } from '../linker/linking.js';
import { gauge, gaugeBy } from '../../../metrics.js';
import type { Backlog } from './backlog.js';
import type { Indexing } from './indexing.js';
import type { Replica } from './replica.js';
import type { Surveyor } from './surveyor.js';

interface Parts {
  context: RoleContext<MatcherSettings>;
  replica: Replica;
  backlog: Backlog;
  indexing: Indexing;
  linking: Linking;
  surveyor: Surveyor;
  isHeld: boolean;
}

export function registerMatcherGauges(parts: Parts): void {
  const { context, replica, backlog, indexing, linking, surveyor } = parts;
  const { registry, settings } = context;
  const { pool, followers, topics, control } = replica;
  const { waiting, stale, orphans } = backlog;
  gauge(registry, 'pool_cookies', 'Cookies that this matcher holds.', () => pool.size);
  gauge(registry, 'pool_limit_cookies', 'Most cookies that it may hold.', () => settings.maxPoolCookies);
  gauge(registry, 'pool_bytes', 'Size of their encoded profiles.', () => pool.bytes);
  gauge(registry, 'forgotten_cookies', 'Cookie ids that are barred for good.', () => control.forgotten.size);
  gauge(registry, 'waiting_cookies', 'Changed cookies that are yet to be scored.', () => waiting.size);
  gauge(registry, 'waiting_oldest_seconds', 'How long the first of them has waited.', () => {
    const now = performance.now();
    return (now - (waiting.oldestChange() ?? now)) / 1000;
  });
  gauge(registry, 'stale_cookies', 'Unchanged cookies that await a rescoring.', () => stale.size);
  gauge(registry, 'linker_pending', 'Shortlists and rulings that await a decision.', () => linking.pending);
  gauge(
    registry,
    'matcher_partitions',
    'Partitions whose cookies this matcher scores.',
    () => backlog.owned().length,
  );
  gauge(
    registry,
    'matcher_settled',
    'Whether all cookies are scored against the present pool, and decided.',
    () => {
      return surveyor.isSettled && waiting.size + stale.size + orphans.size + linking.pending === 0;
    },
  );
  gaugeBy(registry, 'matcher_lag_records', 'Records not yet read, as of the last fetch.', 'topic', () => ({
    ...Object.fromEntries([...followers].map(([name, follower]) => [name, follower.lag(topics[name])])),
    output: linking.outlet.lag(),
  }));
  gaugeBy(registry, 'publishing_held', 'Whether matches are being held back, by why.', 'reason', () => ({
    no_model: !indexing.index && indexing.lacking === 'no_model',
    unverified: !indexing.index && indexing.lacking === 'unverified',
    backfill: parts.isHeld,
    shadow: settings.shadow,
  }));
}
