import { hashText } from '../support/hash.js';
import { Postings, type SharedPostings } from './postings.js';

/** Finds slots by a text that their records hold, such as a login. Texts with one hash are told apart by `textOf`. */
export class TextIndex {
  private readonly postings: Postings;

  constructor(
    private readonly textOf: (slot: number) => string | undefined,
    shared?: SharedPostings,
  ) {
    this.postings = new Postings(shared, Infinity);
  }

  share(): SharedPostings {
    return this.postings.share();
  }

  add(text: string, slot: number): void {
    this.postings.add(hashText(text), slot, true);
  }

  remove(text: string, slot: number): void {
    this.postings.remove(hashText(text), slot);
  }

  /** Undefined if there are more than `most`. */
  slotsOf(text: string, most: number = Infinity): number[] | undefined {
    const slots = this.postings.slotsOf(hashText(text));
    if (slots.length > most) return undefined;
    const found: number[] = [];
    for (let at = 0; at < slots.length; at++) if (this.textOf(slots[at]) === text) found.push(slots[at]);
    return found;
  }
}
