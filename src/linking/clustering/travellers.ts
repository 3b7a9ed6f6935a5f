import { createHash } from 'node:crypto';
import type { Membership, MembershipChange } from '../decisions.js';
import type { Group } from './grouping.js';

interface Traveller {
  id: string;
  since: number;
  cookieIds: string[];
}

/** Which traveller each cookie belongs to, and the rules by which ids pass on. */
export class Travellers {
  private readonly byId = new Map<string, Traveller>();
  private readonly byCookie = new Map<string, Traveller>();

  constructor(memberships: Iterable<Membership>) {
    for (const { cookieId, travellerId, since } of memberships) {
      const traveller = this.byId.get(travellerId) ?? { id: travellerId, since, cookieIds: [] };
      traveller.cookieIds.push(cookieId);
      this.byId.set(travellerId, traveller);
      this.byCookie.set(cookieId, traveller);
    }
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
    traveller.cookieIds = traveller.cookieIds.filter((id) => id !== cookieId);
    if (traveller.cookieIds.length === 0) this.byId.delete(traveller.id);
    return true;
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
      if (older) inherited.set(group, traveller);
    }

    const changes: MembershipChange[] = [];
    for (const group of groups) {
      const traveller = inherited.get(group) ?? this.found(group);
      traveller.cookieIds = group.map(({ id }) => id);
      for (const cookieId of traveller.cookieIds) {
        const previous = this.byCookie.get(cookieId);
        if (previous === traveller) continue;
        this.byCookie.set(cookieId, traveller);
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
      const id = `t_${createHash('sha256').update(`${attempt} ${founder.id}`).digest('hex').slice(0, 24)}`;
      if (this.byId.has(id)) continue;
      const traveller = { id, since: founder.firstSeen, cookieIds: [] };
      this.byId.set(id, traveller);
      return traveller;
    }
  }
}
