import { on } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { MultiViewScorer, type SharedScorer } from '../matching/multi-view-scorer.js';
import type { Shortlist } from '../matching/scorer.js';
import { type Batch, type Shortlister, shortlistHere } from '../matching/shortlist-all.js';

/** Below this many cookies, a second thread costs more than it saves. */
const WORTH_A_THREAD = 8000;

export interface ScoringJob {
  shared: SharedScorer;
  batches: Batch[];
  /** How many batches the two threads have taken between them. */
  taken: Int32Array;
}

/** Scores from the first batch on, while a second thread works back from the last over the same memory. */
export const shortlistOnTwoThreads: Shortlister = async (scorer, batches, onProgress) => {
  const worthIt =
    scorer instanceof MultiViewScorer && scorer.size >= WORTH_A_THREAD && availableParallelism() > 1;
  const shared = worthIt ? scorer.share() : undefined;
  if (shared === undefined) return shortlistHere(scorer, batches, onProgress);

  const taken = new Int32Array(new SharedArrayBuffer(4));
  const workerData: ScoringJob = { shared, batches, taken };
  const worker = new Worker(new URL('scoring-thread.js', import.meta.url), { workerData });
  const replies = on(worker, 'message');
  try {
    const own: Shortlist[][] = [];
    while (Atomics.add(taken, 0, 1) < batches.length) {
      const { cookieIds, atLeast } = batches[own.length];
      own.push(scorer.shortlist(cookieIds, atLeast));
      onProgress?.(Math.round(scorer.size * Math.min(1, Atomics.load(taken, 0) / batches.length)));
    }
    const theirs: Shortlist[][] = [];
    while (own.length + theirs.length < batches.length)
      theirs.push(...((await replies.next()).value as Shortlist[][]));
    return [...own, ...theirs.reverse()].flat();
  } finally {
    await worker.terminate();
  }
};
