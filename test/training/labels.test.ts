import { expect, test } from 'vitest';
import { Pool } from '../../src/training/pairs/pool.js';
import { viewsNamed } from '../../src/index/signals/views.js';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { DAY_MS } from '../../src/profiles/trip.js';
import { Labels } from '../../src/training/pairs/labels.js';
import { shardOf } from '../support/shard.js';

test.each([
  ['one after another is a label', 8 * DAY_MS, 30],
  ['at once is none', 60_000, 0],
])('a login on thirty cookies %s', (_, gapMs, labelled) => {
  const events = Array.from({ length: 30 }, (_, at) => ({
    cookieId: `c${at}`,
    timestamp: Date.UTC(2025, 0, 1) + at * gapMs,
    city: 'Exeter',
    userKey: 'member',
  }));
  const pool = new Pool(shardOf(viewsNamed(['city']), profilesOf(events)));
  expect(new Labels(pool, 25).entries).toHaveLength(labelled);
});
