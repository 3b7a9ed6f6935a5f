import { TIERS } from './candidates.js';
import type { Entry } from './entry.js';
import type { Pool } from './pool.js';

/** A cookie's row: whether it is filled in, the size of each tier, and then the candidates' slots. */
const SLOTS_AT = 1 + TIERS.length;
const ROW = SLOTS_AT + TIERS[TIERS.length - 1];

/**
 * The candidates found in a pool that no longer changes. Training asks for a cookie's up to three times.
 * Two threads may fill it in at once, since they would write the same.
 */
export class CandidateMemo {
  /** Those of the Siamese encoder. Each thread keeps its own. */
  readonly neighbours: Map<Entry, Entry[]> = new Map();

  constructor(
    readonly pool: Pool,
    readonly cells: Int32Array = new Int32Array(new SharedArrayBuffer(4 * ROW * pool.entries.length)),
  ) {}

  has({ slot }: Entry): boolean {
    return Atomics.load(this.cells, slot * ROW) === 1;
  }

  get({ slot }: Entry): Entry[][] {
    const { cells } = this;
    const { entries } = this.pool;
    let at = slot * ROW + SLOTS_AT;
    return TIERS.map((_, tier) => {
      const found: Entry[] = [];
      for (let left = cells[slot * ROW + 1 + tier]; left > 0; left--)
        found.push(entries[cells[at++]] as Entry);
      return found;
    });
  }

  /** Each tier is put in order of slot, so that a model does not depend on the order of tokens in bags. */
  set({ slot }: Entry, tiers: Entry[][]): void {
    const { cells } = this;
    let at = slot * ROW + SLOTS_AT;
    tiers.forEach((found, tier) => {
      cells[slot * ROW + 1 + tier] = found.length;
      const slots = new Int32Array(found.map((other) => other.slot));
      cells.set(slots.sort(), at);
      at += found.length;
    });
    Atomics.store(cells, slot * ROW, 1);
  }
}
