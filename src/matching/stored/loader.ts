import { POSTING_CAP } from '../blocking/postings.js';
import type { Entry } from '../pool/entry.js';
import { decodeEntry, type StoredEntry } from './entry-codec.js';
import type { ListHead, StoredIndex } from './index.js';
import { NOBODY, type PartialPool } from './partial-pool.js';
import type { PartialVectors } from './partial-vectors.js';

/** A login on more cookies than this brings none of them, so they are not read. */
const MOST_LOGIN_COOKIES = 64;

/** The whole pool, as of a moment before the reads. */
export interface PoolState {
  size: number;
  /** A count of all its changes. */
  changes: number;
  /** Whether scores are to depend only on what the pool holds, and so every norm must be of this moment. */
  exactly: boolean;
}

/** Copies parts of a stored index into a partial pool, for one batch. Nothing is read twice. */
export class Loader {
  /** By slot. */
  readonly loaded: Map<number, StoredEntry | undefined> = new Map([[NOBODY, undefined]]);
  /** The entries whose norms were out of date. */
  readonly reweighed: StoredEntry[] = [];
  private readonly heads = new Map<number, ListHead | undefined>();
  private guest: { slot: number; keys: ReadonlySet<number> } | undefined;

  constructor(
    private readonly index: StoredIndex,
    private readonly state: PoolState,
    private readonly pool: PartialPool,
    private readonly vectors: PartialVectors | undefined,
  ) {
    pool.reset(state.size);
  }

  /** Adds a cookie that the index does not have. It must come first. */
  host(stored: StoredEntry): void {
    const slot = this.pool.slotOfCookie(stored.entry.cookieId);
    this.guest = { slot, keys: new Set(this.keysOf(stored.entry)) };
    this.hold(slot, stored);
  }

  async entries(slots: Iterable<number>): Promise<void> {
    const unread = [...new Set(slots)].filter((slot) => !this.loaded.has(slot));
    const found = await this.index.entries(unread.map((slot) => this.pool.nameOf(slot)));
    unread.forEach((slot, at) => this.hold(slot, found[at] && decodeEntry(found[at])));
  }

  /** Reads how many cookies hold each of the entries' keys. */
  async count(entries: readonly Entry[]): Promise<void> {
    const { heads, pool, guest } = this;
    const keys: number[] = [];
    for (const entry of entries) {
      const own = this.keysOf(entry);
      for (let at = 0; at < own.length; at++) {
        if (heads.has(own[at])) continue;
        heads.set(own[at], undefined);
        keys.push(own[at]);
      }
    }
    (await this.index.heads('keys', keys)).forEach((head, at) => {
      const stored = head?.count ?? 0;
      const holders = stored + Number(guest?.keys.has(keys[at]) === true && stored < POSTING_CAP);
      heads.set(keys[at], head);
      if (holders > 0) pool.postings.copy(keys[at], holders, head?.listed ?? false);
    });
  }

  /** Reads the lists of keys that have been counted. */
  async lists(keys: readonly number[]): Promise<void> {
    const heads = keys.map((key) => this.heads.get(key) as ListHead);
    const pages = await this.index.pages(
      'keys',
      keys.map((key, at) => [key, heads[at].count]),
    );
    keys.forEach((key, at) =>
      this.pool.list(key, [...pages[at], heads[at].rest], this.guest?.slot ?? NOBODY),
    );
  }

  /** The items of each cell. Like a key, a cell that has grown past the cap finds nobody. */
  async cells(cells: readonly number[]): Promise<Buffer[][]> {
    const heads = (await this.index.heads('cells', cells)).map((head) =>
      head?.listed && head.count <= POSTING_CAP ? head : undefined,
    );
    const pages = await this.index.pages(
      'cells',
      cells.map((cell, at) => [cell, heads[at]?.count ?? 0]),
    );
    return heads.map((head, at) => (head ? [...pages[at], head.rest] : []));
  }

  /** Reads the cookies of some logins. */
  async siblings(logins: readonly string[]): Promise<void> {
    const { pool } = this;
    const slots = (await this.index.cookiesOf(logins, MOST_LOGIN_COOKIES)).map(({ count, members }) =>
      count > MOST_LOGIN_COOKIES ? [] : members.map((cookieId) => pool.slotOfCookie(cookieId)),
    );
    await this.entries(slots.flat());
    logins.forEach((login, at) => {
      const entries = slots[at].flatMap((slot) => this.loaded.get(slot)?.entry ?? []);
      pool.siblings.set(
        login,
        new Set(entries.filter((one) => one.login === login && one.setAside === undefined)),
      );
    });
  }

  /** Brings the norms of all entries here up to date, by the rule of a pool in memory. */
  async weigh(): Promise<void> {
    const { changes, exactly } = this.state;
    const freshFrom = exactly ? changes : Math.max(0, changes - this.pool.changesToStale);
    const stale: StoredEntry[] = [];
    for (const stored of this.loaded.values())
      if (stored && stored.entry.weighedIn < freshFrom) stale.push(stored);
    await this.count(stale.map(({ entry }) => entry));
    for (const stored of stale) {
      this.pool.reweigh(stored.entry, changes);
      this.reweighed.push(stored);
    }
  }

  private keysOf({ data }: Entry): Int32Array {
    const views = this.pool.views.length;
    return data.subarray(2 * views, data[views - 1]);
  }

  private hold(slot: number, stored: StoredEntry | undefined): void {
    this.loaded.set(slot, stored);
    if (stored === undefined) return;
    this.pool.hold(slot, stored.entry);
    this.vectors?.hold(slot, stored.vector);
  }
}
