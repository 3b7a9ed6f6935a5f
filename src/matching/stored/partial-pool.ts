import type { Entry } from '../pool/entry.js';
import { Pool } from '../pool/pool.js';
import { entryName, ID_BYTES, idOf } from './index.js';

/** A holder in a key's list is its id, the minute of its first event, and its signature. */
export const SIGNATURE_AT = ID_BYTES + 4;
/** The slot of no cookie. It fills up a list that has shrunk while it was being read. */
export const NOBODY = 0;

const NUMBERS = 3;
const FIRST_PLACES = 4096;
const NO_ENTRIES: ReadonlySet<Entry> = new Set();

/**
 * As much of a stored pool as one batch of cookies needs. A cookie gets a slot when a list names it, and an entry
 * only if it is worth comparing.
 */
export class PartialPool extends Pool {
  /** The logins whose cookies have been asked for and are not here. */
  readonly missedLogins: Set<string> = new Set();
  readonly siblings: Map<string, Set<Entry>> = new Map();
  /** How many slots have been given out. */
  slots: number = 0;
  private whole: number = 0;
  private readonly held = new Map<string, Entry>();
  /** By slot: the two halves of the id, and the first minute. */
  private numbers: Int32Array = new Int32Array(NUMBERS * FIRST_PLACES);
  /** An open hash table from id to slot. */
  private places: Int32Array = new Int32Array(0);

  override get size(): number {
    return this.whole;
  }

  /** Starts empty, as a part of a pool of so many cookies. */
  reset(size: number): void {
    this.whole = size;
    this.noteChange();
    this.postings.clear();
    this.entries.length = 0;
    for (const known of [this.held, this.siblings, this.missedLogins]) known.clear();
    this.places = new Int32Array(FIRST_PLACES);
    this.slots = NOBODY + 1;
  }

  override get(cookieId: string): Entry | undefined {
    return this.held.get(cookieId);
  }

  override withLogin(login: string): ReadonlySet<Entry> {
    if (!this.siblings.has(login)) this.missedLogins.add(login);
    return this.siblings.get(login) ?? NO_ENTRIES;
  }

  /** The counts of an entry's keys are not here unless they were read for it, so only `reweigh` does this. */
  override weigh(): void {}

  reweigh(entry: Entry, changes: number): void {
    entry.weighedIn = changes;
    this.workOutNorms(entry);
  }

  hold(slot: number, entry: Entry): void {
    this.fitEntries();
    entry.slot = slot;
    this.entries[slot] = entry;
    this.held.set(entry.cookieId, entry);
  }

  nameOf(slot: number): string {
    return entryName(this.numbers[NUMBERS * slot], this.numbers[NUMBERS * slot + 1]);
  }

  minuteOf(slot: number): number {
    return this.numbers[NUMBERS * slot + 2];
  }

  slotOfCookie(cookieId: string): number {
    const id = idOf(cookieId);
    return this.slotOf(id.readInt32BE(0), id.readInt32BE(4));
  }

  slotOf(high: number, low: number): number {
    const place = this.placeOf(high, low);
    if (this.places[place] !== NOBODY) return this.places[place];
    const slot = (this.places[place] = this.slots++);
    if (NUMBERS * this.slots > this.numbers.length) {
      const grown = new Int32Array(2 * this.numbers.length);
      grown.set(this.numbers);
      this.numbers = grown;
    }
    this.numbers[NUMBERS * slot] = high;
    this.numbers[NUMBERS * slot + 1] = low;
    if (2 * this.slots > this.places.length) this.growPlaces();
    return slot;
  }

  /** Takes in the list of a key that has been counted. `filler` makes up for missing holders. */
  list(key: number, parts: readonly Buffer[], filler: number): void {
    const { signatures } = this;
    const { words } = signatures;
    const list = this.postings.fill(key);
    signatures.reserve(this.slots + list.length);
    let length = 0;
    for (const part of parts) {
      const view = new DataView(part.buffer, part.byteOffset, part.length);
      for (let at = 0; at < part.length && length < list.length; at += SIGNATURE_AT + 4 * words) {
        const slot = (list[length++] = this.slotOf(view.getInt32(at), view.getInt32(at + 4)));
        this.numbers[NUMBERS * slot + 2] = view.getInt32(at + ID_BYTES);
        for (let word = 0; word < words; word++)
          signatures.bytes[slot * words + word] = view.getInt32(at + SIGNATURE_AT + 4 * word);
      }
    }
    list.fill(filler, length);
    this.fitEntries();
  }

  /** A search sizes its scores by the entries. */
  private fitEntries(): void {
    if (this.entries.length < this.slots) this.entries.length = 2 * this.slots;
  }

  private placeOf(high: number, low: number): number {
    const { places, numbers } = this;
    const mask = places.length - 1;
    let place = low & mask;
    for (let slot; (slot = places[place]) !== NOBODY; place = (place + 1) & mask) {
      if (numbers[NUMBERS * slot] === high && numbers[NUMBERS * slot + 1] === low) break;
    }
    return place;
  }

  private growPlaces(): void {
    const { numbers } = this;
    this.places = new Int32Array(4 * this.places.length);
    for (let slot = NOBODY + 1; slot < this.slots; slot++)
      this.places[this.placeOf(numbers[NUMBERS * slot], numbers[NUMBERS * slot + 1])] = slot;
  }
}
