import { Floats, Ints } from '../../support/flat/columns.js';
import type { Names } from '../../support/flat/names.js';
import type { Stamp } from '../matcher/shortlist-record.js';

export type Listing = Pick<Stamp, 'verified' | 'lastSeen'>;

const [UNLISTED, UNVERIFIED, VERIFIED] = [0, 1, 2];

/** The cookies of the whole pool that have a shortlist, with what events say of that. The lists are in the linker. */
export class Listed {
  private readonly states = new Ints();
  private readonly lastSeens = new Floats();

  constructor(private readonly cookies: Names) {}

  has(cookieId: string): boolean {
    return this.states.get(this.cookies.find(cookieId)) !== UNLISTED;
  }

  get(cookieId: string): Listing | undefined {
    const cookie = this.cookies.find(cookieId);
    const [state, lastSeen] = [this.states.get(cookie), this.lastSeens.get(cookie)];
    if (state === UNLISTED) return undefined;
    return { verified: state === VERIFIED, lastSeen: Number.isNaN(lastSeen) ? undefined : lastSeen };
  }

  set(cookieId: string, listing: Listing | undefined): void {
    const cookie = listing ? this.cookies.hold(cookieId) : this.cookies.find(cookieId);
    if (this.states.get(cookie) !== UNLISTED) this.cookies.release(cookie);
    this.states.set(cookie, listing ? (listing.verified ? VERIFIED : UNVERIFIED) : UNLISTED);
    this.lastSeens.set(cookie, listing?.lastSeen ?? NaN);
  }
}
