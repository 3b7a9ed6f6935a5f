import { DAY_MS } from '../../profiles/trip.js';
import type { Cookie, Cookies } from '../cookies.js';
import type { Life } from '../logins.js';

/** The lengths of the windows in which arrivals are counted. Windows of one length overlap by half. */
const WINDOWS_MS = [DAY_MS, 14 * DAY_MS];
/** A burst has this many times the look's usual share of the arrivals. */
const SURGE = 4;
/** A look's usual share is known only from this many other cookies. */
const LEAST_OTHERS = 100;
/** A look with more cookies keeps its counts. Those of the others would take more memory than the cookies do. */
const MOST_RECOUNTED = 512;

/** A window's number holds its length and its start. */
function windowsAt(time: number): number[] {
  const windows: number[] = [];
  WINDOWS_MS.forEach((length, scale) => {
    const half = Math.floor((2 * time) / length);
    for (const start of [half - 1, half]) windows.push(Math.abs(start) * WINDOWS_MS.length + scale);
  });
  return windows;
}

function countArrival(counts: Map<number, number>, time: number, step: number): void {
  for (const window of windowsAt(time)) {
    const total = (counts.get(window) ?? 0) + step;
    if (total > 0) counts.set(window, total);
    else counts.delete(window);
  }
}

/** How many cookies have arrived: in a window, and in all. */
interface Arrivals {
  inside: number;
  size: number;
}

/** Whether a look's arrivals in a window are more than `least` above the usual, given `all` arrivals. */
function isBurst({ inside, size }: Arrivals, all: Arrivals, least: number): boolean {
  const othersInside = all.inside - inside;
  const othersOutside = all.size - size - othersInside;
  if (othersOutside < LEAST_OTHERS) return false;
  const usual = ((size - inside + 1) / othersOutside) * (othersInside + 1);
  return inside >= SURGE * usual && inside - usual > least;
}

/** Finds the times at which far more cookies of one look arrived than usual, as in a sale. */
export class Bursts {
  /** Arrivals by window: of all looks, and of each large one. */
  private readonly counts = new Map<number, number>();
  private readonly countsByLook = new Map<number, Map<number, number>>();
  /** By look, as of the last `revise`: the windows with arrivals enough for a burst, and those that are one. */
  private readonly busy = new Map<number, [window: number, arrivals: number][]>();
  private readonly bursts = new Map<number, number[]>();
  private readonly changed = new Set<number>();

  /** A burst is more than `least` cookies above the usual. */
  constructor(
    private readonly least: number,
    private readonly cookies: Cookies,
  ) {}

  /** Call it with 1 once a cookie has a look, and with -1 before it loses that. */
  count(cookie: Cookie, step: 1 | -1): void {
    const { looks } = this.cookies;
    const look = looks.of(cookie);
    if (look === 0) return;
    const time = this.cookies.firstSeen(cookie);
    countArrival(this.counts, time, step);
    if (looks.count(look) > this.least) this.changed.add(look);
    if (looks.count(look) <= MOST_RECOUNTED) return void this.countsByLook.delete(look);
    const counts = this.countsByLook.get(look);
    if (counts) countArrival(counts, time, step);
  }

  /** Brings the bursts up to date, and returns the cookies for which `holds` may have changed. */
  revise(): Cookie[] {
    const { looks } = this.cookies;
    for (const look of this.changed)
      this.busy.set(
        look,
        [...this.countsOf(look)].filter(([, arrivals]) => arrivals > this.least),
      );
    this.changed.clear();
    const changed: number[] = [];
    for (const [look, windows] of this.busy) {
      const isBurstIn = ([window, inside]: [number, number]): boolean =>
        isBurst(
          { inside, size: looks.count(look) },
          { inside: this.counts.get(window) ?? 0, size: looks.holderCount },
          this.least,
        );
      const bursts = windows.filter(isBurstIn).map(([window]) => window);
      if (String(bursts) !== String(this.bursts.get(look) ?? [])) changed.push(look);
      if (bursts.length > 0) this.bursts.set(look, bursts);
      else this.bursts.delete(look);
      if (windows.length === 0) this.busy.delete(look);
    }
    return changed.flatMap((look) => looks.holdersOf(look));
  }

  /** Whether a cookie came in a burst and has not outlived it. One that has may be told from the rest. */
  holds(look: number, { firstSeen, lastSeen }: Life): boolean {
    const bursts = this.bursts.get(look);
    const isIn = (window: number): boolean =>
      lastSeen - firstSeen <= WINDOWS_MS[window % WINDOWS_MS.length] && bursts?.includes(window) === true;
    return bursts !== undefined && windowsAt(firstSeen).some(isIn);
  }

  private countsOf(look: number): Map<number, number> {
    const { cookies } = this;
    let counts = this.countsByLook.get(look);
    if (counts) return counts;
    counts = new Map();
    for (const cookie of cookies.looks.holdersOf(look)) countArrival(counts, cookies.firstSeen(cookie), 1);
    if (cookies.looks.count(look) > MOST_RECOUNTED) this.countsByLook.set(look, counts);
    return counts;
  }
}
