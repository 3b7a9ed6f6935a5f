import type { UsualHolders } from './background.js';

/** In whole 256ths, so that sums of weights are exact, and the same in whatever order the keys came. */
function coarseLog(value: number): number {
  return Math.round(256 * Math.log(value)) / 256;
}

const LOGS = Float32Array.from({ length: 32_768 }, (_, holders) => coarseLog(holders + 1));

/**
 * The weights of keys in a pool of so many cookies.
 *
 * A key's holders are counted at each search, and not only at a refit. Next month's dates and a new phone's
 * user agent are unknown when a model is fitted, and would look unique however many cookies share them.
 */
export class Rarity {
  private readonly logSize: number;
  /** The share of the background's cookies that the pool falls short by. */
  private readonly shortfall: number;

  constructor(
    readonly cookies: number,
    private readonly usual: UsualHolders,
  ) {
    this.logSize = coarseLog(1.05 * Math.max(cookies, usual.cookies) + 2);
    this.shortfall = cookies < usual.cookies ? 1 - cookies / usual.cookies : 0;
  }

  /** The inverse document frequency of a key that this many cookies of the pool hold. */
  idf(key: number, held: number): number {
    const holders = this.shortfall === 0 ? held : held + Math.round(this.shortfall * this.usual.of(key));
    return this.logSize - (holders < LOGS.length ? LOGS[holders] : coarseLog(holders + 1));
  }
}
