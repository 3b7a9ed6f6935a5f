// A traveller's id is the own id of its oldest cookie, so one group has one id whatever happened before. A cookie's own
// id is the hash of its cookie id, unless an exception says otherwise.
import { hash, randomUUID } from 'node:crypto';
import { Floats, Ints, RowSet } from '../../support/flat/columns.js';
import { IntLists } from '../../support/flat/int-lists.js';
import { Names } from '../../support/flat/names.js';
import { hashText } from '../../support/hash.js';
import { LargeSet } from '../../support/large-set.js';
import type { Cookie, Cookies, Group } from '../cookies.js';
import type { Membership, MembershipChange } from '../decisions.js';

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

/** 52 bits that stand for an id. */
function digestOf(id: string): number {
  const half = id.length >> 1;
  return (hashText(id.slice(0, half)) >>> 0) * 2 ** 20 + (hashText(id.slice(half)) >>> 12) + 1;
}

/** Which traveller each cookie belongs to. A traveller is the number of its id, and 0 is none. */
export class Travellers {
  private readonly ids = new Names();
  private readonly byCookie = new Ints();
  private readonly members = new IntLists();
  private readonly sinces = new Floats();
  /** By cookie, the own id that is not its hash, and the same the other way round. */
  private readonly exceptions = new Ints();
  private readonly excepted = new Ints();
  /** By cookie, the digest of the id that its latest change names as the one before, or 0. */
  private readonly previous = new Floats();
  /** The digests of ids that were made from cookies just erased. Nobody keeps one. */
  private retired = new LargeSet<number>();
  /** The cookies whose stored membership names a retired id. */
  private readonly toRestate = new RowSet();
  /** The travellers whose id may be the own id of none of their cookies. */
  private readonly unowned = new RowSet();
  private readonly old = new RowSet();
  private isStarting = true;

  constructor(private readonly cookies: Cookies) {}

  /** Takes in a membership that was published before. */
  recall(
    cookie: Cookie,
    { travellerId, since, previousTravellerId, exception, isOld }: PublishedMembership,
  ): void {
    if (previousTravellerId !== undefined) this.previous.set(cookie, digestOf(previousTravellerId));
    if (exception !== undefined) this.except(cookie, exception);
    if (isOld) this.old.add(cookie);
    this.unowned.add(this.move(cookie, travellerId, since));
  }

  of(cookie: Cookie): number {
    return this.byCookie.get(cookie);
  }

  find(travellerId: string): number {
    return this.ids.find(travellerId);
  }

  sizeOf(traveller: number): number {
    return this.members.length(traveller);
  }

  /** Oldest first, once it has been regrouped. */
  cookiesOf(traveller: number): Cookie[] {
    return this.members.of(traveller);
  }

  membership(cookie: Cookie, cookieId: string): Membership | undefined {
    const traveller = this.of(cookie);
    if (traveller === 0) return undefined;
    return { cookieId, travellerId: this.ids.text(traveller), since: this.sinces.get(traveller) };
  }

  remove(cookie: Cookie): boolean {
    if (this.of(cookie) === 0) return false;
    this.unowned.add(this.of(cookie));
    this.move(cookie, undefined, 0);
    this.previous.set(cookie, 0);
    this.except(cookie, undefined);
    return true;
  }

  /** Retires the ids that were made from an erased cookie's. Returns the cookies to regroup for a new one. */
  retire(cookieId: string): Cookie[] {
    return travellerIdsFrom(cookieId).flatMap((id) => {
      this.retired.add(digestOf(id));
      const owner = this.exceptedFor(id);
      if (owner !== 0) {
        this.except(owner, undefined);
        this.toRestate.add(owner);
      }
      return this.cookiesOf(this.find(id));
    });
  }

  /**
   * Call it between removing and regrouping. An id whose cookie has left, or that release 0.1 gave out, becomes the own
   * id of its traveller's oldest cookie. That needs no record yet: it can be worked out again until that cookie moves.
   */
  passOn(): void {
    const heirs = new Map<string, Cookie>();
    for (const traveller of this.unowned.take()) {
      const byAge = this.cookiesOf(traveller).sort(this.cookies.byAge);
      if (byAge.length === 0) continue;
      const id = this.ids.text(traveller);
      const isOld = this.old.has(byAge[0]);
      const isOwned = (isOld ? byAge.slice(0, 1) : byAge).some((cookie) => this.ownIdOf(cookie) === id);
      if (isOwned || this.retired.has(digestOf(id))) continue;
      if (isOld) this.except(byAge[0], id);
      else heirs.set(id, byAge[0]);
    }
    // After a crash in the middle of a split, the id's owner may be in another traveller already.
    if (this.isStarting && heirs.size > 0)
      for (const cookie of this.cookies.all()) if (this.of(cookie) !== 0) heirs.delete(this.ownIdOf(cookie));
    heirs.forEach((cookie, id) => this.except(cookie, id));
    this.old.take();
    this.isStarting = false;
  }

  /** Gives new groups their ids. A traveller has merged into the group that has its oldest cookie. */
  regroup(groups: readonly Group[], changes: MembershipChange[]): void {
    const oldest = new Map<number, Cookie>();
    for (const group of groups) {
      for (const cookie of group) {
        const rival = oldest.get(this.of(cookie));
        if (rival === undefined || this.cookies.byAge(cookie, rival) < 0) oldest.set(this.of(cookie), cookie);
      }
    }
    for (const group of groups) {
      const travellerId = this.claimId(group[0]);
      let traveller = this.find(travellerId);
      for (const cookie of group) {
        const before = this.of(cookie);
        if (before !== 0 && before === traveller) continue;
        const previousTravellerId = this.ids.textIfAny(before);
        if (previousTravellerId !== undefined) this.previous.set(cookie, digestOf(previousTravellerId));
        traveller = this.move(cookie, travellerId, this.cookies.firstSeen(group[0]));
        const change =
          before === 0 ? 'created' : group.includes(oldest.get(before) ?? 0) ? 'merged' : 'split';
        changes.push(this.stated(cookie, change, previousTravellerId));
      }
      if (this.sizeOf(traveller) === group.length) this.members.set(traveller, group);
    }
  }

  /**
   * Call it after regrouping. Where a cookie's stored membership names a retired id, this states the membership again
   * without it, so that compaction leaves no trace of that id.
   */
  restate(changes: MembershipChange[]): void {
    if (this.retired.size > 0) {
      for (const cookie of this.cookies.all())
        if (this.retired.has(this.previous.get(cookie))) this.toRestate.add(cookie);
      this.retired = new LargeSet();
    }
    for (const cookie of this.toRestate.take()) {
      if (this.of(cookie) === 0) continue;
      this.previous.set(cookie, 0);
      changes.push(this.stated(cookie, 'created'));
    }
  }

  private stated(
    cookie: Cookie,
    change: MembershipChange['change'],
    previousTravellerId?: string,
  ): MembershipChange {
    const { cookieId, travellerId, since } = this.membership(cookie, this.cookies.idOf(cookie)) as Membership;
    const stated: MembershipChange = { cookieId, travellerId, since, change, previousTravellerId };
    if (this.exceptions.get(cookie) !== 0) stated.exception = this.ownIdOf(cookie);
    return stated;
  }

  private ownIdOf(cookie: Cookie): string {
    return this.ids.textIfAny(this.exceptions.get(cookie)) ?? firstTravellerIdFrom(this.cookies.idOf(cookie));
  }

  private exceptedFor(id: string): Cookie {
    return this.excepted.get(this.find(id));
  }

  /** A cookie whose hash has passed to another, as when it expired and came back, gets an exception of its own. */
  private claimId(cookie: Cookie): string {
    let id = this.ownIdOf(cookie);
    if ((this.exceptedFor(id) || cookie) === cookie) return id;
    for (let attempt = 1; this.exceptedFor(id) !== 0; attempt++)
      id = idFrom(attempt < IDS_FROM_A_COOKIE ? this.cookies.idOf(cookie) : randomUUID(), attempt);
    this.except(cookie, id);
    return id;
  }

  private except(cookie: Cookie, id: string | undefined): void {
    const owner = id === undefined ? 0 : this.exceptedFor(id);
    if (owner !== 0) this.except(owner, undefined);
    this.excepted.set(this.exceptions.get(cookie), 0);
    const exception = this.ids.assign(this.exceptions, cookie, id);
    if (exception !== 0) this.excepted.set(exception, cookie);
  }

  /** `since` counts if the traveller is new. */
  private move(cookie: Cookie, id: string | undefined, since: number): number {
    this.members.drop(this.of(cookie), cookie);
    const traveller = this.ids.assign(this.byCookie, cookie, id);
    if (traveller !== 0 && this.members.push(traveller, cookie) === 1) this.sinces.set(traveller, since);
    return traveller;
  }
}
