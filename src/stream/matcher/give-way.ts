import { setTimeout as sleep } from 'node:timers/promises';
import { gentleRestMs } from '../loop.js';
import type { WaitingCookies } from './waiting.js';

/** Scoring that is this late can still catch up. Beyond that there is a backlog, and no delay is left to protect. */
const SLIPPING_MS = { from: 200, to: 3000 };
const MOST_DEFERRAL_MS = 1000;
const POLL_MS = 20;

type Due = Pick<WaitingCookies, 'nextDueAt'>;

function isSlipping(waiting: Due): boolean {
  const lateMs = performance.now() - waiting.nextDueAt();
  return lateMs > SLIPPING_MS.from && lateMs < SLIPPING_MS.to;
}

/** Rests after a step of a build that `began` then, and for longer while changed cookies are getting late. */
export async function giveWay(waiting: Due, began: number): Promise<void> {
  await sleep(gentleRestMs(began));
  const latest = performance.now() + MOST_DEFERRAL_MS;
  while (isSlipping(waiting) && performance.now() < latest) await sleep(POLL_MS);
}
