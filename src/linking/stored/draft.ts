import type { DistrustKind, Screening } from '../crowds/screen.js';
import type { IdentifierFault } from '../identifiers.js';
import { cookieCodec, type CookieRow } from './cookie-row.js';
import { Rosters } from './rosters.js';
import {
  arrivalsCodec,
  type ArrivalsRow,
  type Holders,
  holdersCodec,
  type Told,
  toldCodec,
  travellerCodec,
  type TravellerRow,
} from './rows.js';
import { type Codec, Sheet, type Tables, type Writes } from './tables.js';

/** The tables that are also read without a draft. */
export const TOLD = 'told';
export const TRAVELLERS = 'travellers';

/** The key of the row that counts the arrivals of all looks together. */
export const ALL_LOOKS = 'all';

/** Counts over the whole pool. They are plain JSON, and are stored with each change of the tables. */
export interface Totals {
  /** Those with a shortlist. */
  cookies: number;
  screening: Screening;
  /** The last number given to a traveller at a change of model. */
  earlier: number;
}

export function noTotals(): Totals {
  const screening = {
    crowdCookies: { knot: 0, burst: 0, account: 0 },
    distrustedLogins: { too_many_cookies: 0, strangers: 0 },
    distrustedIdentifiers: { too_many_cookies: 0, different_logins: 0 },
  };
  return { cookies: 0, screening, earlier: 0 };
}

/** Moves a row from one count to another. */
export function recount<Kind extends string>(
  counts: Record<Kind, number>,
  row: { countedAs?: Kind },
  kind: Kind | undefined,
): void {
  if (row.countedAs !== undefined) counts[row.countedAs]--;
  if (kind !== undefined) counts[kind]++;
  row.countedAs = kind;
}

/** The holders of logins, or of identifiers. */
export class HoldersSheet<Fault extends string> extends Sheet<Holders<Fault>> {
  private readonly rest: Rosters;

  constructor(
    tables: Tables,
    name: string,
    private readonly faults: Record<Fault, number>,
  ) {
    super(tables, name, holdersCodec());
    this.rest = new Rosters(tables, `more-${name}`);
  }

  /** Makes `holders` work for these, which have been loaded. */
  loadHolders(keys: readonly string[]): Promise<void> {
    return this.rest.load(keys, (key) => this.get(key));
  }

  holders(key: string): string[] {
    return this.rest.all(key, this.get(key));
  }

  add(key: string, cookieId: string): void {
    this.rest.add(key, this.edit(key), cookieId);
  }

  remove(key: string, cookieId: string): void {
    this.rest.remove(key, this.edit(key), cookieId);
    if (this.get(key).count === 0) this.count(key, undefined);
  }

  count(key: string, fault: Fault | undefined): void {
    if (this.get(key).countedAs !== fault) recount(this.faults, this.edit(key), fault);
  }

  override flush(writes: Writes): void {
    super.flush(writes);
    this.rest.flush(writes);
  }
}

/** One step's view of the linker's tables: the rows that it has loaded, and what it has changed in them. */
export class Draft {
  readonly cookies: Sheet<CookieRow>;
  readonly listers: Rosters;
  readonly logins: HoldersSheet<DistrustKind>;
  readonly identifiers: HoldersSheet<IdentifierFault>;
  readonly looks: Sheet<ArrivalsRow>;
  readonly told: Sheet<Told>;
  readonly travellers: Sheet<TravellerRow>;
  private readonly parts: { flush(writes: Writes): void }[] = [];

  /** It changes `totals` in place. */
  constructor(
    private readonly tables: Tables,
    readonly totals: Totals,
  ) {
    this.cookies = this.sheet('cookies', cookieCodec);
    this.looks = this.sheet('looks', arrivalsCodec);
    this.told = this.sheet(TOLD, toldCodec);
    this.travellers = this.sheet(TRAVELLERS, travellerCodec);
    this.listers = new Rosters(tables, 'more-listers');
    this.logins = new HoldersSheet(tables, 'logins', totals.screening.distrustedLogins);
    this.identifiers = new HoldersSheet(tables, 'identifiers', totals.screening.distrustedIdentifiers);
    this.parts.push(this.listers, this.logins, this.identifiers);
  }

  /** Takes in one more table. */
  sheet<Value>(name: string, codec: Codec<Value>): Sheet<Value> {
    const sheet = new Sheet(this.tables, name, codec);
    this.parts.push(sheet);
    return sheet;
  }

  /** Call it once. */
  flush(writes: Writes): void {
    for (const part of this.parts) part.flush(writes);
  }
}
