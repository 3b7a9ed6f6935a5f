import { unitHash } from '../support/hash.js';
import { type Aged, oldestByLogin, placeOf } from '../index/people.js';
import type { Pair } from '../linking/decisions.js';
import { Rehearsal } from '../training/links/rehearsal.js';
import type { Shortlist } from '../scoring/scorer.js';
import { wrongLinksPerRefutation } from '../training/pairs/coverage.js';
import { pairsAmong } from '../training/paper/people.js';
import type { ProfileList } from '../profiles/packed.js';
import { loginOf, type Profile } from '../profiles/profile.js';
import type { Forecast } from './results.js';

export interface Thinned {
  profiles: Profile[];
  /** The logins that were taken away, by cookie. */
  withheld: Map<string, string>;
}

/** Leaves logins to some of the people, and to them on some of their cookies, as on a site where few log in. */
export function thinLogins(
  given: ProfileList,
  shares: { people: number; cookies: number },
  seed: number,
): Thinned {
  const withheld = new Map<string, string>();
  const all = [...given];
  const oldest = oldestByLogin(all.map((profile) => ({ ...profile, login: loginOf(profile) })));
  const profiles = all.map((profile) => {
    const login = loginOf(profile);
    if (login === undefined) return profile;
    const person = placeOf(oldest.get(login) as Aged, `${seed}/thin/person`);
    const cookie = unitHash(`${seed}/thin/cookie/${profile.cookieId}`);
    if (person < shares.people && cookie < shares.cookies) return profile;
    withheld.set(profile.cookieId, login);
    return { ...profile, bags: { ...profile.bags, login: undefined } };
  });
  return { profiles, withheld };
}

/** Scores the links between cookies whose owners are known, where at least one login was withheld. */
export function checkAgainstWithheld(
  pairs: readonly Pair[],
  thinned: readonly Shortlist[],
  withheld: Thinned['withheld'],
  maxTravellerCookies: number,
): NonNullable<Forecast['thinned']>['measured'] {
  const whole = thinned.map((list) => ({ ...list, login: list.login ?? withheld.get(list.cookieId) }));
  const { graph, loginShare } = new Rehearsal(whole, { maxTravellerCookies }, [0, 1]);
  const ownerOf = (cookieId: string): number => graph.knownLogin(graph.cookies.find(cookieId));
  let [said, right, claimed, truePairs] = [0, 0, 0, 0];
  for (const { cookieId, matchedCookieId, probability } of pairs) {
    const [first, second] = [ownerOf(cookieId), ownerOf(matchedCookieId)];
    if (first === 0 || second === 0) continue;
    if (!withheld.has(cookieId) && !withheld.has(matchedCookieId)) continue;
    // Even before thinning, not everybody logged in.
    const weight = first === second ? 1 : wrongLinksPerRefutation(loginShare.estimate);
    said += weight;
    claimed += weight * probability;
    right += Number(first === second);
  }
  for (const login of new Set([...withheld.keys()].map(ownerOf))) {
    const cookieIds = graph.cookies.logins.holdersOf(login).map(graph.cookies.idOf);
    truePairs +=
      pairsAmong(cookieIds.length) - pairsAmong(cookieIds.filter((id) => !withheld.has(id)).length);
  }
  return {
    precision: right / (said || 1),
    claimedPrecision: claimed / (said || 1),
    recall: right / (truePairs || 1),
    f1: (2 * right) / (said + truePairs || 1),
  };
}
