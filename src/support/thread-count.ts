import { availableParallelism } from 'node:os';

/** How many threads may work at once: as many as were asked for, or one for each core. */
export function threadCount({ threads }: { threads?: number }): number {
  return threads ?? availableParallelism();
}
