import type { Counter, Registry } from 'prom-client';
import { TripstitchError } from '../../support/errors.js';
import { counter, gauge } from '../../support/metrics.js';
import type { Awaitable } from '../../engine/directory.js';

/**
 * How long one turn of the event loop may spend on starting requests: within these bounds, as long as probes, Kafka and
 * the matcher have kept them waiting since the last.
 */
const SLICE_MS = { least: 2, most: 15 };
const MOST_IN_A_SLICE = 64;
/** A request that has waited this long for one of its route's places is refused. */
export const MOST_WAIT_MS = 1000;
/** It is high, because a client that is refused at once asks again at once, and that costs more than its waiting. */
export const MOST_WAITING = 10_000;
const REFUSALS_TO_A_START = 4;
/** The longest that requests stand back for new connections. */
const MOST_DEFERRAL_MS = 20;
/** How often to look for requests that have waited too long, while none can start. */
const WATCH_MS = 50;

interface Waiter {
  refuseAt: number;
  start(): void;
  refuse(): void;
}

/** Each route has its own, so that a flood of lookups does not keep out an erasure. */
interface Lane {
  places: number;
  running: number;
  waiting: Waiter[];
}

function serveLane({ places, running, waiting }: Lane, now: number): void {
  const isLate = (at: number): boolean => (waiting.at(at)?.refuseAt ?? Infinity) <= now;
  for (let refused = 0; refused < REFUSALS_TO_A_START && isLate(0); refused++) waiting.shift()?.refuse();
  if (running >= places) return;
  // While the oldest are being refused the newest goes first, or else all the time would go to refusals.
  if (!isLate(0)) waiting.shift()?.start();
  else if (!isLate(-1)) waiting.pop()?.start();
}

/** Runs a request's work when its turn comes, or throws `TRIPSTITCH_OVERLOADED` without having begun it. */
export type Admit = <Answer>(work: () => Awaitable<Answer>) => Promise<Answer>;

/** Shares the process between the API and all else, and sheds the requests that it has no time for. */
export class Admission {
  private readonly lanes: Lane[] = [];
  private readonly shed: Counter;
  private readonly overloaded = new TripstitchError(
    'TRIPSTITCH_OVERLOADED',
    'the API has more requests than it can answer, and did nothing with this one: try again, or add matchers',
    { retryable: true },
  );
  private waiting = 0;
  private nextLane = 0;
  private stepsAhead = 0;
  private sliceEnd: number | undefined;
  private isWatching = false;
  private hasNewConnection = false;
  private lastSliceAt = -Infinity;
  /** When the last slice ended, if it left requests that could have started. */
  private interruptedAt: number | undefined;

  constructor(registry: Registry) {
    this.shed = counter(registry, 'http_shed_total', 'Requests refused for want of time, by route.', {
      route: [],
    });
    gauge(registry, 'http_waiting_requests', 'Requests that wait for their turn.', () => this.waiting);
  }

  /** For a route that may have so many requests under way at once. */
  lane(route: string, places: number): Admit {
    const lane: Lane = { places, running: 0, waiting: [] };
    this.lanes.push(lane);
    this.shed.inc({ route }, 0);
    return (work) =>
      new Promise((resolve, reject) => {
        const start = (): void => void this.run(lane, work).then(resolve, reject);
        const refuse = (): void => {
          this.shed.inc({ route });
          reject(this.overloaded);
        };
        if (lane.waiting.length >= MOST_WAITING) return refuse();
        // One that finds a place free is late only if the process pauses, which is no overload.
        const hasPlace = lane.running + lane.waiting.length < places;
        lane.waiting.push({
          refuseAt: hasPlace ? Infinity : performance.now() + MOST_WAIT_MS,
          start,
          refuse,
        });
        this.waiting++;
        this.schedule();
      });
  }

  /**
   * Node accepts one connection a turn, and a probe's may be behind hundreds. So after one has come, the turn has no
   * slice, and the next follows at once.
   */
  noteConnection(): void {
    this.hasNewConnection = true;
  }

  private sliceFrom(now: number): number {
    const isDeferred = this.hasNewConnection && now - this.lastSliceAt < MOST_DEFERRAL_MS;
    this.hasNewConnection = false;
    if (isDeferred) return now;
    this.lastSliceAt = now;
    return now + Math.min(Math.max(now - (this.interruptedAt ?? now), SLICE_MS.least), SLICE_MS.most);
  }

  private async run<Answer>(lane: Lane, work: () => Awaitable<Answer>): Promise<Answer> {
    lane.running++;
    try {
      return await work();
    } finally {
      lane.running--;
      this.schedule();
    }
  }

  /** A request has an immediate of its own, so that all it does without waiting is done before the clock is read again. */
  private schedule(): void {
    if (this.sliceEnd !== undefined) return;
    for (; this.stepsAhead < Math.min(this.waiting, MOST_IN_A_SLICE); this.stepsAhead++)
      setImmediate(() => this.step());
  }

  private step(): void {
    const now = performance.now();
    const isStuck = now < (this.sliceEnd ??= this.sliceFrom(now)) && !this.serveOne(now);
    if (--this.stepsAhead > 0) return;
    this.sliceEnd = undefined;
    this.interruptedAt = isStuck || this.waiting === 0 ? undefined : now;
    if (!isStuck) return this.schedule();
    if (this.isWatching) return;
    this.isWatching = true;
    setTimeout(() => {
      this.isWatching = false;
      this.schedule();
    }, WATCH_MS);
  }

  /** The routes take turns. Returns false if none has a request to start or to refuse. */
  private serveOne(now: number): boolean {
    for (let tried = 0; tried < this.lanes.length; tried++) {
      const lane = this.lanes[this.nextLane];
      this.nextLane = (this.nextLane + 1) % this.lanes.length;
      const before = lane.waiting.length;
      if (before > 0) serveLane(lane, now);
      this.waiting -= before - lane.waiting.length;
      if (lane.waiting.length < before) return true;
    }
    return false;
  }
}
