import { configureNativeLibraries } from '../index/vectors/backends.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import { threadCount } from '../support/thread-count.js';
import { ThreadPool } from '../support/thread-pool.js';
import type { JobTasks } from './job-thread.js';
import type { Job, JobResult } from './jobs.js';

export interface ThreadListener {
  onDone(finished: number): void;
  /** Called once for each distinct notice about a back end. */
  onNotice(line: string): void;
}

/** Runs jobs side by side, and gives their results in the jobs' order. The first failure ends the rest. */
export async function runJobs(
  jobs: readonly Job[],
  listener: ThreadListener,
  settings: ThreadSettings = {},
): Promise<JobResult[]> {
  if (jobs.length === 0) return [];
  configureNativeLibraries();
  const threads = Math.min(threadCount(settings), jobs.length);
  const pool = new ThreadPool<JobTasks>(new URL('job-thread.js', import.meta.url), threads);
  const given = new Set<string>();
  let finished = 0;

  async function run(job: Job): Promise<JobResult> {
    const { result, notices } = await pool.run('runJob', job);
    for (const line of notices) {
      if (!given.has(line)) listener.onNotice(line);
      given.add(line);
    }
    listener.onDone(++finished);
    return result;
  }

  return Promise.all(jobs.map(run)).finally(() => pool.stop());
}
