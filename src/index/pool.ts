import { unitHash } from '../support/hash.js';
import type { Profile } from '../profiles/profile.js';
import { type Background, UsualHolders } from './background.js';
import { type Entry, EntryPacker, frequencyAt } from './entry.js';
import { type EntryColumns, fromColumns, toColumns } from './entry-columns.js';
import { isOlder, oldestOf, placeOf } from './people.js';
import { Postings, type SharedPostings } from './postings.js';
import { Signatures } from './signatures.js';
import type { View } from './signals/view.js';
import { viewsNamed } from './signals/views.js';

/** Norms are stored as integers, beside the keys. */
export const NORM_SCALE = 4096;
/** An entry's norms are worked out again, when next needed, once this share of the pool has changed since. */
const STALE_SHARE = 0.4;
/** Keys that have become rare again get their lists back once this share of the pool has changed. */
const RELIST_SHARE = 0.05;

/** In whole 256ths, so that sums of weights are exact, and the same in whatever order the keys came. */
function coarseLog(value: number): number {
  return Math.round(256 * Math.log(value)) / 256;
}

const LOGS = Float32Array.from({ length: 32_768 }, (_, holders) => coarseLog(holders + 1));

/** A cookie holds a key twice where the hashes of two views collide. */
function tally(keys: Iterable<number>): Map<number, number> {
  const times = new Map<number, number>();
  for (const key of keys) times.set(key, (times.get(key) ?? 0) + 1);
  return times;
}

export interface SharedPool {
  views: string[];
  background: Background | undefined;
  foldsByCookie: boolean;
  postings: SharedPostings;
  signatures: Int32Array;
  entries: EntryColumns;
}

/**
 * Every known cookie, with an inverted index over their keys.
 *
 * A key's rarity is counted here, and not only at a refit. Next month's dates and a new phone's
 * user agent are unknown when a model is fitted, and would look unique however many cookies share them.
 */
export class Pool {
  readonly postings: Postings = new Postings();
  /** By slot. */
  readonly entries: (Entry | undefined)[] = [];
  readonly signatures: Signatures;
  private readonly byId = new Map<string, Entry>();
  private readonly byLogin = new Map<string, Set<Entry>>();
  /** By login. */
  private readonly oldest = new Map<string, Entry>();
  private readonly freeSlots: number[] = [];
  private readonly packer: EntryPacker;
  private changes: number = 0;
  /** Norms from before this many changes are out of date. */
  private freshFrom: number = 0;
  private relistedIn: number = 0;
  private logSize: number = 0;
  private background: Background | undefined;
  private usual: UsualHolders = new UsualHolders(undefined);
  /** The share of the background's cookies that the pool falls short by. */
  private shortfall: number = 0;

  constructor(
    readonly views: readonly View[],
    background?: Background,
    readonly foldsByCookie: boolean = true,
  ) {
    this.useBackground(background);
    this.signatures = new Signatures(views);
    this.packer = new EntryPacker(views);
  }

  /** A read-only view of another thread's pool. */
  static fromShared({ views, background, foldsByCookie, postings, signatures, entries }: SharedPool): Pool {
    const pool = new Pool(viewsNamed(views), background, foldsByCookie);
    pool.postings.adopt(postings);
    pool.signatures.bytes = signatures;
    for (const entry of fromColumns(entries)) pool.enrol(entry);
    return pool;
  }

  get size(): number {
    return this.byId.size;
  }

  /** After so many changes, norms are out of date. A pool that is smaller than its background weighs mostly by that. */
  get changesToStale(): number {
    return Math.floor(STALE_SHARE * Math.max(this.size, this.background?.cookies ?? 0));
  }

  get viewNames(): string[] {
    return this.views.map(({ name }) => name);
  }

  useBackground(background: Background | undefined): void {
    this.background = background;
    this.usual = new UsualHolders(background);
    this.noteChange();
  }

  get(cookieId: string): Entry | undefined {
    return this.byId.get(cookieId);
  }

  all(): Entry[] {
    return [...this.byId.values()];
  }

  withLogin(login: string): ReadonlySet<Entry> {
    return this.byLogin.get(login) ?? new Set();
  }

  upsert(profile: Profile): Entry {
    return this.insert(this.packer.pack(profile));
  }

  /** Takes over an entry that was just packed for this pool's views, in place of any of the same cookie. */
  insert(entry: Entry): Entry {
    const { postings, views } = this;
    const old = this.byId.get(entry.cookieId);
    // A new event changes few of a cookie's keys, and taking one off a long list is slow.
    const leaving = tally(old ? this.indexedKeys(old) : []);
    if (old) this.withdraw(old);
    entry.slot = old?.slot ?? this.freeSlots.pop() ?? this.entries.length;
    this.enrol(entry);

    const { data, slot } = entry;
    if (entry.setAside === undefined) {
      postings.preload(data, 2 * views.length, data[views.length - 1]);
      for (let view = 0, at = 2 * views.length; view < views.length; view++) {
        const listed = views[view].common === undefined;
        for (; at < data[view]; at++) {
          const held = old && leaving.get(data[at]);
          if (held) leaving.set(data[at], held - 1);
          else postings.add(data[at], slot, listed);
        }
      }
      this.signatures.sign(entry);
    }
    leaving.forEach((times, key) => {
      while (times-- > 0) postings.remove(key, slot);
    });
    return entry;
  }

  remove(cookieId: string): void {
    const entry = this.byId.get(cookieId);
    if (entry === undefined) return;
    this.withdraw(entry);
    this.freeSlots.push(entry.slot);
    for (const key of this.indexedKeys(entry)) this.postings.remove(key, entry.slot);
    if (this.changes - this.relistedIn > RELIST_SHARE * this.size) this.relist();
  }

  /** The inverse document frequency of a key that this many cookies of the pool hold. */
  idf(key: number, held: number): number {
    const holders = this.shortfall === 0 ? held : held + Math.round(this.shortfall * this.usual.of(key));
    return this.logSize - (holders < LOGS.length ? LOGS[holders] : coarseLog(holders + 1));
  }

  /** Brings the entry's TF-IDF norms up to date. */
  weigh(entry: Entry): void {
    if (entry.weighedIn >= this.freshFrom) return;
    entry.weighedIn = this.changes;
    this.workOutNorms(entry);
  }

  protected workOutNorms({ data }: Entry): void {
    const { postings } = this;
    const views = this.views.length;
    const keysEnd = data[views - 1];
    postings.preload(data, 2 * views, keysEnd);
    for (let view = 0, at = 2 * views; view < views; view++) {
      let squares = 0;
      for (; at < data[view]; at++) {
        const weight =
          frequencyAt(data, keysEnd, at - 2 * views) *
          this.idf(data[at], postings.holders(postings.find(data[at])));
        squares += weight * weight;
      }
      data[views + view] = Math.ceil(Math.sqrt(squares) * NORM_SCALE);
    }
  }

  /** Makes every list whole and every norm exact, so that scores depend only on what the pool holds. */
  refresh(): void {
    this.freshFrom = this.changes;
    this.relist();
  }

  /** Lets another thread search the pool, which must not change meanwhile. Both may write norms, but the same ones. */
  share(): SharedPool {
    this.refresh();
    const { viewNames: views, background, foldsByCookie } = this;
    const entries = toColumns(this.all());
    return {
      views,
      background,
      foldsByCookie,
      postings: this.postings.share(),
      signatures: this.signatures.bytes,
      entries,
    };
  }

  private indexedKeys({ data, setAside }: Entry): Int32Array {
    const views = this.views.length;
    return data.subarray(2 * views, setAside === undefined ? data[views - 1] : 0);
  }

  /** Only a pass over the whole pool can find the holders of a key that lost its list. */
  private relist(): void {
    const { postings } = this;
    if (postings.shrunk.size === 0) return;
    this.relistedIn = this.changes;
    const holders = new Map([...postings.shrunk].map((key): [number, number[]] => [key, []]));
    for (const entry of this.byId.values())
      for (const key of this.indexedKeys(entry)) holders.get(key)?.push(entry.slot);
    holders.forEach((slots, key) => postings.relist(key, slots));
  }

  private withdraw(entry: Entry): void {
    const { cookieId, slot, login = '' } = entry;
    this.byId.delete(cookieId);
    this.entries[slot] = undefined;
    this.noteChange();
    const others = this.byLogin.get(login);
    others?.delete(entry);
    if (others?.size === 0) {
      this.byLogin.delete(login);
      this.oldest.delete(login);
    } else if (others && this.oldest.get(login) === entry) this.setOldest(login, oldestOf([...others]));
  }

  private enrol(entry: Entry): void {
    const { slot, cookieId, login, setAside } = entry;
    this.entries[slot] = entry;
    this.byId.set(cookieId, entry);
    this.noteChange();
    if (login === undefined || setAside !== undefined) return;
    this.byLogin.set(login, (this.byLogin.get(login) ?? new Set<Entry>()).add(entry));
    const oldest = this.oldest.get(login);
    if (oldest === undefined || isOlder(entry, oldest)) this.setOldest(login, entry);
    else entry.person = oldest.person;
  }

  private setOldest(login: string, oldest: Entry): void {
    this.oldest.set(login, oldest);
    const person = this.foldsByCookie ? placeOf(oldest) : unitHash(login);
    for (const entry of this.withLogin(login)) entry.person = person;
  }

  protected noteChange(): void {
    const usualSize = this.background?.cookies ?? 0;
    this.logSize = coarseLog(1.05 * Math.max(this.size, usualSize) + 2);
    this.shortfall = this.size < usualSize ? 1 - this.size / usualSize : 0;
    this.freshFrom = Math.max(this.freshFrom, ++this.changes - this.changesToStale);
  }
}
