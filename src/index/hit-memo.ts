import { sharedInts } from './shared-arrays.js';
import { MOST_HITS, TIERS } from './tiers.js';

/** For each slot, a few lists of other slots. A row says whether it is filled in, each list's length, and the slots. */
export class SlotLists {
  readonly cells: Int32Array;
  private readonly width: number;

  constructor(
    private readonly lists: number,
    most: number,
    slots: number,
    cells?: Int32Array,
  ) {
    this.width = 1 + lists + most;
    this.cells = cells ?? sharedInts(this.width * slots);
  }

  has(slot: number): boolean {
    return Atomics.load(this.cells, slot * this.width) === 1;
  }

  get(slot: number): number[][] {
    const { cells } = this;
    const row = slot * this.width;
    const lists: number[][] = [];
    for (let list = 0, at = row + 1 + this.lists; list < this.lists; list++) {
      lists.push([]);
      for (let left = cells[row + 1 + list]; left > 0; left--) lists[list].push(cells[at++]);
    }
    return lists;
  }

  /** Each list is put in order of slot, so that a model does not depend on the order of tokens in bags. */
  set(slot: number, lists: readonly number[][]): void {
    const { cells } = this;
    const row = slot * this.width;
    let at = row + 1 + this.lists;
    lists.forEach((slots, list) => {
      cells[row + 1 + list] = slots.length;
      cells.set(new Int32Array(slots).sort(), at);
      at += slots.length;
    });
    Atomics.store(cells, row, 1);
  }
}

export interface SharedHitMemo {
  tiers: Int32Array;
  neighbours: Int32Array | undefined;
}

/**
 * The best hits in a lone shard that no longer changes. Training asks for a cookie's up to four times.
 * Several threads may fill it in at once, since they would write the same.
 */
export class HitMemo {
  readonly tiers: SlotLists;
  private neighbourLists: SlotLists | undefined;

  constructor(
    private readonly slots: number,
    private readonly shared?: SharedHitMemo,
  ) {
    this.tiers = new SlotLists(TIERS.length, MOST_HITS, slots, shared?.tiers);
  }

  /** One list of Siamese neighbours for each slot. Their number is known only once the encoder is. */
  neighbours(most: number): SlotLists {
    return (this.neighbourLists ??= new SlotLists(1, most, this.slots, this.shared?.neighbours));
  }

  share(): SharedHitMemo {
    return { tiers: this.tiers.cells, neighbours: this.neighbourLists?.cells };
  }
}
