import type { Backlog } from './backlog.js';
import type { PoolIndex, Stamped } from './pool-index.js';
import type { Replica } from './replica.js';
import type { Batch } from './scoring.js';
import { encodeShortlist, sinceEpoch } from './shortlist-record.js';

/** A cookie leaves the backlog only once Kafka has its shortlist, so a failure at any step loses none. */
export async function scoreBatch(
  { due, rescored }: Batch,
  index: PoolIndex,
  { replica, backlog }: { replica: Replica; backlog: Backlog },
): Promise<Stamped[]> {
  const { pool, shortlists } = replica;
  const entries = new Map([...due.keys()].map((cookieId) => [cookieId, pool.get(cookieId)]));
  const cookieIds = [...due.keys(), ...rescored.keys()];
  const records = new Map(cookieIds.map((cookieId) => [cookieId, shortlists.get(cookieId)]));
  const results = await index.score(cookieIds);

  const encode = ({ cookieId, stamp, list }: Stamped): [string, Buffer] => {
    const [changedAt, dueAt] = [entries.get(cookieId)?.changedAt, sinceEpoch(due.get(cookieId))];
    return [cookieId, encodeShortlist({ stamp: { ...stamp, changedAt, dueAt }, list })];
  };
  await replica.writeShortlists(results.filter(({ cookieId }) => pool.get(cookieId)).map(encode));

  for (const [cookieId, record] of records) {
    // A shortlist that was read meanwhile, this one or a former owner's after it, has had a verdict of its own.
    if (shortlists.get(cookieId) !== record) continue;
    if (!due.has(cookieId)) backlog.stale.delete(cookieId);
    else if (pool.get(cookieId)?.version === entries.get(cookieId)?.version) backlog.waiting.delete(cookieId);
  }
  return results;
}
