// A process that holds one worker thread for its parent: see `ownProcess`. Its main thread only passes messages on,
// so it notices at once if the parent dies, however busy the worker is.
import { Worker } from 'node:worker_threads';

const [module, youngHeapMb] = process.argv.slice(2);
const worker = new Worker(new URL(module), {
  resourceLimits: { maxYoungGenerationSizeMb: Number(youngHeapMb) },
});

process.on('message', (message) => worker.postMessage(message));
worker.on('message', (message: unknown) => process.send?.({ message }));
worker.on('error', (error) => process.send?.({ error }));
worker.on('exit', (code) => process.send?.({ error: new Error(`a worker thread exited with code ${code}`) }));
// An exit would wait for the worker's native calls.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// A signal to the whole group is meant for the parent, which ends this process when it is ready to.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
