import type { Refusal } from '../decisions.js';
import type { Cookie, Cookies, Group } from '../cookies.js';
import { mostAtOnce } from '../logins.js';
import type { Ruling } from '../ruling.js';

const NONE: readonly Cookie[] = [];
const FEW = 8;

export interface Guards {
  maxCookies: number;
  cookies: Cookies;
  /** The cookies of which a ruling says this. */
  ruled(cookie: Cookie, kind: Ruling['kind']): readonly Cookie[];
  knownLogin(cookie: Cookie): number;
}

/** A traveller with a login is judged as the login is, by its cookies in use at once, so growing never undoes it. */
function isTooLarge(group: Group, guards: Guards, most: number = guards.maxCookies): boolean {
  if (group.length <= most) return false;
  const isAnonymous = group.every((cookie) => guards.knownLogin(cookie) === 0);
  return isAnonymous || mostAtOnce(group.map(guards.cookies.lifeOf)) > most;
}

export function isAtCap(group: Group, guards: Guards): boolean {
  return isTooLarge(group, guards, guards.maxCookies - 1);
}

function loginIn(group: Group, { cookies: { logins } }: Guards): number {
  return logins.of(group.find((cookie) => logins.of(cookie) !== 0) ?? 0);
}

/** Why two groups may never be one traveller, however alike they are. */
export function guardAgainst(first: Group, second: Group, guards: Guards): Refusal | undefined {
  const [own, other] = [loginIn(first, guards), loginIn(second, guards)];
  if (own !== 0 && other !== 0 && own !== other) return 'different_logins';
  if (first.some((cookie) => guards.ruled(cookie, 'unlink').some((apart) => second.includes(apart))))
    return 'unlinked';
  return isTooLarge(first.concat(second), guards) ? 'size_cap' : undefined;
}

export interface GroupingRules extends Guards {
  /** The cookies that a login shows to be the same person, itself included. */
  siblings(cookie: Cookie): Group;
  /** The cookies that an identifier proves to be the same person, and how surely. */
  proven(cookie: Cookie): readonly Cookie[];
  certainty(a: Cookie, b: Cookie): number;
  /** The cookies worth trying as partners. The relation is symmetric. */
  likely(cookie: Cookie): readonly Cookie[];
  probability(first: Group, second: Group): number;
  threshold(first: Group, second: Group): number;
}

/** Two groups that became one. Logins and rulings make no merges. */
export interface Merge {
  first: Group;
  second: Group;
  basis: 'identifier' | 'behaviour';
  probability: number;
}

function insertInOrder(offers: Merge[], offer: Merge, byMerit: (a: Merge, b: Merge) => number): void {
  let [low, high] = [0, offers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (byMerit(offers[middle], offer) < 0) low = middle + 1;
    else high = middle;
  }
  offers.splice(low, 0, offer);
}

/** All that is connected to the seed, by known or likely links or as `also` says, with each one's likely partners. */
function componentOf(
  seed: Cookie,
  rules: GroupingRules,
  also: (cookie: Cookie) => readonly Cookie[],
): Map<Cookie, readonly Cookie[]> {
  const likely = new Map<Cookie, readonly Cookie[]>([[seed, NONE]]);
  const reach = (others: readonly Cookie[]): void => {
    for (const other of others) if (!likely.has(other)) likely.set(other, NONE);
  };
  // A large traveller or login is read once, however many cookies it has.
  let read: Set<readonly Cookie[]> | undefined;
  const reachOnce = (others: readonly Cookie[]): void => {
    if (read?.has(others)) return;
    if (others.length > FEW) (read ??= new Set()).add(others);
    reach(others);
  };
  for (const cookie of likely.keys()) {
    const partners = rules.likely(cookie);
    likely.set(cookie, partners);
    reach(partners);
    reachOnce(rules.siblings(cookie));
    reach(rules.ruled(cookie, 'link'));
    reach(rules.proven(cookie));
    reachOnce(also(cookie));
  }
  return likely;
}

/**
 * Divides the cookies that are connected to a seed into travellers: known links first, and then always the likeliest
 * merge, while one reaches the threshold. The result depends only on the cookies and the rules.
 */
export function groupAround(
  seed: Cookie,
  rules: GroupingRules,
  also: (cookie: Cookie) => readonly Cookie[] = () => NONE,
): { groups: Group[]; merges: Merge[] } {
  const likely = componentOf(seed, rules, also);
  if (likely.size === 1) return { groups: [[seed]], merges: [] };
  const { byAge } = rules.cookies;
  const cookies = [...likely.keys()].sort(byAge);
  const groups = new Map<Cookie, Group>();
  for (const cookie of cookies) groups.set(cookie, [cookie]);
  const groupOf = (cookie: Cookie): Group => groups.get(cookie) as Group;
  const merges: Merge[] = [];
  const join = (first: Group, second: Group): Group => {
    const joined = first.concat(second).sort(byAge);
    for (const cookie of joined) groups.set(cookie, joined);
    return joined;
  };

  const joinKnown = (known: (cookie: Cookie) => readonly Cookie[], basis?: 'identifier'): void => {
    for (const cookie of cookies) {
      const apart = known(cookie).filter((other) => groupOf(other) !== groupOf(cookie));
      for (const other of apart.sort(byAge)) {
        const [first, second] = [groupOf(cookie), groupOf(other)];
        if (first === second || guardAgainst(first, second, rules) !== undefined) continue;
        join(first, second);
        if (basis === undefined) continue;
        const probability = Math.max(...first.flatMap((a) => second.map((b) => rules.certainty(a, b))));
        merges.push({ first, second, basis, probability });
      }
    }
  };
  joinKnown((cookie) => rules.ruled(cookie, 'link'));
  joinKnown((cookie) => rules.siblings(cookie));
  joinKnown((cookie) => rules.proven(cookie), 'identifier');

  // The least likely first. It is a total order, so nothing depends on arrival.
  const byMerit = (a: Merge, b: Merge): number =>
    a.probability - b.probability || byAge(b.first[0], a.first[0]) || byAge(b.second[0], a.second[0]);
  const offer = (group: Group, olderToo: boolean, take: (merge: Merge) => void): void => {
    const partners = new Set<Group>();
    for (const cookie of group) for (const other of likely.get(cookie) ?? NONE) partners.add(groupOf(other));
    for (const partner of partners) {
      const isOlder = byAge(partner[0], group[0]) < 0;
      if (partner === group || (isOlder && !olderToo)) continue;
      const [first, second] = isOlder ? [partner, group] : [group, partner];
      const probability = rules.probability(first, second);
      if (probability >= rules.threshold(first, second))
        take({ first, second, basis: 'behaviour', probability });
    }
  };
  const offers: Merge[] = [];
  const standing = (): Group[] => cookies.filter((cookie) => groupOf(cookie)[0] === cookie).map(groupOf);
  for (const group of standing()) offer(group, false, (merge) => offers.push(merge));
  offers.sort(byMerit);
  for (let best = offers.pop(); best !== undefined; best = offers.pop()) {
    const { first, second } = best;
    const stands = groupOf(first[0]) === first && groupOf(second[0]) === second;
    if (!stands || guardAgainst(first, second, rules) !== undefined) continue;
    merges.push(best);
    offer(join(first, second), true, (merge) => insertInOrder(offers, merge, byMerit));
  }
  return { groups: standing(), merges };
}
