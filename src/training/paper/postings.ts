import { TopList } from '../../index/vectors/top-list.js';
import type { Vectors } from './points.js';

interface List {
  slots: Int32Array;
  values: Float32Array;
  length: number;
}

const NO_LIST: List = { slots: new Int32Array(0), values: new Float32Array(0), length: 0 };

/** The most entries that one query reads. */
const BUDGET = 24_000;

/** For each dimension, the slots that have it. Slots are only ever added. */
export class Postings {
  entries: number = 0;
  private readonly lists: List[];
  private sums: Float32Array = new Float32Array(1024);
  private readonly touched = new Int32Array(BUDGET + 1);

  constructor(dimensions: number) {
    this.lists = Array.from({ length: dimensions }, () => NO_LIST);
  }

  add(slot: number, { indices, values }: Vectors): void {
    if (slot >= this.sums.length) this.sums = new Float32Array(2 * slot);
    indices.forEach((index, at) => {
      let list = this.lists[index];
      if (list.length === list.slots.length) list = this.lists[index] = grown(list);
      list.slots[list.length] = slot;
      list.values[list.length++] = values[at];
    });
    this.entries += indices.length;
  }

  /** The live slots with the highest dot product over the dimensions that tell most for their cost. */
  best({ indices, values }: Vectors, count: number, live: Int32Array): Int32Array {
    const { sums, touched } = this;
    const terms: { list: List; value: number; worth: number }[] = [];
    for (let at = 0; at < indices.length; at++) {
      const list = this.lists[indices[at]];
      if (list.length > 0)
        terms.push({ list, value: values[at], worth: values[at] ** 2 / Math.sqrt(list.length) });
    }
    terms.sort((a, b) => b.worth - a.worth);
    let left = BUDGET;
    let reached = 0;
    for (const { list, value } of terms) {
      // A list longer than the whole budget is read in part, and only if nothing else was found.
      if (list.length > left && reached > count) continue;
      const from = Math.max(0, list.length - left);
      left -= list.length - from;
      const { slots, values: weights, length } = list;
      for (let at = from; at < length; at++) {
        const slot = slots[at];
        const sum = sums[slot];
        // A test here would be guessed wrong half of the time.
        touched[reached] = slot;
        reached += Number(sum === 0);
        sums[slot] = sum + value * weights[at];
      }
    }
    const top = new TopList(count);
    for (let at = 0, floor = top.floor; at < reached; at++) {
      const slot = touched[at];
      const sum = sums[slot];
      sums[slot] = 0;
      if (sum <= floor || !live[slot]) continue;
      top.offer(slot, sum);
      floor = top.floor;
    }
    return top.members();
  }
}

function grown(old: List): List {
  const length = old.length;
  const list = { slots: new Int32Array(2 * length + 4), values: new Float32Array(2 * length + 4), length };
  list.slots.set(old.slots);
  list.values.set(old.values);
  return list;
}
