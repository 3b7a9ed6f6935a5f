import type { Counter, Registry } from 'prom-client';
import { TripstitchError } from '../../errors.js';
import { counter, gauge } from '../../metrics.js';
import type { Awaitable } from '../directory.js';

/** How long one turn of the event loop may spend on starting requests. Probes, Kafka and the matcher have the rest. */
const SLICE_MS = 2;
const MOST_IN_A_SLICE = 32;
/** A request that has waited this long for one of its route's places is refused. */
export const MOST_WAIT_MS = 1000;
/** It is high, because a client that is refused at once asks again at once, and that costs more than its waiting. */
export const MOST_WAITING = 10_000;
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
    const isStuck = now < (this.sliceEnd ??= now + SLICE_MS) && !this.serveOne(now);
    if (--this.stepsAhead > 0) return;
    this.sliceEnd = undefined;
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
      const { places, running, waiting } = this.lanes[this.nextLane];
      this.nextLane = (this.nextLane + 1) % this.lanes.length;
      if (waiting.length === 0) continue;
      const isLate = waiting[0].refuseAt <= now;
      if (!isLate && running >= places) continue;
      this.waiting--;
      waiting.shift()?.[isLate ? 'refuse' : 'start']();
      return true;
    }
    return false;
  }
}
