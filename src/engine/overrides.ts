// What a ruling would undo besides itself. It groups the cookies around the pair as the linker does, by what is known.
import { type GroupingRules, groupAround } from '../linking/clustering/grouping.js';
import { otherCookieOf, ruledWith, Rulings } from '../linking/clustering/rulings.js';
import { Cookies } from '../linking/cookies.js';
import type { Ruling } from '../linking/ruling.js';
import { LOGIN_BAG } from '../profiles/logins.js';
import { loginOf } from '../profiles/profile.js';
import type { Directory } from './directory.js';

/** Two cookies that are one traveller by a ruling or a login, and would no longer be. */
export interface Override {
  cookieId: string;
  otherCookieId: string;
  basis: 'ruling' | 'login';
}

/** The held cookies that rulings and logins connect to the pair. */
async function cookiesAround(directory: Directory, ruling: Ruling): Promise<Cookies> {
  const cookies = new Cookies();
  const reached = new Set([ruling.cookieId, ruling.otherCookieId]);
  for (const cookieId of reached) {
    const [profile] = await directory.profiles([cookieId], LOGIN_BAG);
    if (profile === undefined) continue;
    const { events, firstSeen, lastSeen } = profile;
    const login = loginOf(profile);
    cookies.set(cookies.ensure(cookieId), { cookieId, events, firstSeen, lastSeen, login, candidates: [] });
    for (const other of directory.rulings(cookieId))
      if (other.kind === 'link') reached.add(otherCookieOf(other, cookieId));
    for (const pair of directory.pairsOf(cookieId))
      if (pair.basis === 'login') reached.add(pair.cookieId).add(pair.matchedCookieId);
  }
  return cookies;
}

function knownRules(cookies: Cookies, rulings: Rulings): GroupingRules {
  return {
    maxCookies: Infinity,
    cookies,
    knownLogin: (cookie) => cookies.logins.of(cookie),
    ruled: (cookie, kind) => ruledWith(cookie, kind, rulings, cookies),
    siblings: (cookie) => cookies.logins.holdersOf(cookies.logins.of(cookie)),
    proven: () => [],
    likely: () => [],
    certainty: () => 0,
    probability: () => 0,
    threshold: () => 1,
  };
}

/** To unlink two cookies of one login is to part that login on purpose, so that is not among them. */
export async function overridesOf(directory: Directory, ruling: Ruling): Promise<Override[]> {
  const cookies = await cookiesAround(directory, ruling);
  const named = [ruling.cookieId, ruling.otherCookieId];
  const [seed, other] = cookies.known(named);
  if (other === undefined) return [];
  const all = [...cookies.all()];
  const cookieIds = all.map(cookies.idOf);
  const rulings = new Rulings();
  for (const cookieId of cookieIds) for (const one of directory.rulings(cookieId)) rulings.set(one);
  rulings.set(ruling);
  const { groups } = groupAround(seed, knownRules(cookies, rulings), () => all);
  const groupOf = new Map(groups.flatMap((group) => group.map((cookie) => [cookies.idOf(cookie), group])));
  const partsLogin = cookies.logins.of(seed) !== 0 && cookies.logins.of(seed) === cookies.logins.of(other);
  const isRuled = (cookieId: string): boolean => named.includes(cookieId);
  return cookieIds.flatMap((id) =>
    directory.pairsOf(id).flatMap(({ cookieId, matchedCookieId: otherCookieId, source }): Override[] => {
      const isKnown = source === 'manual' || (source === 'login' && !partsLogin);
      if (cookieId !== id || !isKnown || (isRuled(cookieId) && isRuled(otherCookieId))) return [];
      if (groupOf.get(cookieId) === groupOf.get(otherCookieId)) return [];
      return [{ cookieId, otherCookieId, basis: source === 'login' ? 'login' : 'ruling' }];
    }),
  );
}
