// The entry of a worker thread, started by threads.ts.
import { serve } from '../support/thread.js';
import { runJob } from './jobs.js';

const api = { runJob };

export type JobApi = typeof api;
serve(api);
