import { firstTravellerIdFrom, travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { MembershipChange } from '../linking/decisions.js';

/** The ids that lead to a cookie after its latest change: those made from its own, and one that it has inherited. */
export function formerIdsOf({
  cookieId,
  travellerId,
  change,
  previousTravellerId,
}: Omit<MembershipChange, 'since'>): { own: string[]; inherited: string[] } {
  const isFounder = firstTravellerIdFrom(cookieId) === travellerId;
  const own = isFounder ? [] : travellerIdsFrom(cookieId).filter((id) => id !== travellerId);
  // The cookie that the id was made from may have expired.
  const isHeir = change === 'merged' && previousTravellerId && !own.includes(previousTravellerId);
  return { own, inherited: isHeir ? [previousTravellerId] : [] };
}

/**
 * Which cookies lead on from a traveller id that was merged away. An id is made from a cookie's, so each cookie's
 * latest membership is enough to find it again, after any number of merges and after a restart.
 */
export class FormerIds {
  private readonly idsByCookie = new Map<string, string[]>();
  private readonly cookiesById = new Map<string, string[]>();

  note(change: Omit<MembershipChange, 'since'>): void {
    const { cookieId } = change;
    this.drop(cookieId);
    const { own, inherited } = formerIdsOf(change);
    if (own.length + inherited.length > 0) this.idsByCookie.set(cookieId, [...own, ...inherited]);
    for (const id of own) this.cookiesById.set(id, [cookieId, ...this.heirsOf(id)]);
    for (const id of inherited) this.cookiesById.set(id, [...this.heirsOf(id), cookieId]);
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
