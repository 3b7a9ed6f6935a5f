import { availableParallelism } from 'node:os';
import { configureNativeLibraries } from '../index/vectors/backends.js';
import { startThread, type Thread } from '../support/thread.js';
import type { JobApi } from './job-thread.js';
import type { Job, JobResult } from './jobs.js';

/** Each thread holds its own copy of the sample. */
const MOST_THREADS = 4;

export interface ThreadListener {
  onDone(finished: number): void;
  /** Called once for each distinct line that any thread writes to stderr. */
  onNotice(line: string): void;
}

/** Runs jobs side by side, and gives their results in the jobs' order. The first failure ends the rest. */
export async function runJobs(jobs: readonly Job[], listener: ThreadListener): Promise<JobResult[]> {
  configureNativeLibraries();
  const results: JobResult[] = [];
  const waiting = [...jobs.keys()];
  const threads: Thread<JobApi>[] = [];
  const notices = new Set<string>();
  let finished = 0;

  function onStderr(line: string): void {
    if (!notices.has(line)) listener.onNotice(line);
    notices.add(line);
  }

  async function lane(): Promise<void> {
    for (let at = waiting.shift(); at !== undefined; at = waiting.shift()) {
      const thread = startThread<JobApi>(new URL('job-thread.js', import.meta.url), { onStderr });
      threads.push(thread);
      results[at] = await thread.call.runJob(jobs[at]);
      await thread.stop();
      listener.onDone(++finished);
    }
  }

  try {
    await Promise.all(Array.from({ length: Math.min(availableParallelism(), MOST_THREADS) }, lane));
    return results;
  } finally {
    waiting.length = 0;
    await Promise.all(threads.map((thread) => thread.stop()));
  }
}
