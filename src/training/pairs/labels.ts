import { TripstitchError } from '../../support/errors.js';
import { isOverused } from '../../linking/logins.js';
import type { Ruling } from '../../linking/ruling.js';
import type { Entry } from '../../index/entry.js';
import type { Pool } from './pool.js';
import type { ProfileList } from '../../profiles/packed.js';
import { loginOf } from '../../profiles/profile.js';

/** Fewer people than this with several cookies can't fill the folds. */
export const LEAST_PEOPLE = 20;

/**
 * Makes `link` rulings into logins: linked cookies take the login that one of them has, or share a
 * made-up one. The profiles given are not changed.
 */
export function withRulings(given: ProfileList, rulings: readonly Ruling[]): ProfileList {
  const links = rulings.filter(({ kind }) => kind === 'link');
  if (links.length === 0) return given;
  const profiles = [...given];
  const named = new Set(links.flatMap(({ cookieId, otherCookieId }) => [cookieId, otherCookieId]));
  const sets = new Map(
    profiles.filter(({ cookieId }) => named.has(cookieId)).map((one) => [one.cookieId, [one]]),
  );
  for (const { cookieId, otherCookieId } of links) {
    const [first, second] = [sets.get(cookieId), sets.get(otherCookieId)];
    if (!first || !second || first === second) continue;
    const joined = [...first, ...second];
    for (const profile of joined) sets.set(profile.cookieId, joined);
  }
  return profiles.map((profile) => {
    const linked = sets.get(profile.cookieId);
    if (linked === undefined || linked.length < 2 || profile.bags.login?.size) return profile;
    const login = linked.map(loginOf).find((known) => known !== undefined) ?? `linked ${linked[0].cookieId}`;
    return { ...profile, bags: { ...profile.bags, login: new Map([[login, 1]]) } };
  });
}

/** What is known for sure about the cookies of a pool. */
export class Labels {
  /** The cookies with a login that can be trusted, in order of id. */
  readonly entries: Entry[];
  /** The cookies without one that may be linked. */
  readonly anonymous: Entry[];
  readonly people: number;
  readonly peopleWithSeveral: number;
  readonly ruledApart: [Entry, Entry][];
  private readonly distrusted = new Set<string>();

  constructor(pool: Pool, maxLoginCookies: number, rulings: readonly Ruling[] = []) {
    const sizes = new Map<string, number>();
    this.entries = pool.all().filter(({ login, setAside }) => {
      if (login === undefined || setAside !== undefined) return false;
      if (!sizes.has(login) && !this.distrusted.has(login)) {
        const cookies = pool.withLogin(login);
        if (isOverused(cookies, maxLoginCookies)) this.distrusted.add(login);
        else sizes.set(login, cookies.size);
      }
      return sizes.has(login);
    });
    this.entries.sort((a, b) => (a.cookieId < b.cookieId ? -1 : 1));
    this.anonymous = pool
      .all()
      .filter(({ login, setAside }) => login === undefined && setAside === undefined);
    this.people = sizes.size;
    this.peopleWithSeveral = [...sizes.values()].filter((size) => size > 1).length;
    this.ruledApart = rulings.flatMap(({ kind, cookieId, otherCookieId }): [Entry, Entry][] => {
      const [entry, other] = [pool.get(cookieId), pool.get(otherCookieId)];
      return kind === 'unlink' && entry && other ? [[entry, other]] : [];
    });
  }

  /** Undefined unless both have logins that can be trusted. */
  same({ login }: Entry, other: Entry): boolean | undefined {
    if (login === undefined || other.login === undefined) return undefined;
    if (this.distrusted.size > 0 && (this.distrusted.has(login) || this.distrusted.has(other.login)))
      return undefined;
    return login === other.login;
  }
}

export function tooFewLabels(what: string): TripstitchError {
  return new TripstitchError('TRIPSTITCH_TOO_FEW_LABELS', `too few labels to train on: ${what}`);
}
