import { setImmediate as turn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { serve } from '../support/world.js';

test('the server starts though each turn of the event loop takes a minute', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  let isSettled = false;
  const starting = serve({ directory: {} as never });
  void Promise.allSettled([starting]).then(() => (isSettled = true));
  for (; !isSettled; await turn()) vi.advanceTimersByTime(60_000);
  vi.useRealTimers();
  expect((await fetch(`${(await starting).url}/healthz`)).status).toBe(200);
});
