import { unitHash } from '../support/hash.js';
import type { Profile } from '../profiles/profile.js';
import { type Background, UsualHolders } from './background.js';
import { type Entry, EntryPacker, keysOf, MAX_KEYS, writeNorms } from './entry.js';
import { type Aged, oldestOf, placeOf } from './people.js';
import { Postings, type SharedPostings } from './postings.js';
import { Rarity } from './rarity.js';
import { NEVER_WEIGHED } from './record.js';
import { type Cursor, Records, type SharedRecords } from './records.js';
import type { View } from './signals/view.js';
import { viewsNamed } from './signals/views.js';
import { Signatures } from './signatures.js';
import { TextIndex } from './text-index.js';

/** A cookie's norms are worked out again, when next needed, once this share of the shard has changed since. */
const STALE_SHARE = 0.4;
/** Keys that have become rare again get their lists back once this share of the shard has changed. */
const RELIST_SHARE = 0.05;
/** A record has 32 bits for the count of changes, which starts again here. */
const MOST_CHANGES = 2 ** 30;
/** A login on more cookies than this is no person's, and has no fold. */
const MOST_PERSON_COOKIES = 1000;

/** What of a model a shard is built for. */
export interface ShardOptions {
  views: readonly View[];
  background?: Background;
  /** See `PairPart`. */
  foldsByCookie?: boolean;
}

/** All of a shard but its background. Posting it to another thread copies none of the arrays. */
export interface SharedShard {
  views: string[];
  foldsByCookie: boolean;
  size: number;
  changes: number;
  records: SharedRecords;
  postings: SharedPostings;
  cookieIds: SharedPostings;
  logins: SharedPostings;
  signatures: Int32Array;
}

/** The first step of a search, for a batch of cookies. */
export interface CountRequest {
  keys: Int32Array[];
  logins: (string | undefined)[];
}

export interface Counts {
  /** How many the shard holds. */
  cookies: number;
  /** For all the keys, one after another: how many of the shard's cookies hold each. */
  holders: Int32Array;
  /** For each login, its oldest cookie in the shard. */
  oldest: (Aged | undefined)[];
}

/** A cookie holds a key twice where the hashes of two views collide. */
function tally(keys: Iterable<number>): Map<number, number> {
  const times = new Map<number, number>();
  for (const key of keys) times.set(key, (times.get(key) ?? 0) + 1);
  return times;
}

/** The login by which others may find a cookie. One that is set aside is found by nothing. */
export function indexedLogin(entry: Entry | undefined): string | undefined {
  return entry?.setAside === undefined ? entry?.login || undefined : undefined;
}

/** Some or all cookies of the pool, with an inverted index over their keys. */
export class Shard {
  readonly views: readonly View[];
  readonly foldsByCookie: boolean;
  readonly records: Records;
  readonly postings: Postings;
  readonly signatures: Signatures;
  size: number = 0;
  background: Background | undefined;
  private usual: UsualHolders;
  private rarity: Rarity | undefined;
  private readonly cookieIds: TextIndex;
  private readonly logins: TextIndex;
  private readonly packer: EntryPacker;
  private changes: number = 1;
  /** Norms from before this many changes are out of date. */
  private freshFrom: number = 1;
  private relistedIn: number = 1;
  /** By key, of the cookie that is being weighed. */
  private readonly idf = new Float32Array(MAX_KEYS);

  constructor({ views, background, foldsByCookie = false }: ShardOptions, shared?: SharedShard) {
    [this.views, this.foldsByCookie, this.background] = [views, foldsByCookie, background];
    this.usual = new UsualHolders(background);
    this.packer = new EntryPacker(views);
    const records = (this.records = new Records(shared?.records));
    this.postings = new Postings(shared?.postings);
    this.signatures = new Signatures(views, shared?.signatures);
    this.cookieIds = new TextIndex((slot) => records.cookieId(slot), shared?.cookieIds);
    this.logins = new TextIndex((slot) => records.login(slot), shared?.logins);
    if (shared) [this.size, this.changes, this.freshFrom] = [shared.size, shared.changes, shared.changes];
  }

  /** A view of another thread's shard, for searches only. */
  static attach(shared: SharedShard, background: Background | undefined): Shard {
    return new Shard({ ...shared, views: viewsNamed(shared.views), background }, shared);
  }

  /** Lets other threads search the shard, which must not change meanwhile. All may write norms, but the same ones. */
  share(): SharedShard {
    this.refresh();
    return {
      views: this.views.map(({ name }) => name),
      foldsByCookie: this.foldsByCookie,
      size: this.size,
      changes: this.changes,
      records: this.records.share(),
      postings: this.postings.share(),
      cookieIds: this.cookieIds.share(),
      logins: this.logins.share(),
      signatures: this.signatures.bytes,
    };
  }

  useBackground(background: Background | undefined): void {
    [this.background, this.usual, this.rarity] = [background, new UsualHolders(background), undefined];
    this.noteChanges(1);
  }

  /** The weights of keys in a pool of this size, of which the shard may be a part. */
  rarityIn(poolCookies: number): Rarity {
    if (this.rarity?.cookies !== poolCookies) this.rarity = new Rarity(poolCookies, this.usual);
    return this.rarity;
  }

  slotOf(cookieId: string): number | undefined {
    return this.cookieIds.slotsOf(cookieId)?.[0];
  }

  /** Undefined if there are more than `most`. */
  slotsWithLogin(login: string, most?: number): number[] | undefined {
    return this.logins.slotsOf(login, most);
  }

  /** Its data is valid until the shard changes. */
  get(cookieId: string): Entry | undefined {
    const slot = this.slotOf(cookieId);
    return slot === undefined ? undefined : this.records.entry(slot);
  }

  /** Those in a run of slots, or all. */
  *entries(firstSlot: number = 0, endSlot: number = Infinity): Generator<Entry> {
    const { records } = this;
    for (let slot = firstSlot; slot < Math.min(endSlot, records.slots); slot++)
      if (records.has(slot)) yield records.entry(slot);
  }

  /** An entry for this shard's views, which the shard does not hold. */
  pack(profile: Profile): Entry {
    return this.packer.pack(profile);
  }

  /** Copies in an entry, in place of any of the same cookie, and gives it its slot. */
  insert(entry: Entry): void {
    const { postings, records, views } = this;
    const old = this.get(entry.cookieId);
    // A new event changes few of a cookie's keys, and taking one off a long list is slow.
    const leaving = old && tally(this.indexedKeys(old));
    const slot = (entry.slot = old?.slot ?? records.claimSlot());
    const keepsFold = indexedLogin(old) === indexedLogin(entry) && old?.firstSeen === entry.firstSeen;
    if (keepsFold) entry.person = old.person;
    records.set(entry);
    if (old === undefined) {
      this.cookieIds.add(entry.cookieId, slot);
      this.size++;
    }
    if (!keepsFold) this.changeLogin(slot, indexedLogin(old), indexedLogin(entry));
    this.noteChanges(old ? 2 : 1);

    if (entry.setAside === undefined) {
      const { data } = entry;
      postings.preload(data, 2 * views.length, data[views.length - 1]);
      for (let view = 0, at = 2 * views.length; view < views.length; view++) {
        const listed = views[view].common === undefined;
        for (; at < data[view]; at++) {
          const held = leaving?.get(data[at]);
          if (held) leaving?.set(data[at], held - 1);
          else postings.add(data[at], slot, listed);
        }
      }
      this.signatures.sign(entry);
    }
    leaving?.forEach((times, key) => {
      while (times-- > 0) postings.remove(key, slot);
    });
  }

  remove(cookieId: string): void {
    const entry = this.get(cookieId);
    if (entry === undefined) return;
    for (const key of this.indexedKeys(entry)) this.postings.remove(key, entry.slot);
    this.changeLogin(entry.slot, indexedLogin(entry), undefined);
    this.cookieIds.remove(cookieId, entry.slot);
    this.records.delete(entry.slot);
    this.size--;
    this.noteChanges(1);
    if (this.changes - this.relistedIn > RELIST_SHARE * this.size) this.relist();
  }

  count({ keys, logins }: CountRequest): Counts {
    const { postings } = this;
    const holders = new Int32Array(keys.reduce((sum, { length }) => sum + length, 0));
    let end = 0;
    for (const own of keys) {
      postings.preload(own, 0, own.length);
      for (let at = 0; at < own.length; at++) holders[end++] = postings.holders(own[at]);
    }
    const oldest = logins.map((login) =>
      login === undefined ? undefined : this.oldestAmong(this.slotsWithLogin(login, MOST_PERSON_COOKIES)),
    );
    return { cookies: this.size, holders, oldest };
  }

  /** The place of the person with this login and oldest cookie. */
  personOf(login: string, oldest: Aged | undefined): number {
    if (oldest === undefined) return NaN;
    return this.foldsByCookie ? placeOf(oldest) : unitHash(login);
  }

  /** Keeps what a count has told of one of its own entries. The norms are in the entry's data, and so in the record. */
  keepCounted({ slot, person }: Entry): void {
    this.records.setPerson(slot, person);
    this.records.setWeighedIn(slot, this.changes);
  }

  /**
   * Brings a hit's norms up to date. A shard that is only a part of the pool cannot, so the hit keeps those of its
   * own last count. If it has had none, the shard's counts are scaled up. Unless the record `keeps` them, the cursor
   * moves to a copy, and no later score changes.
   */
  weigh(hit: Cursor, poolCookies: number, keeps: boolean = true): void {
    const { slot } = hit;
    const weighedIn = this.records.weighedIn(slot);
    if (weighedIn >= this.freshFrom || (poolCookies > this.size && weighedIn !== NEVER_WEIGHED)) return;
    if (!keeps) hit.moveToCopy();
    const { page, start } = hit;
    const { postings, idf } = this;
    const views = this.views.length;
    const [rarity, scale] = [this.rarityIn(poolCookies), poolCookies / this.size];
    const [keysAt, keysEnd] = [start + 2 * views, start + page[start + views - 1]];
    postings.preload(page, keysAt, keysEnd);
    for (let at = keysAt; at < keysEnd; at++) {
      const held = postings.holders(page[at]);
      idf[at - keysAt] = rarity.idf(page[at], held < 2 ? held : 1 + Math.round((held - 1) * scale));
    }
    writeNorms(page, start, views, idf);
    if (keeps) this.records.setWeighedIn(slot, this.changes);
  }

  /** Makes every list whole and every norm exact, so that scores depend only on what the shard holds. */
  refresh(): void {
    this.freshFrom = this.changes;
    this.relist();
  }

  private indexedKeys(entry: Entry): Iterable<number> {
    return entry.setAside === undefined ? keysOf(entry, this.views.length) : [];
  }

  private oldestAmong(slots: readonly number[] = []): Aged | undefined {
    if (slots.length === 0) return undefined;
    const { records } = this;
    return oldestOf(
      slots.map((slot) => ({ cookieId: records.cookieId(slot), firstSeen: records.firstSeen(slot) })),
    );
  }

  /** Either login may have another oldest cookie afterwards, and so another fold. */
  private changeLogin(slot: number, before: string | undefined, after: string | undefined): void {
    if (before !== undefined) this.logins.remove(before, slot);
    if (after !== undefined) this.logins.add(after, slot);
    for (const login of [before, after]) {
      if (login === undefined) continue;
      // With one too many, they all lose their fold. Any more than that never get one.
      const slots = this.slotsWithLogin(login, MOST_PERSON_COOKIES + 1) ?? [];
      const person = this.personOf(
        login,
        slots.length > MOST_PERSON_COOKIES ? undefined : this.oldestAmong(slots),
      );
      for (const sibling of slots) this.records.setPerson(sibling, person);
    }
  }

  /** Only a pass over the whole shard can find the holders of a key that lost its list. */
  private relist(): void {
    const { postings } = this;
    if (postings.shrunk.size === 0) return;
    this.relistedIn = this.changes;
    const holders = new Map([...postings.shrunk].map((key): [number, number[]] => [key, []]));
    for (const entry of this.entries())
      for (const key of this.indexedKeys(entry)) holders.get(key)?.push(entry.slot);
    holders.forEach((slots, key) => postings.relist(key, slots));
  }

  private noteChanges(changes: number): void {
    // A shard that is smaller than its background weighs mostly by that.
    const changesToStale = Math.floor(STALE_SHARE * Math.max(this.size, this.usual.cookies));
    this.changes += changes;
    this.freshFrom = Math.max(this.freshFrom, this.changes - changesToStale);
    if (this.changes < MOST_CHANGES) return;
    const { records } = this;
    this.changes = this.freshFrom = this.relistedIn = 1;
    for (let slot = 0; slot < records.slots; slot++)
      if (records.has(slot)) records.setWeighedIn(slot, Math.min(0, records.weighedIn(slot)));
  }
}
