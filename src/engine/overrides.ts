// What a ruling would undo besides itself. It groups the cookies around the pair as the linker does, by what is known.
import { type GroupingRules, groupAround } from '../linking/clustering/grouping.js';
import { otherCookieOf, Rulings } from '../linking/clustering/rulings.js';
import { Cookie } from '../linking/graph.js';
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

/** By id, the held cookies that rulings and logins connect to the pair. */
async function cookiesAround(directory: Directory, ruling: Ruling): Promise<Map<string, Cookie>> {
  const cookies = new Map<string, Cookie>();
  const reached = new Set([ruling.cookieId, ruling.otherCookieId]);
  for (const cookieId of reached) {
    const [profile] = await directory.profiles([cookieId], LOGIN_BAG);
    if (profile === undefined) continue;
    const { events, firstSeen, lastSeen } = profile;
    const shortlist = { cookieId, events, firstSeen, lastSeen, candidates: [] };
    cookies.set(cookieId, Object.assign(new Cookie(cookieId), { shortlist, login: loginOf(profile) }));
    for (const other of directory.rulings(cookieId))
      if (other.kind === 'link') reached.add(otherCookieOf(other, cookieId));
    for (const pair of directory.pairsOf(cookieId))
      if (pair.basis === 'login') reached.add(pair.cookieId).add(pair.matchedCookieId);
  }
  return cookies;
}

function knownRules(cookies: ReadonlyMap<string, Cookie>, rulings: Rulings): GroupingRules {
  return {
    maxCookies: Infinity,
    rulings,
    knownLogin: ({ login }) => login,
    ruled: ({ id }) => rulings.of(id, 'link').flatMap((other) => cookies.get(other) ?? []),
    siblings: ({ login }) =>
      [...cookies.values()].filter((other) => login !== undefined && other.login === login),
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
  const [seed, other] = [cookies.get(ruling.cookieId), cookies.get(ruling.otherCookieId)];
  if (seed === undefined || other === undefined) return [];
  const rulings = new Rulings();
  for (const cookieId of cookies.keys()) for (const one of directory.rulings(cookieId)) rulings.set(one);
  rulings.set(ruling);
  const all = [...cookies.values()];
  const { groups } = groupAround(seed, knownRules(cookies, rulings), () => all);
  const groupOf = new Map(groups.flatMap((group) => group.map(({ id }) => [id, group])));
  const partsLogin = seed.login !== undefined && seed.login === other.login;
  const isRuled = (cookieId: string): boolean => cookieId === seed.id || cookieId === other.id;
  return all.flatMap(({ id }) =>
    directory.pairsOf(id).flatMap(({ cookieId, matchedCookieId: otherCookieId, source }): Override[] => {
      const isKnown = source === 'manual' || (source === 'login' && !partsLogin);
      if (cookieId !== id || !isKnown || (isRuled(cookieId) && isRuled(otherCookieId))) return [];
      if (groupOf.get(cookieId) === groupOf.get(otherCookieId)) return [];
      return [{ cookieId, otherCookieId, basis: source === 'login' ? 'login' : 'ruling' }];
    }),
  );
}
