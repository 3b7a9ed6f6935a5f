import { parentPort, workerData } from 'node:worker_threads';
import { MultiViewScorer } from '../matching/multi-view-scorer.js';
import type { ScoringJob } from './two-threads.js';

const { shared, batches, taken } = workerData as ScoringJob;
const scorer = MultiViewScorer.fromShared(shared);
// From the end, where the shortlists are short and cheap to post back.
for (let at = batches.length - 1; Atomics.add(taken, 0, 1) < batches.length; at--) {
  parentPort?.postMessage(scorer.shortlist(batches[at].cookieIds, batches[at].atLeast));
}
