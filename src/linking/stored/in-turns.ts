import { setImmediate as yieldToOthers } from 'node:timers/promises';

const TURN_MS = 10;

/** Works through items, and pauses now and then: the thread also answers heartbeats and probes. */
export async function inTurns<Item>(items: Iterable<Item>, work: (item: Item) => unknown): Promise<void> {
  let pauseAt = performance.now() + TURN_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < pauseAt) continue;
    await yieldToOthers();
    pauseAt = performance.now() + TURN_MS;
  }
}
