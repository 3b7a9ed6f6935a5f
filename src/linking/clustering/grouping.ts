import type { Rulings } from './rulings.js';
import type { Refusal } from '../decisions.js';
import { byAge, type Cookie, type Group } from '../graph.js';
import { mostAtOnce } from '../logins.js';

export interface Guards {
  maxCookies: number;
  rulings: Rulings;
  knownLogin(cookie: Cookie): string | undefined;
}

/** A traveller with a login is judged as the login is, by its cookies in use at once, so growing never undoes it. */
function isTooLarge(group: Group, guards: Guards, most: number = guards.maxCookies): boolean {
  if (group.length <= most) return false;
  const isAnonymous = group.every((cookie) => guards.knownLogin(cookie) === undefined);
  return isAnonymous || mostAtOnce(group) > most;
}

export function isAtCap(group: Group, guards: Guards): boolean {
  return isTooLarge(group, guards, guards.maxCookies - 1);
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
  /** The cookies known to be the same person, by a ruling and by a login. */
  ruled(cookie: Cookie): readonly Cookie[];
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

/** The least likely first. It is a total order, so nothing depends on arrival. */
function byMerit(a: Merge, b: Merge): number {
  return a.probability - b.probability || byAge(b.first[0], a.first[0]) || byAge(b.second[0], a.second[0]);
}

function insertInOrder(offers: Merge[], offer: Merge): void {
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
  const likely = new Map<Cookie, readonly Cookie[]>([[seed, []]]);
  // A traveller and a login are each read once, however many cookies they have.
  const read = new Set<readonly Cookie[]>();
  for (const cookie of likely.keys()) {
    const partners = rules.likely(cookie);
    likely.set(cookie, partners);
    for (const others of [
      partners,
      rules.siblings(cookie),
      rules.ruled(cookie),
      rules.proven(cookie),
      also(cookie),
    ]) {
      if (read.has(others)) continue;
      if (others.length > 1) read.add(others);
      for (const other of others) if (!likely.has(other)) likely.set(other, []);
    }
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
  also: (cookie: Cookie) => readonly Cookie[] = () => [],
): { groups: Group[]; merges: Merge[] } {
  const likely = componentOf(seed, rules, also);
  if (likely.size === 1) return { groups: [[seed]], merges: [] };
  const cookies = [...likely.keys()].sort(byAge);
  const groups = new Map<Cookie, Group>(cookies.map((cookie) => [cookie, [cookie]]));
  const groupOf = (cookie: Cookie): Group => groups.get(cookie) as Group;
  const merges: Merge[] = [];
  const join = (first: Group, second: Group): Group => {
    const joined = [...first, ...second].sort(byAge);
    for (const cookie of joined) groups.set(cookie, joined);
    return joined;
  };

  for (const known of ['ruled', 'siblings', 'proven'] as const) {
    for (const cookie of cookies) {
      const apart = rules[known](cookie).filter((other) => groupOf(other) !== groupOf(cookie));
      for (const other of apart.sort(byAge)) {
        const [first, second] = [groupOf(cookie), groupOf(other)];
        if (first === second || guardAgainst(first, second, rules) !== undefined) continue;
        join(first, second);
        if (known !== 'proven') continue;
        const probability = Math.max(...first.flatMap((a) => second.map((b) => rules.certainty(a, b))));
        merges.push({ first, second, basis: 'identifier', probability });
      }
    }
  }

  const offersTo = (group: Group, wanted: (partner: Group) => boolean): Merge[] =>
    [...new Set(group.flatMap((cookie) => likely.get(cookie) ?? []).map(groupOf))].flatMap(
      (partner): Merge[] => {
        if (partner === group || !wanted(partner)) return [];
        const [first, second] = byAge(group[0], partner[0]) < 0 ? [group, partner] : [partner, group];
        const probability = rules.probability(first, second);
        return probability >= rules.threshold(first, second)
          ? [{ first, second, basis: 'behaviour', probability }]
          : [];
      },
    );
  const offers = [...new Set(groups.values())]
    .flatMap((group) => offersTo(group, (partner) => byAge(group[0], partner[0]) < 0))
    .sort(byMerit);
  for (let offer = offers.pop(); offer !== undefined; offer = offers.pop()) {
    const { first, second } = offer;
    const stands = groupOf(first[0]) === first && groupOf(second[0]) === second;
    if (!stands || guardAgainst(first, second, rules) !== undefined) continue;
    merges.push(offer);
    for (const next of offersTo(join(first, second), () => true)) insertInOrder(offers, next);
  }
  return { groups: [...new Set(groups.values())], merges };
}
