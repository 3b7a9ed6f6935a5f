import type { Rulings } from './rulings.js';
import type { Refusal } from '../decisions.js';
import { byAge, type Cookie } from '../graph.js';
import { mostAtOnce } from '../logins.js';

/** A traveller's cookies, oldest first. */
export type Group = Cookie[];

export interface Guards {
  maxCookies: number;
  rulings: Rulings;
  knownLogin(cookie: Cookie): string | undefined;
}

/** A traveller with a login is judged as the login is, by its cookies in use at once, so growing never undoes it. */
function isTooLarge(group: Group, guards: Guards): boolean {
  if (group.length <= guards.maxCookies) return false;
  const isAnonymous = group.every((cookie) => guards.knownLogin(cookie) === undefined);
  return isAnonymous || mostAtOnce(group) > guards.maxCookies;
}

/** Why two groups may never be one traveller, however alike they are. */
export function guardAgainst(first: Group, second: Group, guards: Guards): Refusal | undefined {
  const [own, other] = [first, second].map((group) => group.find(({ login }) => login !== undefined)?.login);
  if (own !== undefined && other !== undefined && own !== other) return 'different_logins';
  if (first.some((a) => second.some((b) => guards.rulings.between(a.id, b.id) === 'unlink')))
    return 'unlinked';
  return isTooLarge([...first, ...second], guards) ? 'size_cap' : undefined;
}

export interface GroupingRules extends Guards {
  threshold: number;
  /** The cookies known to be the same person, by a ruling and by a login. */
  ruled(cookie: Cookie): Cookie[];
  siblings(cookie: Cookie): Iterable<Cookie>;
  /** The cookies that an identifier proves to be the same person. */
  proven(cookie: Cookie): Cookie[];
  /** The cookies worth trying as partners. */
  likely(cookie: Cookie): Cookie[];
  strength(this: void, a: Cookie, b: Cookie): number;
}

/** The mean over all pairs across. One link among many absent ones falls short, so it can't chain two groups. */
export function linkage(first: Group, second: Group, strength: (a: Cookie, b: Cookie) => number): number {
  const [older, newer] = byAge(first[0], second[0]) < 0 ? [first, second] : [second, first];
  let sum = 0;
  for (const a of older) for (const b of newer) sum += strength(a, b);
  return sum / (first.length * second.length);
}

/**
 * Divides a connected set of cookies into travellers: known links first, then rounds in which groups that
 * are each other's best partner merge. The result depends only on the cookies and the rules.
 * `onMerge` hears of each merge but those by logins and rulings. One by behaviour would be made at any threshold up to its linkage.
 */
export function groupCookies(
  cookies: Cookie[],
  rules: GroupingRules,
  onMerge?: (first: Group, second: Group, basis: 'identifier' | 'behaviour') => unknown,
): Group[] {
  if (cookies.length === 1) return [cookies];
  cookies.sort(byAge);
  const groups = new Map(cookies.map((cookie) => [cookie, [cookie]]));
  const groupOf = (cookie: Cookie): Group => groups.get(cookie) ?? [cookie];
  const merge = (first: Group, second: Group): void => {
    const merged = [...first, ...second].sort(byAge);
    for (const cookie of merged) groups.set(cookie, merged);
  };

  for (const known of ['ruled', 'siblings', 'proven'] as const) {
    for (const cookie of cookies) {
      const apart = [...rules[known](cookie)].filter((other) => groupOf(other) !== groupOf(cookie));
      for (const other of apart.sort(byAge)) {
        const [first, second] = [groupOf(cookie), groupOf(other)];
        if (first === second || guardAgainst(first, second, rules) !== undefined) continue;
        if (known === 'proven') onMerge?.(first, second, 'identifier');
        merge(first, second);
      }
    }
  }

  const bestPartner = (group: Group): Group | undefined => {
    const partners = [...new Set(group.flatMap((cookie) => rules.likely(cookie)).map(groupOf))];
    let best: { partner?: Group; strength: number } = { strength: -1 };
    for (const partner of partners.sort((a, b) => byAge(a[0], b[0]))) {
      if (partner === group || guardAgainst(group, partner, rules) !== undefined) continue;
      const strength = linkage(group, partner, rules.strength);
      if (strength >= rules.threshold && strength > best.strength) best = { partner, strength };
    }
    return best.partner;
  };

  // A merge can't raise a group's best linkage, so a group without a partner is final.
  for (let open = [...new Set(groups.values())]; open.length > 1;) {
    const wishes = new Map(open.map((group) => [group, bestPartner(group)]));
    const mutual = open.filter((group) => wishes.get(wishes.get(group) ?? []) === group);
    if (mutual.length === 0) break;
    for (const group of mutual) {
      const partner = wishes.get(group);
      if (partner === undefined || groupOf(group[0]) !== group) continue;
      onMerge?.(group, partner, 'behaviour');
      merge(group, partner);
    }
    open = [
      ...new Set(open.filter((group) => wishes.get(group) !== undefined).map((group) => groupOf(group[0]))),
    ];
  }
  return [...new Set(groups.values())];
}
