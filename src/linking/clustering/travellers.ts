// A traveller's id is the own id of its oldest cookie, so one group has one id whatever happened before. A cookie's own
// id is the hash of its cookie id, unless an exception says otherwise.
import { hash, randomUUID } from 'node:crypto';
import type { Membership, MembershipChange } from '../decisions.js';

interface Traveller {
  id: string;
  since: number;
  cookieIds: string[];
}

/** A traveller's cookies, oldest first. */
type Group = readonly { id: string; firstSeen: number }[];

/** A membership as it is stored. One of release 0.1 is `isOld`: its id may be any, and must stay. */
export type PublishedMembership = Membership &
  Pick<MembershipChange, 'previousTravellerId' | 'exception'> & { isOld?: boolean };

/** A cookie's hash may have passed to another cookie. It has this many, so that an erasure can find them all. */
const IDS_FROM_A_COOKIE = 4;

function idFrom(seed: string, attempt: number): string {
  return `t_${hash('sha256', `${attempt} ${seed}`).slice(0, 24)}`;
}

/** A cookie's own id, unless it has an exception. */
export function firstTravellerIdFrom(cookieId: string): string {
  return idFrom(cookieId, 0);
}

/** Every traveller id that can be made from a cookie's id. */
export function travellerIdsFrom(cookieId: string): string[] {
  return Array.from({ length: IDS_FROM_A_COOKIE }, (_, attempt) => idFrom(cookieId, attempt));
}

/** Which traveller each cookie belongs to. */
export class Travellers {
  private readonly byId = new Map<string, Traveller>();
  private readonly byCookie = new Map<string, Traveller>();
  /** By cookie, the own id that is not its hash, and the same the other way round. */
  private readonly exceptions = new Map<string, string>();
  private readonly excepted = new Map<string, string>();
  /** By cookie, the id that its latest change names as the one before. */
  private readonly previous = new Map<string, string>();
  /** Ids that were made from cookies just erased. Nobody keeps one. */
  private readonly retired = new Set<string>();
  /** The cookies whose stored membership names a retired id. */
  private readonly toRestate = new Set<string>();
  /** The travellers whose id may be the own id of none of their cookies. */
  private readonly unowned = new Set<Traveller>();
  private readonly old = new Set<string>();
  private isStarting = true;

  constructor(memberships: Iterable<PublishedMembership>) {
    for (const { cookieId, travellerId, since, previousTravellerId, exception, isOld } of memberships) {
      if (previousTravellerId !== undefined) this.previous.set(cookieId, previousTravellerId);
      if (exception !== undefined) this.except(cookieId, exception);
      if (isOld) this.old.add(cookieId);
      this.unowned.add(this.join(cookieId, travellerId, since));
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
    this.leave(cookieId);
    this.previous.delete(cookieId);
    this.except(cookieId, undefined);
    this.unowned.add(traveller);
    return true;
  }

  /** Retires the ids that were made from an erased cookie's. Returns the cookies to regroup for a new one. */
  retire(cookieId: string): string[] {
    const ids = travellerIdsFrom(cookieId);
    for (const id of ids) {
      this.retired.add(id);
      const owner = this.excepted.get(id);
      if (owner === undefined) continue;
      this.except(owner, undefined);
      this.toRestate.add(owner);
    }
    return ids.flatMap((id) => this.members(id));
  }

  /**
   * Call it between removing and regrouping. An id whose cookie has left, or that release 0.1 gave out, becomes the own
   * id of its traveller's oldest cookie. That needs no record yet: it can be worked out again until that cookie moves.
   */
  passOn(byAge: (cookieId: string, otherCookieId: string) => number): void {
    let ownIds: Set<string> | undefined;
    // After a crash in the middle of a split, the id's owner may be in another traveller already.
    const isOwnedElsewhere = (id: string): boolean =>
      this.isStarting &&
      (ownIds ??= new Set(Array.from(this.byCookie.keys(), (one) => this.ownIdOf(one)))).has(id);
    for (const { id, cookieIds } of this.unowned) {
      if (cookieIds.length === 0 || this.retired.has(id)) continue;
      const byAges = cookieIds.toSorted(byAge);
      const owners = this.old.has(byAges[0]) ? byAges.slice(0, 1) : byAges;
      if (owners.some((cookieId) => this.ownIdOf(cookieId) === id)) continue;
      if (this.old.has(byAges[0]) || !isOwnedElsewhere(id)) this.except(byAges[0], id);
    }
    this.unowned.clear();
    this.old.clear();
    this.isStarting = false;
  }

  /** Gives new groups their ids. A traveller has merged into the group that has its oldest cookie. */
  regroup(groups: readonly Group[]): MembershipChange[] {
    const oldest = new Map<Traveller | undefined, { group: Group; cookie: Group[number] }>();
    for (const group of groups) {
      for (const cookie of group) {
        const traveller = this.byCookie.get(cookie.id);
        const rival = oldest.get(traveller)?.cookie;
        if (!rival || (cookie.firstSeen - rival.firstSeen || (cookie.id < rival.id ? -1 : 1)) < 0)
          oldest.set(traveller, { group, cookie });
      }
    }
    const changes: MembershipChange[] = [];
    for (const group of groups) {
      const travellerId = this.claimId(group[0].id);
      for (const { id: cookieId } of group) {
        const before = this.byCookie.get(cookieId);
        if (before?.id === travellerId) continue;
        if (before) this.previous.set(cookieId, before.id);
        this.leave(cookieId);
        this.join(cookieId, travellerId, group[0].firstSeen);
        const change = !before ? 'created' : oldest.get(before)?.group === group ? 'merged' : 'split';
        changes.push({ ...this.stated(cookieId), change, previousTravellerId: before?.id });
      }
      const traveller = this.byId.get(travellerId) as Traveller;
      if (traveller.cookieIds.length === group.length) traveller.cookieIds = group.map(({ id }) => id);
    }
    return changes;
  }

  /**
   * Call it after regrouping. Where a cookie's stored membership names a retired id, this states the membership again
   * without it, so that compaction leaves no trace of that id.
   */
  restate(): MembershipChange[] {
    for (const [cookieId, id] of this.retired.size > 0 ? this.previous : [])
      if (this.retired.has(id)) this.toRestate.add(cookieId);
    const cookieIds = [...this.toRestate].filter((cookieId) => this.byCookie.has(cookieId));
    for (const cookieId of cookieIds) this.previous.delete(cookieId);
    this.retired.clear();
    this.toRestate.clear();
    return cookieIds.map((cookieId) => ({ ...this.stated(cookieId), change: 'created' }));
  }

  private stated(cookieId: string): Omit<MembershipChange, 'change'> {
    const exception = this.exceptions.get(cookieId);
    return { ...(this.membership(cookieId) as Membership), ...(exception && { exception }) };
  }

  private ownIdOf(cookieId: string): string {
    return this.exceptions.get(cookieId) ?? firstTravellerIdFrom(cookieId);
  }

  /** A cookie whose hash has passed to another, as when it expired and came back, gets an exception of its own. */
  private claimId(cookieId: string): string {
    let id = this.ownIdOf(cookieId);
    if ((this.excepted.get(id) ?? cookieId) === cookieId) return id;
    for (let attempt = 1; this.excepted.has(id); attempt++)
      id = idFrom(attempt < IDS_FROM_A_COOKIE ? cookieId : randomUUID(), attempt);
    this.except(cookieId, id);
    return id;
  }

  private except(cookieId: string, id: string | undefined): void {
    this.excepted.delete(this.exceptions.get(cookieId) ?? '');
    this.exceptions.delete(cookieId);
    if (id === undefined) return;
    this.exceptions.delete(this.excepted.get(id) ?? '');
    this.exceptions.set(cookieId, id);
    this.excepted.set(id, cookieId);
  }

  private join(cookieId: string, id: string, since: number): Traveller {
    const traveller = this.byId.get(id) ?? { id, since, cookieIds: [] };
    traveller.cookieIds = traveller.cookieIds.concat([cookieId]);
    this.byId.set(id, traveller);
    this.byCookie.set(cookieId, traveller);
    return traveller;
  }

  private leave(cookieId: string): void {
    const traveller = this.byCookie.get(cookieId);
    if (traveller === undefined) return;
    this.byCookie.delete(cookieId);
    traveller.cookieIds = traveller.cookieIds.filter((id) => id !== cookieId);
    if (traveller.cookieIds.length === 0) this.byId.delete(traveller.id);
  }
}
