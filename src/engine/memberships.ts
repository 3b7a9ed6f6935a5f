import { firstTravellerIdFrom, type PublishedMembership } from '../linking/clustering/travellers.js';
import { CHANGES, type MembershipChange } from '../linking/decisions.js';
import { Floats, Ints } from '../support/flat/columns.js';
import { IntLists } from '../support/flat/int-lists.js';
import { Names } from '../support/flat/names.js';

export type LatestMembership = PublishedMembership & Pick<MembershipChange, 'change'>;

/** Added to a change's place among `CHANGES`. */
const OLD = 4;

/** The traveller ids that have been given out: each cookie's latest membership. A new linker starts from these. */
export class Memberships {
  size: number = 0;
  /** How many travellers there are of each size. */
  readonly sizes: number[] = [];
  // By cookie.
  private readonly travellers = new Ints();
  private readonly previous = new Ints();
  private readonly exceptions = new Ints();
  /** The id that is made from its own, unless that is its traveller's. */
  private readonly yielded = new Ints();
  private readonly changes = new Ints();
  private readonly sinces = new Floats();
  // By id.
  private readonly cookiesById = new IntLists();
  private readonly heirs = new IntLists();

  /** Others may number their cookies and traveller ids with the same names. */
  constructor(
    private readonly cookies: Names = new Names(),
    private readonly ids: Names = new Names(),
  ) {}

  has(cookieId: string): boolean {
    return this.travellers.get(this.cookies.find(cookieId)) !== 0;
  }

  get(cookieId: string): LatestMembership | undefined {
    const cookie = this.cookies.find(cookieId);
    return this.travellers.get(cookie) === 0 ? undefined : this.read(cookie, cookieId);
  }

  *cookieIds(): Generator<string> {
    for (let cookie = 1; cookie < this.cookies.end; cookie++)
      if (this.travellers.get(cookie) !== 0) yield this.cookies.text(cookie);
  }

  *values(): Generator<LatestMembership> {
    for (let cookie = 1; cookie < this.cookies.end; cookie++)
      if (this.travellers.get(cookie) !== 0) yield this.read(cookie, this.cookies.text(cookie));
  }

  members(travellerId: string): readonly string[] {
    return this.cookiesById.of(this.ids.find(travellerId)).map((cookie) => this.cookies.text(cookie));
  }

  /**
   * The cookies that lead on from a traveller id that was merged away, first the one that it was made from. Each
   * cookie's latest membership is enough to find that again, after any number of merges and after a restart.
   */
  heirsOf(travellerId: string): readonly string[] {
    const id = this.ids.find(travellerId);
    const isOwner = (cookie: number): number => Number(this.yielded.get(cookie) === id);
    const heirs = this.heirs.of(id).sort((a, b) => isOwner(b) - isOwner(a));
    return heirs.map((cookie) => this.cookies.text(cookie));
  }

  set({
    cookieId,
    travellerId,
    since,
    change,
    previousTravellerId,
    exception,
    isOld,
  }: LatestMembership): void {
    const { ids } = this;
    const cookie = this.cookies.hold(cookieId);
    this.leave(cookie);
    const own = firstTravellerIdFrom(cookieId);
    const traveller = ids.assign(this.travellers, cookie, travellerId);
    ids.assign(this.previous, cookie, previousTravellerId);
    ids.assign(this.exceptions, cookie, exception);
    ids.assign(this.yielded, cookie, own === travellerId ? undefined : own);
    this.changes.set(cookie, CHANGES.indexOf(change) + (isOld ? OLD : 0));
    this.sinces.set(cookie, since);
    for (const id of this.formerIdsOf(cookie)) this.heirs.push(id, cookie);
    this.resize(this.cookiesById.push(traveller, cookie), +1);
  }

  delete(cookieId: string): void {
    const cookie = this.cookies.find(cookieId);
    this.leave(cookie);
    for (const column of [this.travellers, this.previous, this.exceptions, this.yielded])
      this.ids.assign(column, cookie, undefined);
  }

  private read(cookie: number, cookieId: string): LatestMembership {
    const { ids } = this;
    return {
      cookieId,
      travellerId: ids.text(this.travellers.get(cookie)),
      since: this.sinces.get(cookie),
      change: CHANGES[this.changes.get(cookie) % OLD],
      previousTravellerId: ids.textIfAny(this.previous.get(cookie)),
      exception: ids.textIfAny(this.exceptions.get(cookie)),
      isOld: this.changes.get(cookie) >= OLD || undefined,
    };
  }

  /** Its own id, and any that it has inherited, since the cookie that such an id was made from may have expired. */
  private formerIdsOf(cookie: number): number[] {
    const merged = CHANGES[this.changes.get(cookie) % OLD] === 'merged' ? this.previous.get(cookie) : 0;
    return [this.yielded.get(cookie), this.exceptions.get(cookie), merged].filter(
      (id, at, all) => id !== 0 && id !== this.travellers.get(cookie) && all.indexOf(id) === at,
    );
  }

  private leave(cookie: number): void {
    const traveller = this.travellers.get(cookie);
    if (traveller === 0) return;
    for (const id of this.formerIdsOf(cookie)) this.heirs.drop(id, cookie);
    this.resize(this.cookiesById.drop(traveller, cookie), -1);
    this.cookies.release(cookie);
  }

  private resize(size: number, by: number): void {
    this.size += by;
    this.sizes[size - by] = (this.sizes[size - by] ?? 0) - 1;
    this.sizes[size] = (this.sizes[size] ?? 0) + 1;
  }
}
