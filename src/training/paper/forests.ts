import { trainForest } from '../../support/ml/boosting.js';
import type { Forest } from '../../support/ml/forest.js';
import type { Table } from '../../support/ml/table.js';
import { ThreadPool } from '../../support/thread-pool.js';

export interface ForestTask {
  training: Table;
  heldOut: Table;
  leaves: number;
  seed: number;
}

export interface FittedForest {
  forest: Forest;
  /** By feature. */
  gains: Float64Array;
}

/** With fewer rows, threads cost more than they save. */
const WORTH_THREADS = 20_000;

export function fitForest({ training, heldOut, leaves, seed }: ForestTask): FittedForest {
  const gains = new Float64Array(training.width);
  return { forest: trainForest(training, { leaves, seed, gains }, heldOut), gains };
}

/** Fits them side by side, on up to so many threads. */
export async function fitForests(tasks: ForestTask[], threads: number = 1): Promise<FittedForest[]> {
  if (threads < 2 || tasks[0].training.labels.length < WORTH_THREADS) return tasks.map(fitForest);
  const workers = new ThreadPool<{ fitForest: typeof fitForest }>(
    new URL('thread.js', import.meta.url),
    Math.min(threads, tasks.length),
  );
  return Promise.all(tasks.map((task) => workers.run('fitForest', task))).finally(() => workers.stop());
}
