import type { PublishedMembership } from '../linking/clustering/travellers.js';
import type { MembershipChange } from '../linking/decisions.js';
import { Lists } from '../support/lists.js';
import { FormerIds } from './former-ids.js';

export type LatestMembership = PublishedMembership & Pick<MembershipChange, 'change'>;

/** The traveller ids that have been given out: each cookie's latest membership. A new linker starts from these. */
export class Memberships {
  /** How many travellers there are of each size. */
  readonly sizes: number[] = [];
  private readonly byCookie = new Map<string, LatestMembership>();
  private readonly byTraveller = new Lists<string, string>();
  private readonly formerIds = new FormerIds();

  get size(): number {
    return this.byCookie.size;
  }

  has(cookieId: string): boolean {
    return this.byCookie.has(cookieId);
  }

  get(cookieId: string): LatestMembership | undefined {
    return this.byCookie.get(cookieId);
  }

  cookieIds(): IterableIterator<string> {
    return this.byCookie.keys();
  }

  values(): IterableIterator<LatestMembership> {
    return this.byCookie.values();
  }

  members(travellerId: string): readonly string[] {
    return this.byTraveller.of(travellerId);
  }

  /** The cookies that had a traveller id which was merged away. */
  heirsOf(travellerId: string): readonly string[] {
    return this.formerIds.heirsOf(travellerId);
  }

  set({ since, change, previousTravellerId, exception, isOld, ...ids }: LatestMembership): void {
    // The copies of the ids that are held already, so that no others stay in memory too.
    const cookieId = this.get(ids.cookieId)?.cookieId ?? ids.cookieId;
    const travellerId = this.get(this.members(ids.travellerId)[0])?.travellerId ?? ids.travellerId;
    const latest = { cookieId, travellerId, since, change, previousTravellerId, exception, isOld };
    this.leave(cookieId);
    this.byCookie.set(cookieId, latest);
    this.formerIds.note(latest);
    this.resize(this.byTraveller.put(travellerId, cookieId), +1);
  }

  delete(cookieId: string): void {
    this.leave(cookieId);
    this.byCookie.delete(cookieId);
    this.formerIds.drop(cookieId);
  }

  private leave(cookieId: string): void {
    const before = this.get(cookieId);
    if (before) this.resize(this.byTraveller.drop(before.travellerId, cookieId), -1);
  }

  private resize(size: number, by: number): void {
    this.sizes[size - by] = (this.sizes[size - by] ?? 0) - 1;
    this.sizes[size] = (this.sizes[size] ?? 0) + 1;
  }
}
