import { hashText } from '../support/hash.js';
import type { Entry } from './entry.js';
import { FIELD, HEADER_WORDS, RecordPage, TEXT, wordsFor } from './record.js';
import { IN_PAGE, nextPage, PAGE_BITS, sharedInts, withRoom } from './shared-arrays.js';
import type { Ties } from './tiers.js';

/** A page is filled again once this share of it is free. */
const WORTH_COMPACTING = 1 / 8;
const NO_RECORD = -1;
const CACHE_LINE = 16;

export interface SharedRecords {
  pages: Int32Array[];
  addresses: Int32Array;
  slots: number;
}

/** What a comparison reads of a record, where it lies. One cursor is moved from record to record. */
export class Cursor {
  slot: number = -1;
  /** The entry's data runs from `start` to `end` of this, and the places that it names count from `start`. */
  page: Int32Array = new Int32Array(0);
  start: number = 0;
  end: number = 0;
  departuresAt: number = 0;
  events: number = 0;
  person: number = NaN;

  moveToCopy(): void {
    const { page, start, end } = this;
    this.page = page.slice(start, end);
    this.start = 0;
    this.end -= start;
    this.departuresAt -= start;
  }
}

/** The records of a shard, by slot. A slot is the integer that stands for a cookie. */
export class Records {
  /** One past the highest slot that has been used. */
  slots: number = 0;
  private readonly pages: RecordPage[] = [];
  private addresses: Int32Array = sharedInts(0);
  /** By page: how many words have been written, and how many of those are still a record's. */
  private readonly written: number[] = [];
  private readonly live: number[] = [];
  private filling: number = -1;
  private readonly freeSlots: number[] = [];
  /** Each id is decoded once, so that all shortlists that name it hold the same string. */
  private cookieIds: (string | undefined)[] = [];
  /** By slot: a hash of the id, or 0 until it is asked for, and `firstSeen`. Far more of these fit the cache. */
  private ties = new Float64Array(0);
  /** Keeps the compiler from dropping the reads of `preload`. */
  private readonly sink = new Int32Array(1);

  /** With another thread's records, it is a view of them. */
  constructor(shared?: SharedRecords) {
    if (shared === undefined) return;
    ({ addresses: this.addresses, slots: this.slots } = shared);
    this.pages = shared.pages.map((ints) => new RecordPage(ints));
    this.cookieIds = Array.from({ length: this.slots });
  }

  share(): SharedRecords {
    return { pages: this.pages.map(({ ints }) => ints), addresses: this.addresses, slots: this.slots };
  }

  has(slot: number): boolean {
    return slot >= 0 && slot < this.slots && this.addresses[slot] !== NO_RECORD;
  }

  /** A slot for `set` to fill at once. */
  claimSlot(): number {
    const freed = this.freeSlots.pop();
    if (freed !== undefined) return freed;
    this.addresses = withRoom(this.addresses, this.slots + 1);
    this.addresses[this.slots] = NO_RECORD;
    return this.slots++;
  }

  /** Stores the entry under its slot. Other records may move. */
  set(entry: Entry): void {
    this.vacate(entry.slot);
    const words = wordsFor(entry);
    const page = this.pageWithRoom(words);
    const at = this.written[page];
    this.pages[page].write(at, words, entry);
    this.addresses[entry.slot] = (page << PAGE_BITS) | at;
    this.written[page] += words;
    this.live[page] += words;
    this.cookieIds[entry.slot] = entry.cookieId;
  }

  delete(slot: number): void {
    this.vacate(slot);
    this.cookieIds[slot] = undefined;
    this.freeSlots.push(slot);
  }

  /** Its data is valid until the next `set`. */
  entry(slot: number): Entry {
    return this.pageOf(slot).read(this.startOf(slot), this.cookieId(slot));
  }

  cookieId(slot: number): string {
    return (this.cookieIds[slot] ??= this.pageOf(slot).text(this.startOf(slot), TEXT.cookieId) ?? '');
  }

  /** For a query whose cookie was first seen then. */
  tiesOf(slots: readonly number[], firstSeen: number): Ties {
    if (2 * this.slots > this.ties.length) this.ties = new Float64Array(3 * this.slots);
    const { ties } = this;
    const [distances, lots]: number[][] = [[], []];
    for (const slot of slots) {
      if (ties[2 * slot] === 0) {
        ties[2 * slot] = hashText(this.cookieId(slot));
        ties[2 * slot + 1] = this.firstSeen(slot);
      }
      lots.push(ties[2 * slot] | 0);
      distances.push(Math.abs(ties[2 * slot + 1] - firstSeen));
    }
    return { distances, lots };
  }

  login(slot: number): string | undefined {
    return this.pageOf(slot).text(this.startOf(slot), TEXT.login);
  }

  events(slot: number): number {
    return this.pageOf(slot).ints[this.startOf(slot) + FIELD.events];
  }

  firstSeen(slot: number): number {
    return this.pageOf(slot).doubles[(this.startOf(slot) + FIELD.firstSeen) >> 1];
  }

  setPerson(slot: number, person: number): void {
    this.pageOf(slot).doubles[(this.startOf(slot) + FIELD.person) >> 1] = person;
  }

  /** Threads work out norms side by side. Atomic access makes sure that whoever sees the count sees the norms too. */
  weighedIn(slot: number): number {
    return Atomics.load(this.pageOf(slot).ints, this.startOf(slot) + FIELD.weighedIn);
  }

  setWeighedIn(slot: number, changes: number): void {
    Atomics.store(this.pageOf(slot).ints, this.startOf(slot) + FIELD.weighedIn, changes);
  }

  moveTo(cursor: Cursor, slot: number): void {
    const { ints, doubles } = this.pageOf(slot);
    const at = this.startOf(slot);
    cursor.slot = slot;
    cursor.page = ints;
    cursor.start = at + HEADER_WORDS;
    cursor.end = cursor.start + ints[at + FIELD.dataWords];
    cursor.departuresAt = cursor.start + ints[at + FIELD.departuresAt];
    cursor.events = ints[at + FIELD.events];
    cursor.person = doubles[(at + FIELD.person) >> 1];
  }

  /** Touches the records' memory in one sweep, so that their cache misses overlap instead of queueing. */
  preload(slots: readonly number[]): void {
    const { addresses, pages } = this;
    let sum = 0;
    for (let at = 0; at < slots.length; at++) sum |= addresses[slots[at]];
    for (let at = 0; at < slots.length; at++) {
      const address = addresses[slots[at]];
      sum |= pages[address >> PAGE_BITS].ints[(address & IN_PAGE) + FIELD.dataWords];
    }
    for (let at = 0; at < slots.length; at++) {
      const address = addresses[slots[at]];
      const { ints } = pages[address >> PAGE_BITS];
      const start = address & IN_PAGE;
      const end = start + HEADER_WORDS + ints[start + FIELD.dataWords];
      for (let word = start + CACHE_LINE; word < end; word += CACHE_LINE) sum |= ints[word];
      sum |= ints[end - 1];
    }
    this.sink[0] = sum;
  }

  private pageOf(slot: number): RecordPage {
    return this.pages[this.addresses[slot] >> PAGE_BITS];
  }

  private startOf(slot: number): number {
    return this.addresses[slot] & IN_PAGE;
  }

  private vacate(slot: number): void {
    if (!this.has(slot)) return;
    this.live[this.addresses[slot] >> PAGE_BITS] -= this.pageOf(slot).ints[this.startOf(slot) + FIELD.words];
    this.addresses[slot] = NO_RECORD;
    if (2 * slot < this.ties.length) this.ties[2 * slot] = 0;
  }

  private pageWithRoom(words: number): number {
    const { pages, written, live, filling } = this;
    if (filling >= 0 && written[filling] + words <= pages[filling].ints.length) return filling;
    this.filling = pages.findIndex(
      ({ ints }, page) => ints.length - live[page] >= Math.max(words, WORTH_COMPACTING * ints.length),
    );
    if (this.filling >= 0) this.compact(this.filling);
    else {
      this.filling = pages.push(new RecordPage(nextPage(pages.length, words))) - 1;
      written.push(0);
      live.push(0);
    }
    return this.filling;
  }

  /** Slides a page's records to its start. */
  private compact(page: number): void {
    const { ints } = this.pages[page];
    let end = 0;
    for (let at = 0, words; at < this.written[page]; at += words) {
      const slot = ints[at + FIELD.slot];
      words = ints[at + FIELD.words];
      if (this.addresses[slot] !== ((page << PAGE_BITS) | at)) continue;
      if (end < at) ints.copyWithin(end, at, at + words);
      this.addresses[slot] = (page << PAGE_BITS) | end;
      end += words;
    }
    this.written[page] = end;
  }
}
