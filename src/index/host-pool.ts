import type { Profile } from '../profiles/profile.js';
import { POSTING_CAP } from './postings.js';
import { type Entry, EntryPacker } from './entry.js';
import { Pool } from './pool.js';

/** The id under which a guest is scored. No cookie has it. */
export const GUEST = '';

/**
 * A pool that can also hold a guest: a cookie that is scored once and leaves no trace. An ordinary insertion and
 * removal would leave some, by ageing the norms and by pushing keys past the cap on their lists.
 */
export class HostPool extends Pool {
  private readonly guestPacker = new EntryPacker(this.views);
  private guest: Entry | undefined;
  private guestKeys: number[] = [];
  /** The norms that were worked out during the visit, as they were before it. */
  private readonly earlierNorms = new Map<Entry, { weighedIn: number; norms: Int32Array }>();

  override get(cookieId: string): Entry | undefined {
    return cookieId === GUEST ? this.guest : super.get(cookieId);
  }

  override upsert(profile: Profile): Entry {
    if (profile.cookieId !== GUEST) return super.upsert(profile);
    const { postings, views } = this;
    const guest = (this.guest = this.guestPacker.pack(profile));
    const { data } = guest;
    guest.slot = this.entries.push(guest) - 1;
    const [sibling] = this.withLogin(guest.login ?? '');
    guest.person = sibling?.person ?? NaN;
    this.signatures.sign(guest);
    for (let view = 0, at = 2 * views.length; view < views.length; view++) {
      for (; at < data[view]; at++) {
        if (postings.holders(postings.find(data[at])) >= POSTING_CAP) continue;
        postings.add(data[at], guest.slot, views[view].common === undefined);
        this.guestKeys.push(data[at]);
      }
    }
    return guest;
  }

  override remove(cookieId: string): void {
    if (cookieId !== GUEST) return super.remove(cookieId);
    if (this.guest === undefined) return;
    for (const key of this.guestKeys) this.postings.remove(key, this.guest.slot);
    this.entries.pop();
    this.earlierNorms.forEach(({ weighedIn, norms }, entry) => {
      entry.weighedIn = weighedIn;
      entry.data.set(norms, this.views.length);
    });
    this.earlierNorms.clear();
    [this.guest, this.guestKeys] = [undefined, []];
  }

  override weigh(entry: Entry): void {
    if (this.guest !== undefined && !this.earlierNorms.has(entry)) {
      const { length } = this.views;
      this.earlierNorms.set(entry, {
        weighedIn: entry.weighedIn,
        norms: entry.data.slice(length, 2 * length),
      });
    }
    super.weigh(entry);
  }
}
