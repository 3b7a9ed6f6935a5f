import { hashText } from '../support/hash.js';
import { firstTravellerIdFrom, travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { MembershipChange } from '../linking/decisions.js';
import { Lists } from '../support/lists.js';

/** The ids that lead to a cookie after its latest change: those made from its own, and any that it has inherited. */
function formerIdsOf({
  cookieId,
  travellerId,
  change,
  previousTravellerId,
  exception,
}: Omit<MembershipChange, 'since'>): { own: string[]; inherited: string[] } {
  const isFounder = firstTravellerIdFrom(cookieId) === travellerId;
  const own = isFounder ? [] : travellerIdsFrom(cookieId).filter((id) => id !== travellerId);
  // The cookie that the id was made from may have expired.
  const inherited = new Set([exception, change === 'merged' ? previousTravellerId : undefined]);
  return {
    own,
    inherited: [...inherited]
      .filter((id) => id !== undefined)
      .filter((id) => id !== travellerId && !own.includes(id)),
  };
}

/**
 * Which cookies lead on from a traveller id that was merged away. An id is made from a cookie's, so each cookie's
 * latest membership is enough to find it again, after any number of merges and after a restart.
 */
export class FormerIds {
  /** The cookies whose own ids lead to them. Those ids are worked out again when needed, and only a hash of each is kept. */
  private readonly owners = new Set<string>();
  private readonly ownersByHash = new Lists<number, string>();
  private readonly inheritances = new Lists<string, string>();
  private readonly inheritors = new Lists<string, string>();

  note(change: Omit<MembershipChange, 'since'>): void {
    const { cookieId } = change;
    this.drop(cookieId);
    const { own, inherited } = formerIdsOf(change);
    if (own.length > 0) this.owners.add(cookieId);
    for (const id of own) this.ownersByHash.put(hashText(id), cookieId);
    for (const id of inherited) {
      this.inheritances.put(cookieId, id);
      this.inheritors.put(id, cookieId);
    }
  }

  drop(cookieId: string): void {
    if (this.owners.delete(cookieId))
      for (const id of travellerIdsFrom(cookieId)) this.ownersByHash.drop(hashText(id), cookieId);
    for (const id of this.inheritances.of(cookieId)) {
      this.inheritances.drop(cookieId, id);
      this.inheritors.drop(id, cookieId);
    }
  }

  /** The cookie that the id was made from comes first. */
  heirsOf(travellerId: string): readonly string[] {
    const owners = this.ownersByHash.of(hashText(travellerId));
    const isOwner = (cookieId: string): boolean => travellerIdsFrom(cookieId).includes(travellerId);
    return [...owners.filter(isOwner), ...this.inheritors.of(travellerId)];
  }
}
