import { unitHash } from '../../support/hash.js';
import { trainForest } from '../../support/ml/boosting.js';
import { CompiledForest, sigmoid } from '../../support/ml/forest.js';
import { TableBuilder } from '../../support/ml/table.js';
import { DAY_MS } from '../../profiles/trip.js';

const MOST_ROWS = 30_000;
const VALIDATION_SHARE = 0.3;

export interface CookieLife {
  cookieId: string;
  events: number;
  firstSeen: number;
  lastSeen: number;
}

/** How often cookies like a given one have a login. Busy ones log in more, and new ones have had less time to. */
export class LoginRates {
  /** The share of all cookies that have a login. */
  readonly overall: number;
  private readonly forest: CompiledForest;
  private readonly shift: number;
  private readonly row = new Float32Array(3);
  private readonly known = new WeakMap<CookieLife, number>();

  constructor(labelled: readonly CookieLife[], anonymous: readonly CookieLife[]) {
    const cookies = labelled.length + anonymous.length;
    this.overall = labelled.length / Math.max(cookies, 1);
    const rows = new TableBuilder<boolean>(this.row.length);
    const lotOf = ({ cookieId }: CookieLife): number =>
      unitHash(`rate ${cookieId}`) * Math.max(1, cookies / MOST_ROWS);
    for (const side of [labelled, anonymous]) {
      const drawn = side
        .filter((cookie) => lotOf(cookie) < 1)
        .sort((a, b) => (a.cookieId < b.cookieId ? -1 : 1));
      for (const cookie of drawn)
        rows.add(this.describe(cookie), side === labelled, lotOf(cookie) < VALIDATION_SHARE);
    }
    const [fitted, checked] = [false, true].map((held) => rows.table((isHeld) => isHeld === held));
    const options = { trees: 30, leaves: 4, learningRate: 0.5, featureShare: 1, patience: 3, minGain: 12 };
    const forest = trainForest(fitted, options, checked);
    // The trees saw only a part of the cookies, but the overall rate is known exactly.
    this.forest = new CompiledForest(forest);
    const rates = [...labelled, ...anonymous].map((cookie) =>
      sigmoid(this.forest.logOdds(this.describe(cookie))),
    );
    const [sum, variance] = rates.reduce(([s, v], rate) => [s + rate, v + rate * (1 - rate)], [0, 1]);
    this.shift = Number(((labelled.length - sum) / variance).toFixed(4));
  }

  of(cookie: CookieLife): number {
    let rate = this.known.get(cookie);
    if (rate === undefined)
      this.known.set(cookie, (rate = sigmoid(this.shift + this.forest.logOdds(this.describe(cookie)))));
    return rate;
  }

  private describe({ events, firstSeen, lastSeen }: CookieLife): Float32Array {
    this.row.set([events, firstSeen / DAY_MS, (lastSeen - firstSeen) / DAY_MS]);
    return this.row;
  }
}
