import { DAY_MS } from '../../profiles/trip.js';
import type { Shortlist } from '../../scoring/scorer.js';
import { SmallMap } from '../../support/small-map.js';

/** The lengths of the windows in which arrivals are counted. Windows of one length overlap by half. */
const WINDOWS_MS = [DAY_MS, 14 * DAY_MS];
/** A burst has this many times the look's usual share of the arrivals. */
const SURGE = 4;
/** A look's usual share is known only from this many other cookies. */
const LEAST_OTHERS = 100;

type Seen = Pick<Shortlist, 'look' | 'firstSeen' | 'lastSeen'>;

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

/** How many cookies have arrived, in all and in each window. */
interface Arrivals {
  size: number;
  counts: ReadonlyMap<number, number> | undefined;
}

/** Whether a look's arrivals in a window are more than `least` above the usual, given `all` arrivals. */
function isBurst(look: Arrivals, all: Arrivals, window: number, least: number): boolean {
  const inside = look.counts?.get(window) ?? 0;
  const othersInside = (all.counts?.get(window) ?? 0) - inside;
  const othersOutside = all.size - look.size - othersInside;
  if (othersOutside < LEAST_OTHERS) return false;
  const usual = ((look.size - inside + 1) / othersOutside) * (othersInside + 1);
  return inside >= SURGE * usual && inside - usual > least;
}

/** Whether a cookie came in a burst and has not outlived it. One that has may be told from the rest. */
function cameInBurst({ firstSeen, lastSeen }: Seen, isBurstAt: (window: number) => boolean): boolean {
  const lasted = lastSeen - firstSeen;
  return windowsAt(firstSeen).some(
    (window) => lasted <= WINDOWS_MS[window % WINDOWS_MS.length] && isBurstAt(window),
  );
}

interface Look<Member extends object> {
  members: SmallMap<Member, number>;
  /** Arrivals by window, kept once the look has members enough for a burst. */
  counts?: Map<number, number>;
  /** The windows with arrivals enough, and whether each was a burst when last revised. */
  busy?: Map<number, boolean>;
}

/** Finds the times at which far more cookies of one look arrived than usual, as in a sale. */
export class Bursts<Member extends object> {
  private readonly looks = new Map<number, Look<Member>>();
  private readonly busyLooks = new Set<Look<Member>>();
  private readonly counts = new Map<number, number>();
  private size = 0;

  /** A burst is more than `least` cookies above the usual. */
  constructor(private readonly least: number) {}

  add(member: Member, { look: key, firstSeen }: Seen): void {
    if (key === undefined) return;
    const look = this.looks.get(key) ?? { members: new SmallMap<Member, number>() };
    this.looks.set(key, look);
    look.members.set(member, firstSeen);
    this.size++;
    countArrival(this.counts, firstSeen, 1);
    if (look.counts === undefined && look.members.size <= this.least) return;
    const times = look.counts ? [firstSeen] : [...look.members.values()];
    const counts = (look.counts ??= new Map());
    for (const time of times) countArrival(counts, time, 1);
    for (const window of times.flatMap(windowsAt)) {
      if ((counts.get(window) ?? 0) <= this.least || look.busy?.has(window)) continue;
      (look.busy ??= new Map()).set(window, false);
      this.busyLooks.add(look);
    }
  }

  remove(member: Member, { look: key = NaN, firstSeen }: Seen): void {
    const look = this.looks.get(key);
    if (!look?.members.delete(member)) return;
    this.size--;
    countArrival(this.counts, firstSeen, -1);
    if (look.counts) countArrival(look.counts, firstSeen, -1);
    if (look.members.size === 0) this.looks.delete(key);
  }

  /** Brings the bursts up to date, and returns the members for whom `holds` may have changed. */
  revise(): Member[] {
    const changed: Look<Member>[] = [];
    const all = { size: this.size, counts: this.counts };
    for (const look of this.busyLooks) {
      look.busy?.forEach((was, window, busy) => {
        const is = isBurst({ size: look.members.size, counts: look.counts }, all, window, this.least);
        if (is !== was && changed.at(-1) !== look) changed.push(look);
        if ((look.counts?.get(window) ?? 0) > this.least) busy.set(window, is);
        else busy.delete(window);
      });
      if (look.busy?.size === 0) this.busyLooks.delete(look);
    }
    return changed.flatMap(({ members }) => [...members.keys()]);
  }

  /** See `cameInBurst`. */
  holds(arrival: Seen): boolean {
    const busy = this.looks.get(arrival.look ?? NaN)?.busy;
    return busy !== undefined && cameInBurst(arrival, (window) => busy.get(window) === true);
  }
}
