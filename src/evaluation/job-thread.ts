// The entry of a worker thread, started by threads.ts.
import { parentPort, workerData } from 'node:worker_threads';
import { type Job, runJob } from './jobs.js';

parentPort?.postMessage(await runJob(workerData as Job));
