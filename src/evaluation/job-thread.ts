// The entry of the worker threads that threads.ts starts.
import { sendNoticesTo } from '../index/vectors/backends.js';
import { handlerOf } from '../support/thread-pool.js';
import { type Job, type JobResult, runJob } from './jobs.js';

const notices: string[] = [];
sendNoticesTo((line) => notices.push(line));

const tasks = {
  runJob: async (job: Job): Promise<{ result: JobResult; notices: string[] }> => ({
    result: await runJob(job),
    notices,
  }),
};

export type JobTasks = typeof tasks;
export default handlerOf(tasks);
