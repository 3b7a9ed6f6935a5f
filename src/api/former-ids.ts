import { travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { MembershipChange } from '../linking/decisions.js';

/**
 * Which cookies lead on from a traveller id that was merged away. An id is made from a cookie's, so each cookie's
 * latest membership is enough to find it again, after any number of merges and after a restart.
 */
export class FormerIds {
  private readonly idsByCookie = new Map<string, string[]>();
  private readonly cookiesById = new Map<string, string[]>();

  note({ cookieId, travellerId, change, previousTravellerId }: Omit<MembershipChange, 'since'>): void {
    this.drop(cookieId);
    const own = travellerIdsFrom(cookieId);
    const ids = own[0] === travellerId ? [] : own.filter((id) => id !== travellerId);
    // The cookie that the id was made from may have expired.
    if (change === 'merged' && previousTravellerId && !ids.includes(previousTravellerId))
      ids.push(previousTravellerId);
    if (ids.length > 0) this.idsByCookie.set(cookieId, ids);
    for (const id of ids) {
      const others = this.heirsOf(id);
      this.cookiesById.set(id, own.includes(id) ? [cookieId, ...others] : [...others, cookieId]);
    }
  }

  drop(cookieId: string): void {
    for (const id of this.idsByCookie.get(cookieId) ?? []) {
      const others = this.heirsOf(id).filter((other) => other !== cookieId);
      if (others.length > 0) this.cookiesById.set(id, others);
      else this.cookiesById.delete(id);
    }
    this.idsByCookie.delete(cookieId);
  }

  /** The cookie that the id was made from comes first. */
  heirsOf(travellerId: string): readonly string[] {
    return this.cookiesById.get(travellerId) ?? [];
  }
}
