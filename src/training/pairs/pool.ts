import type { Entry } from '../../index/entry.js';
import { indexedLogin, type Shard } from '../../index/shard.js';
import type { View } from '../../index/signals/view.js';

const NOBODY: ReadonlySet<Entry> = new Set();

/**
 * A lone shard as training reads it, with one entry for each cookie, so that entries can be sampled and compared. Their
 * keys stay where the shard has them, so it must not change meanwhile.
 */
export class Pool {
  readonly views: readonly View[];
  readonly size: number;
  /** By slot. */
  readonly entries: Entry[] = [];
  private readonly byLogin = new Map<string, Set<Entry>>();

  constructor(readonly shard: Shard) {
    ({ views: this.views, size: this.size } = shard);
    for (const entry of shard.entries()) {
      this.entries[entry.slot] = entry;
      const login = indexedLogin(entry);
      if (login !== undefined)
        this.byLogin.set(login, (this.byLogin.get(login) ?? new Set<Entry>()).add(entry));
    }
  }

  get(cookieId: string): Entry | undefined {
    const slot = this.shard.slotOf(cookieId);
    return slot === undefined ? undefined : this.entries[slot];
  }

  all(): Entry[] {
    return this.entries.filter(Boolean);
  }

  withLogin(login: string): ReadonlySet<Entry> {
    return this.byLogin.get(login) ?? NOBODY;
  }

  holders(key: number): number {
    return this.shard.postings.holders(key);
  }

  idf(key: number): number {
    return this.shard.rarityIn(this.size).idf(key, this.holders(key));
  }
}
