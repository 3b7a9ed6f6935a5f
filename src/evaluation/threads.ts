import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import { configureNativeLibraries } from '../matching/siamese/backends.js';
import { TripstitchError } from '../errors.js';
import type { Job, JobResult } from './jobs.js';

/** Each thread holds its own copy of the sample. */
const MOST_THREADS = 4;

export interface ThreadListener {
  onDone(finished: number): void;
  /** Called once for each distinct line that any thread writes to stderr. */
  onNotice(line: string): void;
}

/** An error loses its class, but not its fields, on the way out of a thread. */
function revive(error: unknown): unknown {
  const { name, code, message } = error as TripstitchError;
  return name === 'TripstitchError' ? new TripstitchError(code, message) : error;
}

/** Runs jobs side by side, and gives their results in the jobs' order. The first failure ends the rest. */
export async function runJobs(jobs: readonly Job[], listener: ThreadListener): Promise<JobResult[]> {
  configureNativeLibraries();
  const results: JobResult[] = [];
  const waiting = [...jobs.keys()];
  const workers: Worker[] = [];
  const notices = new Set<string>();
  let finished = 0;

  async function lane(): Promise<void> {
    for (let at = waiting.shift(); at !== undefined; at = waiting.shift()) {
      const worker = new Worker(new URL('job-thread.js', import.meta.url), {
        workerData: jobs[at],
        stderr: true,
      });
      workers.push(worker);
      createInterface(worker.stderr).on('line', (line) => {
        if (!notices.has(line)) listener.onNotice(line);
        notices.add(line);
      });
      [results[at]] = (await once(worker, 'message')) as [JobResult];
      listener.onDone(++finished);
    }
  }

  try {
    await Promise.all(Array.from({ length: Math.min(availableParallelism(), MOST_THREADS) }, lane));
    return results;
  } catch (error) {
    throw revive(error);
  } finally {
    waiting.length = 0;
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}
