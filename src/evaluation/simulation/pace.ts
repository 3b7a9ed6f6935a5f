import { setTimeout as sleep } from 'node:timers/promises';

const TICK_MS = 100;

/** Gives the items in small batches, so many a second. After a stall it carries on without a burst. */
export async function* paced<Item>(items: Iterable<Item>, perSecond: number): AsyncGenerator<Item[]> {
  const size = Math.ceil((perSecond * TICK_MS) / 1000);
  const intervalMs = (size * 1000) / perSecond;
  let batch: Item[] = [];
  let due = performance.now();
  for (const item of items) {
    if (batch.push(item) < size) continue;
    yield batch;
    batch = [];
    due = Math.max(due + intervalMs, performance.now());
    await sleep(Math.max(0, due - performance.now()));
  }
  if (batch.length > 0) yield batch;
}
