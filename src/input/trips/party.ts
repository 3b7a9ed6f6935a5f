import type { Named, PartyRole } from './names.js';

const LARGEST_PARTY = 99;

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function within(count: number): number | undefined {
  return count >= 1 && count <= LARGEST_PARTY ? count : undefined;
}

/** `2` and `2,1,0`. */
function listed(value: string): number[] | undefined {
  return /^\d\d?(?:[,.:|_ -]\d\d?){0,12}$/.test(value) ? value.split(/\D/).map(Number) : undefined;
}

/** `2adults`, `2 adults 1 child`, `children-11-5` (which gives ages) and `a2c1i0`. */
export function partyInText(text: string): number | undefined {
  const counts = [
    ...text.matchAll(
      /(?<![\d.])(\d\d?)[ -]?(?:adults?|adt|child(?:ren)?|chd|kids?|infants?|inf|seniors?|students?|youths?|passengers?|pax|guests?|people|travell?ers?)(?![a-z])/gi,
    ),
  ];
  const ages = /\/children((?:-\d\d?[SL]?){1,9})(?:\/|$)/.exec(text)?.[1].match(/-/g)?.length ?? 0;
  if (counts.length > 0) return within(sum(counts.map((match) => Number(match[1]))) + ages);
  const lettered = /(?<![a-z\d])a-?\d[_-]?c-?\d[_-]?i-?\d(?:[_-]?[a-z]-?\d)?(?![a-z\d])/i.exec(text)?.[0];
  return lettered === undefined ? undefined : within(sum((lettered.match(/\d/g) ?? []).map(Number)));
}

function countOf(role: PartyRole, { meaning, value }: Named): number | undefined {
  const numbers = listed(value);
  if (role === 'everyone')
    return numbers
      ? sum(numbers)
      : /^(?:(?:ADT|CHD|INF|YTH|CNN)(?:[,;|]|$))+$/.test(value)
        ? Math.ceil(value.length / 4)
        : partyInText(value);
  if (!numbers) return undefined;
  if (role !== 'child' && role !== 'childAges') return sum(numbers);
  // Children are often given by age. A second version of the parameter, or a number past any likely count, shows it.
  const ages =
    role === 'childAges' ||
    meaning.stem.endsWith('v') ||
    /[|_]/.test(value) ||
    numbers.some((number) => number > 6);
  return ages ? value.split(/[,|]/).length : sum(numbers);
}

/** Everybody who travels, of all ages. Names of a letter or two count only if `travel` is set. */
export function namedParty(parameters: Named[], travel: boolean): number | undefined {
  const groups = new Map<PartyRole, { stem: string; prefixed: boolean; indexes: number[]; count: number }>();
  let onLaps = 0;
  for (const named of parameters) {
    const { party: role, stem, index, prefixed } = named.meaning;
    if (role === 'infant' && index >= 0 && /^true$/i.test(named.value)) onLaps++;
    if (!role || (!travel && !/adult|pax|passenger|child|infant/.test(stem))) continue;
    const count = countOf(role, named);
    if (count === undefined) continue;
    const group = groups.get(role);
    if (!group || (group.prefixed && !prefixed) || (group.stem.length < 3 && stem.length >= 3)) {
      groups.set(role, { stem, prefixed, indexes: [index], count });
    } else if (group.stem === stem && !group.indexes.includes(index)) {
      group.indexes.push(index);
      group.count += count;
    }
  }
  if (groups.has('child')) groups.delete('childAges');
  const everyone = groups.get('everyone');
  groups.delete('everyone');
  const adults = groups.get('adult');
  if (everyone && (!adults || adults.stem.length < 3)) return within(everyone.count + onLaps);
  const grownUps = adults ?? groups.get('senior') ?? groups.get('student') ?? groups.get('youth');
  return grownUps && within(sum([...groups.values()].map(({ count }) => count)) + onLaps);
}
