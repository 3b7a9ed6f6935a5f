import type { Thread } from '../../../thread.js';
import type { Kafka } from '../kafka/kafka.js';
import type { Scored } from '../matcher/scored.js';
import type { Batch } from '../matcher/scoring.js';
import { encodeShortlist, sinceEpoch, type Stamp } from '../matcher/shortlist-record.js';
import type { SharedBacklog } from './backlog.js';
import { inPool, readCopies } from './pool-tables.js';
import type { PoolView } from './pool-view.js';
import type { SharedScorerApi } from './scorer-worker.js';

/** Exact scores need every norm worked out again after each change, so they wait for this much silence. */
const EXACT_AFTER_MS = 1000;

export interface ScoringParts {
  view: PoolView;
  backlog: SharedBacklog;
  scorer: Thread<SharedScorerApi>;
  kafka: Kafka;
  topic: string;
}

/** A cookie stays owed until Kafka has its shortlist, so a failure at any step loses none. */
export async function scoreBatch({ due, rescored }: Batch, parts: ScoringParts): Promise<Scored[]> {
  const { view, backlog, scorer, kafka, topic } = parts;
  const cookieIds = [...new Set([...due.keys(), ...rescored.keys()])];
  const taken = backlog.take(cookieIds);
  const batch = await scorer.call.score(cookieIds, performance.now() - view.changedAt >= EXACT_AFTER_MS);
  const results = new Map(batch.scored.map((result) => [result.cookieId, result]));
  const copies = await readCopies(view.ledger, cookieIds);

  const stamps = new Map<string, Stamp>();
  cookieIds.forEach((cookieId, at) => {
    const [copy, result] = [inPool(copies[at]), results.get(cookieId)];
    // A copy and its entry differ only while a commit is under way, and that brings the cookie back.
    if (copy === undefined || (copy.kind === 'seen' && result === undefined)) return;
    const isLive = due.has(cookieId) && taken.get(cookieId)?.change?.offset !== undefined;
    const times = isLive ? { changedAt: copy.changedAt, dueAt: sinceEpoch(due.get(cookieId)) } : {};
    const { version: profile, lastSeen } = result ?? { version: copy.version, lastSeen: undefined };
    stamps.set(cookieId, { ...batch.stamp, profile, partition: copy.partition, lastSeen, ...times });
  });
  await kafka.send(
    Array.from(stamps, ([key, stamp]) => ({
      topic,
      key,
      value: encodeShortlist({ stamp, list: results.get(key)?.list ?? '' }),
    })),
  );
  await backlog.finish(taken, stamps, batch.epoch);
  return batch.scored;
}
