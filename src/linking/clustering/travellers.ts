import { hash, randomUUID } from 'node:crypto';
import type { Membership, MembershipChange } from '../decisions.js';
import type { Group } from './grouping.js';

interface Traveller {
  id: string;
  since: number;
  cookieIds: string[];
}

/** A membership with the id that its latest record names as the one before. */
export type PublishedMembership = Membership & Pick<MembershipChange, 'previousTravellerId'>;

/** A cookie's first id may be taken by a traveller that it has left. It has this many, so that all can be found. */
const IDS_FROM_A_COOKIE = 4;

function idFrom(seed: string, attempt: number): string {
  return `t_${hash('sha256', `${attempt} ${seed}`).slice(0, 24)}`;
}

/** The id that a traveller gets from its oldest cookie, unless it is taken. */
export function firstTravellerIdFrom(cookieId: string): string {
  return idFrom(cookieId, 0);
}

/** Every traveller id that can be made from a cookie's id. */
export function travellerIdsFrom(cookieId: string): string[] {
  return Array.from({ length: IDS_FROM_A_COOKIE }, (_, attempt) => idFrom(cookieId, attempt));
}

/** Which traveller each cookie belongs to, and the rules by which ids pass on. */
export class Travellers {
  private readonly byId = new Map<string, Traveller>();
  private readonly byCookie = new Map<string, Traveller>();
  /** By cookie, the id that its latest change names as the one before. */
  private readonly previous = new Map<string, string>();
  /** Ids that were made from cookies just erased. No group inherits one. */
  private readonly retired = new Set<string>();

  constructor(memberships: Iterable<PublishedMembership>) {
    for (const membership of memberships) this.recall(membership);
  }

  /** Takes in the membership of a cookie that has none here yet. */
  recall({ cookieId, travellerId, since, previousTravellerId }: PublishedMembership): void {
    if (previousTravellerId !== undefined) this.previous.set(cookieId, previousTravellerId);
    const traveller = this.byId.get(travellerId) ?? { id: travellerId, since, cookieIds: [] };
    traveller.cookieIds.push(cookieId);
    this.byId.set(travellerId, traveller);
    this.byCookie.set(cookieId, traveller);
  }

  membership(cookieId: string): Membership | undefined {
    const traveller = this.byCookie.get(cookieId);
    return traveller && { cookieId, travellerId: traveller.id, since: traveller.since };
  }

  members(travellerId: string): string[] {
    return [...(this.byId.get(travellerId)?.cookieIds ?? [])];
  }

  /** The cookie's traveller's cookies, itself included. */
  companions(cookieId: string): readonly string[] {
    return this.byCookie.get(cookieId)?.cookieIds ?? [];
  }

  remove(cookieId: string): boolean {
    const traveller = this.byCookie.get(cookieId);
    if (traveller === undefined) return false;
    this.byCookie.delete(cookieId);
    this.previous.delete(cookieId);
    traveller.cookieIds = traveller.cookieIds.filter((id) => id !== cookieId);
    if (traveller.cookieIds.length === 0) this.byId.delete(traveller.id);
    return true;
  }

  /** Retires the ids that were made from an erased cookie's. Returns the cookies to regroup for a new one. */
  retire(cookieId: string): string[] {
    return this.retireIds(travellerIdsFrom(cookieId));
  }

  retireIds(ids: readonly string[]): string[] {
    for (const id of ids) this.retired.add(id);
    return ids.flatMap((id) => this.members(id));
  }

  /**
   * Call it after regrouping. Where a cookie's latest change names a retired id as the one before, this states
   * the membership again without it, so that compaction leaves no trace of that id.
   */
  restate(): MembershipChange[] {
    const changes: MembershipChange[] = [];
    for (const [cookieId, id] of this.retired.size > 0 ? this.previous : []) {
      if (!this.retired.has(id)) continue;
      this.previous.delete(cookieId);
      changes.push({ ...(this.membership(cookieId) as Membership), change: 'created' });
    }
    this.retired.clear();
    return changes;
  }

  /**
   * Gives ids to new groups, which must cover every traveller that they touch. In a split, the id stays
   * with the oldest cookie. In a merge, the oldest id survives.
   */
  regroup(groups: Group[]): MembershipChange[] {
    const heirs = new Map<Traveller, { group: Group; firstSeen: number; cookieId: string }>();
    for (const group of groups) {
      for (const { id: cookieId, firstSeen } of group) {
        const traveller = this.byCookie.get(cookieId);
        const heir = traveller && heirs.get(traveller);
        const older =
          !heir || firstSeen < heir.firstSeen || (firstSeen === heir.firstSeen && cookieId < heir.cookieId);
        if (traveller && older) heirs.set(traveller, { group, firstSeen, cookieId });
      }
    }
    const inherited = new Map<Group, Traveller>();
    for (const [traveller, { group }] of heirs) {
      const rival = inherited.get(group);
      const older =
        !rival ||
        traveller.since < rival.since ||
        (traveller.since === rival.since && traveller.id < rival.id);
      if (older && !this.retired.has(traveller.id)) inherited.set(group, traveller);
    }

    const changes: MembershipChange[] = [];
    for (const group of groups) {
      const traveller = inherited.get(group) ?? this.found(group);
      traveller.cookieIds = group.map(({ id }) => id);
      for (const cookieId of traveller.cookieIds) {
        const previous = this.byCookie.get(cookieId);
        if (previous === traveller) continue;
        this.byCookie.set(cookieId, traveller);
        if (previous) this.previous.set(cookieId, previous.id);
        const change = !previous ? 'created' : heirs.get(previous)?.group === group ? 'merged' : 'split';
        const { id: travellerId, since } = traveller;
        changes.push({ cookieId, travellerId, since, change, previousTravellerId: previous?.id });
      }
    }
    for (const [traveller, { group }] of heirs)
      if (inherited.get(group) !== traveller) this.byId.delete(traveller.id);
    return changes;
  }

  /** The id follows from the oldest cookie, so separate runs agree, and an undone merge restores the old id. */
  private found([founder]: Group): Traveller {
    for (let attempt = 0; ; attempt++) {
      const id = idFrom(attempt < IDS_FROM_A_COOKIE ? founder.id : randomUUID(), attempt);
      if (this.byId.has(id)) continue;
      const traveller = { id, since: founder.firstSeen, cookieIds: [] };
      this.byId.set(id, traveller);
      return traveller;
    }
  }
}
